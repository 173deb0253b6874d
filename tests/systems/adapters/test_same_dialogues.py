"""A system gives the same dialogues over either wire as in our process."""

import re
from dataclasses import replace
from pathlib import Path

import pytest
from support import outside, studying
from support.outside import Served, named
from support.scripted import stored_dialogues

import mtloop

pytestmark = pytest.mark.slow

WITNESS = f"{outside.__file__}:Witness"
SOURCES = ["The old dog barks at Österreich 😀.", "A house is by the lake.", "Good morning."]
REFERENCES = ["Der alte Hund bellt Österreich 😀 an.", "Ein Haus steht am See.", "Guten Morgen."]
DRAFTS = ["Der Hund bellt.", "Ein Haus ist am See.", "Guten Morgen."]


def piped(system, **options):
    return named("-m", "mtloop", "translate", "--jsonl", "--system", system, **options)


def assert_thrice_the_same(report, arms_each=1):
    assert {row["failed"] for row in report.rows} == {0}
    arms = [
        [([replace(past, ms=None) for past in dialogue.rounds], dialogue.closing) for dialogue in arm]
        for arm in stored_dialogues(report.run)
    ]
    assert arms[:arms_each] * 3 == arms[: 3 * arms_each]


@pytest.fixture(scope="module")
def three():
    with Served(WITNESS) as server:
        yield [WITNESS, piped(WITNESS), server.name]


def test_constraints(three):
    assert_thrice_the_same(mtloop.constraints(three, SOURCES, REFERENCES), arms_each=6)


@pytest.mark.parametrize("batch", [1, 3])
def test_simulate(three, batch):
    report = mtloop.simulate(three, SOURCES, REFERENCES, batch=batch)
    assert_thrice_the_same(report)
    assert report.rows[2]["rounds"] > 1


def test_replay_of_a_post_editor():
    editor = f"{WITNESS},uses=draft"
    with Served(editor) as server:
        systems = [editor, piped(editor, uses="draft"), server.name]
        assert_thrice_the_same(mtloop.replay(systems, SOURCES, REFERENCES, draft=DRAFTS))


def test_simulate_with_a_neural_system():
    lcd = "lcd:beam=2"
    with Served(lcd) as server:
        systems = [lcd, piped(lcd, raw_text=True), server.name]
        assert_thrice_the_same(
            mtloop.simulate(systems, ["Good morning , Ann ."], ["Moin , liebe Ann !"], tokenized=True)
        )


@pytest.mark.parametrize("which", [1, 2], ids=["command", "http"])
def test_a_study(three, which):
    [link] = studying.create(studying.study_file([studying.INTERACTIVE | {"system": three[which]}]))
    with studying.ServerProcess() as server:
        person = studying.Script(server.address + link)
        first = person.to_editor()["first"]
        person.log("start")
        person.log("edit", at=0, remove=0, text="Der ▢ ")
        [splice] = person.post("refill", request=person.log("refill")).json()["splices"]
    assert re.fullmatch(r"w\d+ w\d+", f"{first} {splice['text']}")
    assert (splice["at"], splice["remove"]) == (4, 1)


def test_text_made_elsewhere_breaks_no_case_of_the_check(command):
    Path("made.de").write_text("Ein Hund\n")
    checked = command("systems check outputs:file=made.de --json")
    assert checked.status == 0
    assert {row["result"] for row in checked.json["rows"]} == {"not applicable"}
