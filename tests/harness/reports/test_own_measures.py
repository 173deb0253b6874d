"""A user's cost and metric, each from one file of their own."""

import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from support.scripted import Filler, Scripted

import mtloop

SOURCES, REFERENCES = ["one", "two"], ["Der junge Hund bellt laut."] * 2
MINE = """
from pathlib import Path
Path("ran").touch()

def spans(revision):
    return sum(span.op not in ("keep", "blank") for span in revision.spans) * int(Path("weight").read_text())

class Length:
    name, unit, lower_is_better, digits = "length", "characters", True, 1

    def score(self, sources, hypotheses, references):
        return [len(hypothesis) for hypothesis in hypotheses]
"""


@pytest.fixture
def mine():
    Path("weight").write_text("1")
    Path("mine.py").write_text(MINE)
    return Path("mine.py")


def simulate(**settings):
    """The first types junge and then deletes sehr. The second is right but for two words that it must lose."""
    helped = Scripted("Der Hund schreit.", "Der junge Hund bellt sehr laut.", name="helped")
    wordy = Scripted("Ja Der junge Hund bellt laut. Ende", uses="source", name="wordy")
    return mtloop.simulate([helped, wordy], SOURCES, REFERENCES, **settings)


def without_the_file(file):
    file.unlink()
    Path("ran").unlink()


def test_a_cost_has_the_figures_of_a_built_in_one(mine):
    helped, wordy = simulate(cost="mine.py:spans").rows
    assert (helped["cost"], helped["post_editing_cost"], wordy["cost"]) == (2, 2, 2)
    assert [point["cost"] for point in helped["curve"]] == [0, 1]
    assert helped["intervals"]["cost"] == [2, 2]
    assert wordy["p"]["cost"] == 1


def test_a_function_that_counts_as_a_built_in_cost_gives_the_same_rows():
    def like_imtlab(revision):
        typed = sum(len(span.new) for span in revision.spans if span.op in ("insert", "replace"))
        return typed + sum(span.op in ("delete", "replace", "blank") for span in revision.spans)

    run = mtloop.simulate(
        [Filler(), Filler("Hund")], ["a b c", "Hund d", "e"], ["Der Hund.", "Ein Hund bellt", "x y"]
    ).run
    assert mtloop.report(run, cost=like_imtlab).rows == mtloop.report(run, cost="imtlab").rows


@pytest.mark.also_on_postgresql
def test_stored_values_serve_every_report_and_export_and_no_file_is_run(mine, command):
    first = simulate(cost="mine.py:spans", metrics="mine.py:Length")
    Path("ran").unlink()
    mine.write_text(MINE + "\n# changed, so that it would run again\n")
    assert mtloop.report().rows == first.rows
    assert mtloop.report(cost="spans").signatures["cost"] == first.signatures["cost"]
    exported = [json.loads(line) for line in command("export").out.splitlines()]
    assert [(row["cost"], row["score_length"]) for row in exported] == [(2, 31), (2, 31), (2, 34), (2, 34)]
    printed = command("report").out
    assert "cost in the units of spans" in printed
    assert "Metric: length (characters; lower is better)" in printed
    assert not Path("ran").exists()


def test_a_database_that_names_a_file_as_its_cost_runs_nothing(mine, caplog):
    paper = simulate().rows
    with closing(sqlite3.connect("mtloop.db")) as database, database:
        database.execute("UPDATE runs SET settings = json_set(settings, '$.cost', 'mine.py:spans')")
    assert (mtloop.report().settings["cost"], mtloop.report().rows) == ("paper", paper)
    assert "is not stored for all these dialogues" in caplog.text
    assert not Path("ran").exists()


def test_naming_the_file_works_the_cost_out_anew_and_keeps_the_runs_own(mine):
    simulate(cost="mine.py:spans")
    Path("weight").write_text("10")  # the file itself is the same
    assert mtloop.report(cost="mine.py:spans").rows[0]["cost"] == 20
    mine.write_text(MINE.replace("return sum", "return 10 * sum"))
    assert mtloop.report(cost="mine.py:spans").rows[0]["cost"] == 200
    assert mtloop.report().rows[0]["cost"] == mtloop.report(cost="spans").rows[0]["cost"] == 2


def test_an_earlier_run_gains_a_cost_and_a_metric(mine, command):
    simulate()
    assert (
        "choose from paper, imtlab, ksmr, seconds, or give FILE.py:function" in command("report --cost spans").refusal
    )
    assert command("report --cost mine.py:spans --metric mine.py:Length --json").rows[0]["cost"] == 2
    without_the_file(mine)
    row = command("report --cost spans --json").rows[0]
    assert (row["cost"], row["score_length"], row["scored_length"]) == (2, 31, 2)
    assert command("report --json").json["settings"]["cost"] == "paper"


def test_a_metric_says_which_way_is_better(mine):
    from mtloop.catalogue import EXPERIMENTS

    report, experiment = simulate(metrics=["mine.py:Length"]), EXPERIMENTS["simulate"]
    (length,) = [metric for metric in experiment.rankings(report) if metric.key == "score_length"]
    assert experiment.verdict(report, length, "").startswith("helped has the lower length: 31.0 against 34.0")


def test_a_metric_gets_whole_batches_with_one_text_of_each_kind():
    calls = []

    class Witness:
        name = "witness"

        def score(self, *texts):
            calls.append(texts)
            return range(len(texts[0]))

    assert simulate(metrics=Witness()).rows[0]["score_witness"] == 0.5
    assert calls[0] == (SOURCES, ["Der junge Hund bellt sehr laut."] * 2, REFERENCES)
    assert len(calls) == 2


def test_score_takes_a_metric(mine, command, write):
    files = "--hypothesis", write("h", ["ab", "abcd"]), "--reference", write("r", ["a", "b"])
    assert command("score --metric mine.py:Length --json", *files).rows[0]["score_length"] == 3
    assert re.search(r"length +95%", command("score --metric mine.py:Length", *files).out)


def test_a_metric_and_imported_scores_never_replace_each_other(mine, command, write):
    simulate(metrics="mine.py:Length,name=own")
    importing = "import scores --system helped", write("s", [1, 2]), "--name"
    assert "has a metric named own" in command(*importing, "own").refusal
    assert command(*importing, "length").status == 0
    assert "has imported scores named length" in command("report --metric mine.py:Length").refusal
    assert mtloop.report().rows[0]["score_length"] == 1.5


@pytest.mark.parametrize(
    ("option", "code", "said", "runs"),
    [
        ("--cost bad.py:f", "def f(revision): return 1 / 0", "line 1 of bad.py (ZeroDivisionError", 1),
        ("--cost bad.py:f", "def f(revision): return float('nan')", "returns nan", 1),
        ("--cost bad.py:f", "def f(revision): return '1'", "returns '1'", 1),
        ("--cost bad.py:g", "def f(revision): return 1", "has no g: choose from f", 0),
        ("--cost bad.py:paper", "def paper(revision): return 1", "cannot be named 'paper'", 0),
        ("--cost money", "", "no cost 'money'", 0),
        ("--metric bad.py:M", "class M: pass", "is not a metric", 0),
        ("--metric bad.py:M", "class M:\n name = 'a b'\n def score(s, *t): return [1]", "cannot be named", 0),
        ("--metric bad.py:M", "class M:\n def score(s, *t): return [1, 2]", "for 1 texts", 1),
        ("--metric bad.py:M", "class M:\n def score(s, *t): return 1.0", "for 1 texts", 1),
        ("--metric bad.py:M", "class M:\n def score(s, *t): return [None]", "gives None", 1),
        ("--metric bad.py:M --metric bad.py:M", "class M:\n def score(s, *t): return [1]", "Two metrics", 0),
        ("--metric bleurt", "", "no metric 'bleurt': choose from bertscore, comet, or give FILE.py:Class", 0),
    ],
)
def test_a_fault_is_one_sentence_and_loses_no_dialogue(command, write, option, code, said, runs):
    write("bad.py", [code])
    texts = "--source", write("s", ["a"]), "--reference", write("r", ["b"]), "--draft", write("d", ["c"])
    assert said in command("simulate --system draft", option, *texts).refusal
    assert [run["dialogues"] for run in mtloop.runs()] == [1] * runs


def test_the_manuals_page_works_as_written(root, command, write):
    page = (root / "docs/how-to/extend.md").read_text()
    write("mine.py", re.findall(r"```python\n(.*?)```", page, re.S))
    write("test.en", ["The dog barks.", "Hello."])
    write("test.de", ["Der Hund bellt.", "Hallo."])
    lines = re.findall(r"^    mtloop (.*)", page, re.M)
    assert len(lines) == 7
    rows = [command(line, "--json").rows[0] for line in lines]
    assert (rows[-1]["score_length"], rows[-3]["cost"]) == (10, 1)


def weighted(weight):
    def touched(revision):
        return weight * sum(span.op not in ("keep", "blank") for span in revision.spans)

    return touched


def test_two_functions_of_one_name_never_pass_for_one_cost(caplog):
    made = [simulate(cost=weighted(weight)) for weight in (1, 10, 1)]
    assert [row["cost"] for row in mtloop.report([1, 3]).rows] == [2] * 4
    assert mtloop.report([1, 2]).settings["cost"] == "paper"
    assert "is not stored for all these dialogues" in caplog.text
    heavy = mtloop.report(1, cost=weighted(100))
    assert [mtloop.frames(one).rows["cost"][0] for one in (heavy, made[0], made[1])] == [200, 2, 20]


def test_the_latest_version_of_a_cost_serves_where_the_runs_own_is_not_stored(mine, command):
    mine.write_text(MINE.replace("return sum", "return 1 / 0 * sum"))
    with pytest.raises(mtloop.InputError, match="ZeroDivisionError"):
        simulate(cost="mine.py:spans")
    for factor in (3, 7, 5):
        mine.write_text(MINE.replace("return sum", f"return {factor} * sum"))
        mtloop.report(cost="mine.py:spans")
        assert mtloop.report().rows[0]["cost"] == mtloop.report(cost="spans").rows[0]["cost"] == 2 * factor


class Scaled:
    name = "scaled"

    def __init__(self, scale):
        self.scale = scale

    def score(self, sources, hypotheses, references):
        return [self.scale] * len(sources)


def test_different_metrics_of_one_name_are_never_tested_against_each_other(command, write):
    for metrics in (Scaled(1), Scaled(100), Scaled(1), ()):
        simulate(metrics=metrics)
    assert command("import scores --system helped --name scaled", write("s", [1, 2])).status == 0
    assert [row["score_scaled"] for row in mtloop.report([1, 3]).rows] == [1] * 4
    for other in (2, 4):
        with pytest.raises(mtloop.InputError, match="come from different metrics"):
            mtloop.report([1, other])
    assert [row["score_scaled"] for row in mtloop.report([1, 2], metrics=Scaled(5)).rows] == [5] * 4


@pytest.mark.parametrize("settings", [{"metrics": Scaled(1e308)}, {"metrics": Scaled(1), "baseline": "nobody"}])
def test_a_refused_report_stores_no_scores(settings):
    before = simulate()
    with pytest.raises(mtloop.InputError):
        mtloop.report(**settings)
    assert mtloop.report() == before
