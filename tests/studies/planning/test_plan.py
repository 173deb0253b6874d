"""`mtloop study plan`, and the warning of `study create`."""

from pathlib import Path
from statistics import median

import numpy as np
import pytest
from support.made_up_times import made_up_study
from support.studying import INTERACTIVE, POST_EDIT, SCRATCH, Script, study_file
from support.timed_files import saved

import mtloop
from mtloop.studies.planning.noise import Noise, public_noise
from mtloop.studies.planning.power import Contrast


def test_the_design_asked_about_is_first_and_the_fewest_are_just_enough(command):
    printed = command("study plan --participants 10 --segments 30 --effect -15 --json").json
    assert printed == mtloop.plan_study(participants=10, segments=30, effect=-15)
    asked, people, segments, *_ = printed["rows"]
    powers = [Contrast.balanced(10, 30, 2).power(-15, noise) for noise in public_noise()]
    assert (asked["participants"], asked["segments"], asked["effect"]) == (10, 30, -15)
    assert [asked["power"], *asked["power_range"]] == pytest.approx(
        [median(powers), min(powers), max(powers)], abs=1e-4
    )
    assert (people["segments"], segments["participants"]) == (30, 10)
    for row, fewer in ((people, (people["participants"] - 2, 30)), (segments, (10, segments["segments"] - 2))):
        assert median(Contrast.balanced(*fewer, 2).power(-15, noise) for noise in public_noise()) < 0.8 <= row["power"]
    assert not Path("mtloop.db").exists()


def test_the_table_says_what_cannot_be_done(command):
    assert "fewer than 3 people" in (out := command("study plan --participants 2").out)
    assert "not even 5,000 segments" in out
    rows = command("study plan --effect 0 --json").rows
    assert {row["role"] for row in rows} == {"asked", "grid"}
    assert max(row["power"] for row in rows) < 0.055


@pytest.mark.slow
def test_the_chart_is_written(command):
    assert "Power to detect 20% less time" in command("study plan --charts plan").out
    assert "Asked: 8 × 40 segments" in Path("plan/power.svg").read_text("utf-8")
    assert Path("plan/power.pdf").read_bytes().startswith(b"%PDF")


def test_a_study_file_gives_the_numbers_that_are_not_given(command):
    study_file([SCRATCH, POST_EDIT, INTERACTIVE], segments=30, participants=6)
    assert (
        command("study plan study.toml --participants 12 --json").rows[0]
        == (command("study plan --participants 12 --segments 30 --conditions 3 --json").rows[0])
    )
    assert "--conditions" in command("study plan study.toml --conditions 2").refusal
    study_file([SCRATCH])
    assert "one condition" in command("study plan study.toml").refusal


@pytest.mark.parametrize(
    "words",
    ["--effect -100", "--effect nan", "--participants 0", "--participants 1001", "--segments -1", "--conditions 1"],
)
def test_impossible_numbers_are_refused_by_name(words, command):
    assert words.split()[0][2:] in command("study plan", words).refusal


def test_create_warns_of_a_weak_design_only(command):
    study_file([SCRATCH, POST_EDIT], segments=8, participants=4)
    assert "unlikely to detect a saving of 20%" in command("study create study.toml").err
    study_file([SCRATCH, POST_EDIT], segments=40, participants=16)
    assert "Warning" not in command("study create study.toml").err


@pytest.mark.slow
def test_a_study_is_a_pilot_once_it_has_times(links, command):
    made = links([SCRATCH, POST_EDIT], segments=8, participants=4)
    assert "too few times" in command("study plan --from-run 1").refusal
    chance = np.random.default_rng(0)
    for number, link in enumerate(made, 1):
        person = Script(link)
        while person.to_editor()["kind"] != "done":
            person.write("Ein Hund.", 6000 * number * chance.lognormal(0, 0.05))
    printed = command("study plan --from-run 1 --json").json
    assert (printed["run"], printed["rows"][0]["power_range"]) == (1, None)
    assert printed["settings"]["noise"][0]["residual"] == pytest.approx(0.05, rel=0.4)
    assert printed["rows"][0]["power"] > 0.99


def test_imported_times_are_a_pilot_and_a_simulation_is_none(command, write):
    sides = made_up_study(np.random.default_rng(0), -20, people=12, residual=0.6)
    lines = [
        f"{person},{segment},{name},10,{speed / 100:.3f}"
        for name, side in zip(("mt", "scratch"), sides, strict=True)
        for person, segment, speed in zip(side.people, side.segments, side.ms_per_word, strict=True)
    ]
    assert command("import timed", write("times.csv", ["person,segment,condition,words,seconds", *lines])).status == 0
    printed = command("study plan --from-run 1 --json").json
    (noise,) = printed["settings"]["noise"]
    assert noise["residual"] == pytest.approx(0.6, rel=0.1)
    assert printed["rows"][0]["power"] == pytest.approx(
        Contrast.balanced(8, 40, 2).power(-20, Noise(**noise)), abs=1e-4
    )
    files = "--source", write("a.en", ["A"]), "--draft", write("a.mt", ["B"]), "--reference", write("a.de", ["C"])
    command("replay --system draft", *files)
    assert "a study or imported times" in command("study plan --from-run 2").refusal


def test_a_break_in_the_pilot_and_an_effect_given_as_a_share_are_pointed_out(command):
    rows = [
        f"{who},{at},{'ab'[(who + at) % 2]},10,{40 + (who * 3 + at * 7) % 11}" for who in range(4) for at in range(8)
    ]
    name = saved("t.csv", "person,segment,condition,words,seconds", *rows, "0,9,a,10,28800")
    mtloop.import_timed(name)
    told = command("study plan --from-run 1 --effect -0.2").out
    assert "Very long times in it: 1." in told
    assert "--effect is in percent" in told
    mtloop.import_timed(name, exclude="5x")
    assert "Very long" not in mtloop.plan_study(from_run=1)["settings"]["noise"][0]["caveat"]
