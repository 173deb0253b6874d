"""Seconds from edits."""

import json
from pathlib import Path
from random import Random

import numpy as np
import pytest
from scipy.optimize import linprog
from support.scripted import Scripted

import mtloop
from mtloop.harness.measures.effort.fitting import fit_rates, held_out_rows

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


def test_the_fit_finds_the_rates_in_spite_of_breaks(post_edits, command):
    fitted = command(FIT, "--json").json
    assert json.loads(Path("effort.json").read_text())["seconds_per"]["deleted_word"] == pytest.approx(2, abs=0.05)
    edits, per_word, _ = fitted["rows"]
    assert edits["median_error"] < 0.05 < 1 < per_word["median_error"]
    assert per_word["excess"] == pytest.approx(per_word["error"] - edits["error"])
    assert per_word["intervals"]["excess"][0] > 0
    assert "seconds per source word" in command(FIT).out


@pytest.mark.parametrize("width", [1, 4])
def test_the_fit_is_as_good_as_an_exact_solvers(width):
    chance = np.random.default_rng(width)
    counts = chance.poisson(5, (150, width)).astype(float)
    seconds = (counts @ [2, -0.3, 1, 0][:width]).clip(1) * chance.lognormal(0, 0.8, 150)
    exact = linprog([0] * width + [1] * 300, A_eq=np.hstack([counts, np.eye(150), -np.eye(150)]), b_eq=seconds)
    assert np.abs(counts @ fit_rates(counts, seconds) - seconds).sum() == pytest.approx(exact.fun, rel=0.002)


def test_no_time_of_a_sentence_helps_to_predict_another_of_it():
    counts, seconds = np.zeros((40, 10)), np.ones(40)
    counts[:, 0], counts[:10, 2], seconds[:10] = 1, 1, 101  # only one sentence shows what deleting takes
    rows = held_out_rows(counts, seconds, ["same"] * 10 + [str(number) for number in range(30)], seed=0)
    assert rows[0]["error"] == pytest.approx(100 * 10 / 40, abs=0.05)


def model(**changes):
    content = {"format": "mtloop-effort", "version": 1, "seconds_per": RATES | changes, "fitted_on": {"name": "pe"}}
    Path("m.json").write_text(json.dumps(content))


def test_a_report_predicts_seconds_by_the_files_content(command):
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
