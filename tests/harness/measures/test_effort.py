"""Fitting rates to times, and files of version 1."""

import json
from pathlib import Path
from random import Random

import numpy as np
import pytest
from support.scripted import Scripted

import mtloop
from mtloop.harness.measures.effort.fitting import Sample, fit_rates, held_out_rows
from mtloop.harness.measures.effort.model import COUNTED, shipped_model

FIT = "effort fit --source src --draft mt --reference pe --times times"
RATES = {"segment": 3, "source_word": 0.5, "deleted_word": 2, "typed_character": 0.25, "place": 0, "request": 0}


@pytest.fixture
def post_edits(write):
    """Made-up times that follow RATES, but for a break in one segment of ten."""
    chance, rows = Random(0), []
    for number in range(100):
        words, deleted, typed = chance.randint(3, 30), chance.randint(0, 5), chance.randint(0, 20)
        seconds = 3 + 0.5 * words + 2 * deleted + 0.25 * typed + 3000 * (number % 10 == 0)
        rows.append((f"s{number} " * words, "a " + "x " * deleted + "b", "a b " + "y" * typed, f"7\t{seconds}"))
    for name, lines in zip(("src", "mt", "pe", "times"), zip(*rows, strict=True), strict=True):
        write(name, ["keys\tSeconds"] * (name == "times") + list(lines))


def test_the_fit_follows_the_times_in_spite_of_breaks(post_edits, command):
    fitted = command(FIT, "--json").json
    assert json.loads(Path("effort.json").read_text()) == fitted["model"]
    edits, per_word, _ = fitted["rows"]
    assert edits["median_error"] < 0.5 < 1 < per_word["median_error"]
    assert edits["error"] < edits["shipped_error"]
    assert per_word["excess"] == pytest.approx(per_word["error"] - edits["error"])
    assert per_word["intervals"]["excess"][0] > 0
    assert all(part in command(FIT).out for part in ("seconds per source word", "Shipped", "assumed"))


def made_up(rates, sentences, people=1, scratch=0.0, noise=0.4):
    """Times that follow `rates`, with an effect for each person and sentence, and a break in one of twenty."""
    chance = np.random.default_rng(0)
    sentence, person = np.divmod(np.arange(sentences * people), people)
    words, drafted = chance.uniform(4, 35, sentences)[sentence], chance.random(len(person)) >= scratch
    typed = words * np.where(drafted, chance.beta(1.5, 3, len(person)), 1)
    places, none = 1 + drafted * chance.poisson(0.4 * typed), 0 * words
    counts = np.column_stack(
        [none + 1, words, words * drafted, none, none, typed, typed * drafted, 5 * typed, places, none]
    )
    effects = np.linspace(-1, 1, people)[person] * (people > 1) + chance.normal(0, noise / 2, sentences)[sentence]
    seconds = counts @ rates * np.exp(effects + chance.normal(0, noise, len(person)))
    seconds += 2000 * (chance.random(len(person)) < 0.05)
    unaided = np.column_stack([none + 1, words, none, none, none, words, none, 5 * words, none + 1, none])
    return Sample(counts, unaided, seconds, 0 * person, person, sentence, np.full((len(person), 5), np.nan))


def shipped_but(**changes):
    return np.array(list((shipped_model().seconds_per.model_dump() | changes).values()))


def test_a_fresh_fit_finds_planted_rates_whatever_each_persons_speed():
    planted = shipped_but(segment=10, source_word=1, typed_word=4)
    assert fit_rates(made_up(planted, 300, people=8, scratch=0.3, noise=0.2), fresh=True) == pytest.approx(
        planted, rel=0.2
    )


def test_a_pilot_moves_the_rates_further_the_more_it_shows():
    assert fit_rates(made_up(2 * shipped_but(), 300), fresh=False) / shipped_but() == pytest.approx(2, rel=0.15)
    slow_at_places, place = shipped_but(place=12), COUNTED.index("place")
    moved = [fit_rates(made_up(slow_at_places, size), fresh=False) / shipped_but() for size in (20, 300, 5000)]
    few, some, many = (one[place] / one[COUNTED.index("source_word")] for one in moved)
    assert few < 1.1 < some < many
    rates = dict(zip(COUNTED, moved[-1] * shipped_but(), strict=True))
    assert rates["place"] <= 1.01 * (rates["typed_word"] + 5 * rates["typed_character"])


def test_a_pilot_of_post_editing_alone_keeps_the_saving_against_scratch():
    steep = shipped_but(source_word=0.8, typed_word=6)
    sample = made_up(steep, 300)
    shipped, adjusted, planted = (
        1 - (sample.counts @ rates).sum() / (sample.from_scratch @ rates).sum()
        for rates in (shipped_but(), fit_rates(sample, fresh=False), steep)
    )
    assert abs(adjusted - shipped) < 0.05 < 0.15 < planted - shipped


def test_no_time_of_a_sentence_helps_to_predict_another_of_it():
    sample = made_up(shipped_but(), 30, people=10, noise=0.05)
    sample.counts[:10, COUNTED.index("seen_word")] = 100  # only one sentence shows what rereading takes
    errors = []
    for seconds in (1000, 2000):
        sample.seconds[:10] = seconds
        errors.append(held_out_rows(sample, fresh=False, seed=0)[0]["error"])
    assert errors[1] - errors[0] == pytest.approx(1000 * 10 / 300, rel=0.02)


def test_imported_times_fit_the_rates_and_the_allowance(command, write):
    """People retype one word where the reference differs in two, and every second person is twice as slow."""
    lines = ["person,source,draft,final,reference,seconds"]
    for number in range(24):
        rest = "gleich " * (4 + number)
        texts = f"{'word ' * (5 + number)},aaaaa {rest}bbbbb,ccccc {rest}bbbbb,ccccc {rest}ddddd"
        lines += [f"{person},{texts},{(20 + 3 * number) * pace}" for person, pace in (("a", 1), ("b", 2))]
    write("times.csv", lines)
    mtloop.import_timed("times.csv", pair="en-fi")
    fresh, pilot = (command("effort fit --run 1 --json", more).json["model"] for more in ("--fresh", ""))
    assert fresh["allowance"]["share"] == pytest.approx(0.5)
    assert shipped_model().allowance.share < pilot["allowance"]["share"] < 0.45
    assert (fresh["fitted_on"]["pairs"], pilot["fitted_on"]["pairs"]) == ("en-fi", "en-cs en-de en-es en-fi")
    assert (fresh["basis"]["place"], pilot["basis"]["place"], pilot["basis"]["seen_word"]) == (
        "literature",
        "fitted",
        "assumed",
    )


def model(**changes):
    content = {"format": "mtloop-effort", "version": 1, "seconds_per": RATES | changes, "fitted_on": {"name": "pe"}}
    Path("m.json").write_text(json.dumps(content))


def test_a_file_of_version_1_predicts_as_it_always_did(command):
    model(place=1, request=10)
    system = Scripted("Der alte Hund schreit.", "Der junge Hund bellt sehr laut.")
    texts = ["The young dog barks loudly."], ["Der junge Hund bellt laut."]
    assert "predicted_seconds" not in mtloop.simulate(system, *texts).rows[0]
    # Five source words; three words deleted and five letters typed, in three places; one request.
    expected = 3 + 5 * 0.5 + 3 * 2 + 5 * 0.25 + 3 * 1 + 10
    assert command("report --effort m.json --json").rows[0]["predicted_seconds"] == expected
    model(place=1, request=20)
    shown = command("report --effort m.json").out
    assert all(part in shown for part in (f"{expected + 10:.1f}", "Predicted s is not measured", "leaves out waiting"))
    assert mtloop.simulate(system, *texts, effort="m.json").rows[0]["predicted_seconds"] == expected + 10
    model(place=-1)
    assert "m.json has a wrong seconds_per.place" in command("report --effort m.json").refusal


@pytest.mark.parametrize(
    ("times", "said"),
    [
        (["1"] * 99, "99 times for 100 segments"),
        (["1", "nan"], "Line 2 of times has no time"),
        (["1", "-1"], "Line 2 of times has no time"),
        (["1\t2"], "Line 1 of times has no time"),
        (["seconds\tkeys", "4"], "Line 2 of times does not have the header's 2 cells"),
        (["keys,seconds", "4,1,5"], "Line 2 of times does not have the header's 2 cells"),
        (["1", "", "2"], "Line 2 of times has no time"),
        (["1", "1,500"], "Line 2 of times has no time, but '1,500'"),
        (["seconds,Seconds", "1,2"], "two columns named seconds"),
    ],
)
def test_wrong_times_are_refused(post_edits, command, write, times, said):
    write("times", times)
    assert said in command(FIT).refusal
    assert not Path("effort.json").exists()


def test_other_refusals(post_edits, command):
    assert "give at least 10" in command(FIT, "--limit 5").refusal
    assert "give --run alone" in command(FIT, "--run 1").refusal
    assert "holds something else" in command(FIT, "--output pe").refusal
    mtloop.simulate(Scripted("a"), ["a"], ["b"])
    assert "has no people's times" in command("effort fit --run 1").refusal


def test_a_fit_that_loses_to_source_length_says_so(post_edits, command, write):
    assert "length alone" not in command(FIT).err
    write("times", [str(len(line) / 100) for line in Path("src").read_text("utf-8").splitlines()])
    assert "leave out --fresh" in command(FIT, "--fresh").err
