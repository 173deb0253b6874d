"""Fitting human-like to logs, and checking editors against them."""

import gzip
import json
import logging
from pathlib import Path

import pytest
from support.scripted import Filler, Scripted, stored_dialogues

import mtloop
from mtloop import Revision, Span, Turn
from mtloop.harness.core.words import RAW
from mtloop.harness.data.formats.imtlab import read_log
from mtloop.harness.editors.editor import EditorSpec
from mtloop.harness.editors.human_like.flaws import flaws_of, inside_words, moves_in, written
from mtloop.harness.editors.human_like.steps import Logged, fit_habits
from mtloop.harness.experiments.editor_check import checked_rows
from mtloop.harness.measures.costs import COSTS

SHOWN, WANTED = "Der alte Hund schreit im Garten.", "Der junge Hund bellt sehr laut im Hof."
TAGS = {"delete": 0, "keep": 1, "insert": 2, "blank": 4}


def step(shown, *parts):
    tags = [TAGS[op] for op, text in parts for _ in text]
    return {"hypothesis": shown, "revisedHypo": "".join(text for _, text in parts), "tags": tags}


# One person types a word and blanks all the rest. The other never asks again.
HINTING = [
    step(SHOWN, ("keep", "Der "), ("insert", "junge"), ("blank", SHOWN[4:])),
    step(WANTED, ("keep", WANTED)),
]
BY_HAND = [step(SHOWN, ("keep", "Der "), ("delete", SHOWN[4:]), ("insert", WANTED[4:]))]


@pytest.fixture
def imported(command, write):
    write("text.en", [f"Dog number {number} barks." for number in range(20)])
    write("text.de", [WANTED] * 20)
    for person, process in (("one", HINTING), ("two", BY_HAND)):
        Path(person).mkdir()
        log = [{"id": number, "process": process} for number in range(20)]
        Path(person, "bitiimt_ende.json").write_text(json.dumps(log))
    files = "one/bitiimt_ende.json two/bitiimt_ende.json --source text.en --reference text.de --pair en-de"
    assert command("import imtlab", files).status == 0


@pytest.mark.parametrize(
    ("moves", "template"),
    [
        (["fix", "hint 1", "leave"], ["Der junge Hund bellt", None, "im Garten."]),
        (["hint 0", "cover", "fix"], ["Der", None, "im Hof."]),
        (["leave", "hint 2", "hint 1"], ["Der alte Hund bellt sehr", None, "im Hof", None, "."]),
    ],
)
def test_moves_are_read_as_they_are_written(moves, template):
    turn = Turn(text=SHOWN, reference=WANTED)
    revision = written(turn, flaws_of(turn), moves, False)
    assert (revision.template.to_wire(), moves_in(revision, turn, flaws_of(turn))) == (template, moves)


def test_a_word_is_mended_without_retyping_it():
    mended = inside_words(Revision([Span("replace", "Hunde", "Hunden")]))
    assert mended.spans == (Span("keep", "Hunde", "Hunde"), Span("insert", "", "n"))


def test_a_fitted_editor_takes_on_the_persons_habits(imported, command):
    for person, templates in (("one", [["Der junge", None]]), ("two", [])):
        assert command("editors fit --run 1 --json --output m.json --person", person).rows[0]["people"] == [person]
        report = mtloop.simulate(Scripted(SHOWN, WANTED), ["x"], [WANTED], editor="human-like:model=m.json")
        [[dialogue]] = stored_dialogues(report.run)
        assert [past.template.to_wire() for past in dialogue.rounds[1:]] == templates
    assert "edited towards a given reference" in command("report").out


def test_a_fitted_editor_stops_fixing_once_it_has_typed_as_much_as_the_person():
    """Every flaw lacks one word, so only what has been typed tells where this person leaves off."""
    shown = "1 a 2 b 3 c 4 d 5"
    short, long = "1 v 2 w 3 x 4 y 5", f"1 {'v' * 20} 2 w 3 x 4 y 5"
    fixing = {short: "1 v 2 w 3 x 4 ", long: f"1 {'v' * 20} 2 "}
    processes = [
        [step(shown, ("insert", typed), ("blank", shown)), step(wanted, ("keep", wanted))]
        for wanted, typed in fixing.items()
    ]
    Path("log.json").write_text(json.dumps([{"id": at, "process": processes[at % 2]} for at in range(40)]))
    dialogues = read_log("log.json", [""] * 40, [short, long] * 20, "one").dialogues
    fit_habits([Logged("template", RAW, dialogues)], {}).write(Path("m.json"))
    editor = EditorSpec("human-like:model=m.json,variety=0").editor
    for wanted, typed in fixing.items():
        assert editor.revise(Turn(text=shown, reference=wanted)).template.to_wire() == [typed.strip(), None]


def test_distances_worked_out_by_hand(imported, command):
    prefix, oracle, people = command("editors check --run 1 --person one --editor left-to-right --json").rows
    # Of two steps the second is alike for all. In the first the person blanks 6 words and types 5 letters.
    assert (people["cost"], people["blanks"], people["finishing"], people["steps"]) == (11 / 2, 1 / 2, 1 / 2, 40)
    # The oracle deletes 3 of those 6 words, types the same, and leaves two blanks.
    distances = [oracle[f"{name}_distance"] for name in ("cost", "blanks", "place", "finishing")]
    assert distances == pytest.approx([3 / 2, 1 / 2, 3 / 6 / 2, 0])
    assert (prefix["cost_distance"], prefix["blanks_distance"], prefix["baseline"]) == (6 / 2, 0, "oracle")
    assert prefix["p"]["cost_distance"] < 0.001 < prefix["p"]["finishing_distance"]
    assert prefix["intervals"]["cost_distance"] == [3, 3]


def test_a_check_on_the_logs_of_the_fit_warns(imported, command, caplog):
    mtloop.fit_editor("m.json", 1, person="one")
    for person in ("one", "two"):
        caplog.clear()
        with caplog.at_level(logging.WARNING):
            row = mtloop.check_editors("human-like:model=m.json", 1, person=person, draws=1)["rows"][0]
        assert row["fitted_to_these_logs"] == ("was fitted to these logs" in caplog.text) == (person == "one")
    assert "IMTLab's own models" in command("editors check --run 1 --editor random --draws 1").out


def test_refusals(imported, command):
    mtloop.simulate(Filler(), ["a"], ["b"])
    assert "No person took part in run 2" in command("editors fit --run 2").refusal
    mtloop.replay(Filler(), from_run=1)
    for verb in ("fit", "check --editor random"):
        assert "No person took part in run 3" in command(f"editors {verb} --run 3").refusal
    assert "choose from one, two" in command("editors check --run 1 --editor random --person three").refusal
    assert "a wrong draws" in command("editors check --run 1 --editor random --draws 0").refusal
    assert "holds something else" in command("editors fit --run 1 --output text.de").refusal
    assert Path("text.de").read_text().startswith(WANTED)


@pytest.mark.data
@pytest.mark.slow
def test_on_the_other_translator_human_like_is_closer_than_the_oracle(data):
    folder = data / "imtlab"
    texts = [(folder / f"ende.{language}").read_text("utf-8").splitlines() for language in ("en", "de")]
    logs = {
        person: Logged("template", RAW, read_log(folder / person / "bitiimt_ende.json.gz", *texts, person).dialogues)
        for person in ("human1", "human2")
    }
    with gzip.open(folder / "human2/bitiimt_ende.json.gz") as file:
        logged = sum(len(entry["process"]) for entry in json.load(file)[:-1])
    fit_habits([logs["human1"]], {}).write(Path("m.json"))
    editors = [EditorSpec("human-like:model=m.json"), EditorSpec("oracle")]
    ours, oracle, _ = checked_rows(editors, editors[1], list(logs["human2"].steps()), COSTS["paper"], 0, 1)
    assert ours.steps == logged
    assert all(ours.value(name) < oracle.value(name) for name in ("cost_distance", "blanks_distance"))
    shipped = EditorSpec("human-like").editor.habits.marks
    assert all(set(log.marks()) <= set(shipped) for log in logs.values())
