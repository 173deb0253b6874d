"""`effort check`, and the checks of an experiment file. The people and texts are made up, but in the last test."""

from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support.studying import INTERACTIVE, Script

import mtloop
from mtloop.harness.measures.effort.forecast import Forecast, post_editing

ERRORS = {"good": 0.1, "fair": 0.35, "poor": 0.7}  # the share of words that a draft has wrong


def forecast(source, draft, target, to_reference=False):
    model = Forecast(to_reference=to_reference)
    return model.seconds(model.counted(post_editing(source, draft, [target]))).sum()


def made_up(conditions=("scratch", *ERRORS), people=4, seed=0, noise=0.2):
    """Each person's time is the forecast of their edits, by their own speed, with noise."""
    chance, rows = np.random.default_rng(seed), []

    def changed(words, share):
        return [word if chance.random() >= share else "".join(chance.choice(list("abcdefghik"), 6)) for word in words]

    for sentence in range(16):
        source, reference = (changed([""] * (5 + sentence % 7), 1) for _ in range(2))
        drafts = {name: changed(reference, share) for name, share in ERRORS.items()} | {"scratch": []}
        for person in range(people):
            condition = conditions[(person + sentence) % len(conditions)]
            texts = [" ".join(words) for words in (source, drafts[condition], changed(reference, 0.3), reference)]
            seconds = round(forecast(*texts[:3]) * (1 + person) * np.exp(chance.normal(0, noise)), 3)
            rows.append([f"p{person}", f"d{sentence // 4}", condition, *texts, seconds])
    names = ["person", "document", "condition", "source", "draft", "final", "reference", "seconds"]
    return pd.DataFrame(rows, columns=names)


def imported(table, name="times.csv"):
    table.to_csv(name, index=False)
    return mtloop.import_timed(name).run


def line(lines, **keys):
    [found] = [one for one in lines if keys.items() <= one.items()]
    return found


def log_effects(table, column, by="condition"):
    dummies = pd.get_dummies(table[[by, "person", "source"]], dtype=float)
    fitted = pd.Series(np.linalg.lstsq(dummies, np.log(table[column]))[0], dummies.columns)
    return fitted.filter(like=f"{by}_").rename(lambda name: name.removeprefix(f"{by}_"))


def by_person(table, column):
    rates = table.assign(**{name: table[name] / table.source.str.split().str.len() for name in {column, "seconds"}})
    return np.mean([stats.spearmanr(one[column], one.seconds)[0] for _, one in rates.groupby("person")])


def between_people(table):
    rates = table.assign(rate=table.seconds / table.source.str.split().str.len())
    wide = rates.pivot_table(index="source", columns="person", values="rate")
    return np.mean([stats.spearmanr(wide[list(pair)].dropna())[0] for pair in combinations(wide, 2)])


def test_every_level_is_what_pandas_and_scipy_make_of_the_same_times(command):
    imported(table := made_up())
    found = command("effort check --json").json
    table["kind"] = np.where(table.condition == "scratch", "scratch", "all engines")
    for basis, target in (("own edits", "final"), ("references", "reference")):
        texts = table[["source", "draft", target]].to_numpy()
        table["forecast"] = [forecast(*one, to_reference=target == "reference") for one in texts]
        for name, by in (("all engines", "kind"), ("poor", "condition")):
            clock, ours = (log_effects(table, column, by) for column in ("seconds", "forecast"))
            clock, ours = (1 - np.exp(one[name] - one["scratch"]) for one in (clock, ours))
            row = line(found["rows"], condition=name, basis=basis)
            assert [row["clock_saving"], row["forecast_saving"], row["error"]] == pytest.approx(
                [clock, ours, ours - clock]
            )
        edited = table[table.kind == "all engines"]
        row = line(found["sentences"], condition="all engines", basis=basis)
        assert [row["forecast"], row["people"]] == pytest.approx(
            [by_person(edited, "forecast"), between_people(edited)]
        )
        row = line(found["engines"], basis=basis)
        rankings = (log_effects(edited, column) for column in ("seconds", "forecast"))
        assert (row["engines"], row["forecast"]) == (3, pytest.approx(stats.kendalltau(*rankings)[0]))
    halves = [edited.document.isin(["d0", other]) for other in ("d1", "d2", "d3")]
    taus = [stats.kendalltau(*(log_effects(edited[one], "seconds") for one in (half, ~half)))[0] for half in halves]
    assert (row["texts"], row["halves_of_texts"]) == ("documents", pytest.approx(np.mean(taus)))
    costs = mtloop.frames(1).dialogues.groupby("condition").cost.sum()  # each condition has each sentence once
    assert line(found["rows"], condition="good", basis="own edits")["paper_total_saving"] == pytest.approx(
        1 - costs["good"] / costs["scratch"]
    )
    shown = command("effort check").out
    assert all(words in shown for words in ("By sentence", "Halves of documents", "Only the clock is measured"))
    assert found["settings"]["held_out"] is True
    assert "NOT held out" not in shown


def test_a_missing_reference_is_another_persons_translation_and_never_ones_own():
    table = made_up(("scratch", "good"), people=3).drop(columns="reference")
    table = table[(table.person != "p2") | (table.document == "d0")]
    imported(table)
    check, scratch = mtloop.check_effort(), table[table.condition == "scratch"]
    others = [scratch[(scratch.source == one.source) & (scratch.person != one.person)] for one in scratch.itertuples()]
    row = line(check.rows, condition="scratch", basis="references")
    rates = [
        forecast(one.source.item(), "", one.final.item(), True) / len(one.source.item().split())
        for one in others
        if len(one)
    ]
    assert (row["times"], row["forecast_seconds_per_word"]) == (4, pytest.approx(np.median(rates)))
    assert check.settings["borrowed_references"] == 4 + (table.condition == "good").sum()


def test_a_reference_that_is_the_draft_or_the_persons_own_text_is_not_used():
    table = made_up(("good", "fair", "poor"), people=3)
    table.loc[table.condition == "good", "draft"] = table.reference
    table.loc[table.person == "p0", "final"] = table.reference
    imported(table)
    settings = mtloop.check_effort().settings
    assert sorted(settings["engines"]) == ["fair", "poor"]
    assert settings["with_references"] == ((table.condition != "good") & (table.person != "p0")).sum()


def test_rates_that_were_fitted_on_the_run_are_known_in_another_database(command):
    imported(table := made_up(("scratch", "good"), people=2))
    mtloop.fit_effort("own.json", run=1)
    table[table.document != "d0"].to_csv("part.csv", index=False)
    mtloop.import_timed("part.csv", db="other.db")
    outcome = command("effort check --effort own.json --db other.db")
    assert "NOT held out" in outcome.out
    assert "this very run" in outcome.err


def test_what_cannot_be_checked_is_refused_or_explained(command):
    mtloop.simulate(["draft"], ["A dog."], ["Ein Hund."], draft=["Ein Tier."])
    assert "no people's times" in command("effort check").refusal
    table = made_up(("scratch", "good"), people=2)
    imported(table[["person", "condition", "source", "seconds"]])
    assert "no texts" in command("effort check").refusal
    imported(table.assign(person=table.condition))
    assert "No people and sentences link good to scratch" in command("effort check").out
    imported(table[table.condition == "good"].head(1))
    assert all(words in command("effort check").out for words in ("no saving", "no check by sentence"))


def test_a_study_is_checked_with_its_interactive_work(links, command):
    (link,) = links([INTERACTIVE], segments=6)
    assert "no times that count" in command("effort check").refusal
    person = Script(link)
    while person.to_editor()["kind"] != "done":
        letters = person.state["position"]
        person.write(f"{person.state['first']} {'x' * letters}", 4000 + 500 * letters)
    check = mtloop.check_effort()
    assert [(one["basis"], one["forecast"], one["people"]) for one in check.sentences] == [("own edits", 1, None)]


FILE = """
[[timed]]
name = "a"
files = "a.csv"
[[timed]]
name = "b"
files = ["b.csv"]
[[checks]]
run = "a"
fit = ["b"]
"""


def test_an_experiment_file_checks_each_study_with_rates_fitted_on_others(command):
    Path("work").mkdir()
    for seed, name in enumerate("ab"):
        made_up(("scratch", "good"), people=2, seed=seed).to_csv(f"work/{name}.csv", index=False)
    for old, new, words in (
        ('fit = ["b"]', 'fit = ["a"]', "fitted on itself"),
        ('run = "a"', 'run = "c"', "No [[timed]] is named 'c'"),
        ("b.csv", "c.csv", "no c.csv"),
        ('name = "b"', 'name = "a"', "is taken"),
        ("fit =", "fits =", "fits"),
    ):
        Path("work/all.toml").write_text(FILE.replace(old, new))
        assert words in command("run work/all.toml").refusal
    assert not mtloop.runs()
    Path("work/all.toml").write_text(FILE)
    assert command("run work/all.toml").out.count("Rates from") == 1
    [report] = mtloop.run("work/all.toml")
    assert [run["name"] for run in mtloop.runs()] == ["a", "b"]
    mtloop.fit_effort("b.json", run=2, fresh=True)
    alone = line(mtloop.check_effort(1, effort="b.json").rows, condition="good", basis="references")
    assert alone.items() <= line(report.rows, figure="saving", basis="references", held_out=True).items()


@pytest.mark.data
def test_greens_study_has_the_published_clock_and_the_shipped_rates_are_not_held_out(data):
    mtloop.import_timed(file := data / "timed" / "green-en-de.csv.gz")
    check, table = mtloop.check_effort(), pd.read_csv(file)
    row = line(check.rows, condition="google", basis="own edits")
    assert (round(row["clock_saving"], 3), round(row["paper_total_saving"], 2)) == (0.257, 0.53)
    assert check.settings["held_out"] is False
    assert check.settings["borrowed_references"] == len(table)
