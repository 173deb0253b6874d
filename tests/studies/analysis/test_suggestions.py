"""The figures of the task `complete`, from logs whose right answers are known."""

import csv
import random
from statistics import median

import pytest
from pydantic import TypeAdapter
from support.scripted import stored_dialogues
from support.studying import SCRATCH, Script
from support.suggesting import COMPLETE

import mtloop
from mtloop.api import studies
from mtloop.harness.core.words import RAW, TAGGED
from mtloop.harness.measures.costs import paper_cost
from mtloop.harness.reports.comparison import Comparison
from mtloop.harness.reports.curves import curves_of
from mtloop.harness.store.runs import Store
from mtloop.studies.analysis.experiment import StudyExperiment
from mtloop.studies.events.events import Event
from mtloop.studies.events.suggestions import uptake_of
from mtloop.studies.events.transcript import replay

AS_EVENT = TypeAdapter(Event)


def as_log(events):
    return [AS_EVENT.validate_python({"number": n, "step": 0, "ms": n} | one) for n, one in enumerate(events)]


def edit(at, text="", remove=0, how="insertText"):
    return {"kind": "edit", "at": at, "remove": remove, "text": text, "how": how}


def test_what_is_taken_and_deleted_again_saves_less_than_nothing():
    shown = {"kind": "show", "at": 0, "texts": ["Der Hund"], "waited_ms": 1}
    log = [shown, edit(0, "Der Hund", how="take"), *(edit(at, remove=1) for at in range(7, -1, -1)), edit(0, "Ja")]
    uptake = uptake_of(as_log(log), RAW)
    assert (uptake.suggestions_taken, uptake.characters_taken, uptake.keys_saved) == (1, 0, -9)


def test_a_tag_that_is_taken_saves_the_one_key_that_would_place_it():
    uptake = uptake_of(as_log([edit(0, "<1>Ja</1>", how="take"), edit(9, "!")]), TAGGED)
    assert (uptake.characters, uptake.characters_taken, uptake.keys_saved) == (5, 4, 3)


@pytest.mark.parametrize("deletes", [False, True])
def test_in_any_play_the_rounds_lead_to_the_text_and_no_taken_character_is_charged_as_typed(deletes):
    """Typed text is in lower case and taken text in upper case, so the text itself tells them apart."""
    for chance in map(random.Random, range(150)):
        events, text = [], ""
        for _ in range(chance.randint(1, 15)):
            at, is_taken = chance.randint(0, len(text)), chance.random() < 0.4
            new = "".join(chance.choices("ABÄ " if is_taken else "abä😀 ", k=chance.randint(1, 5)))
            removed = chance.randint(0, min(3, len(text) - at)) * (deletes and not is_taken)
            events.append(edit(at, new, removed, "take" if is_taken else "insertText"))
            text = text[:at] + new + text[at + removed :]
        transcript = replay("", log := as_log(events), interactive=False)
        revisions = [*(turn.revision for turn in transcript.turns), transcript.revision]
        responses = ["", *(turn.after_take for turn in transcript.turns)]
        assert ["".join(span.old for span in one.spans) for one in revisions] == responses
        assert (transcript.text, transcript.revision.text) == (text, text.strip())
        assert not any(span.new != span.new.lower() for one in revisions for span in one.spans if span.op != "keep")
        upper = sum(map(str.isupper, text))
        assert upper <= uptake_of(log, RAW).characters_taken <= upper + text.count(" ")
        if not deletes:
            assert sum(paper_cost(one, RAW) for one in revisions) == len(text.replace(" ", "")) - upper


def complete(person, waits):
    person.log("start")
    for waited in waits:
        person.log("show", at=0, texts=["Der Hund"], waited_ms=waited, system_ms=waited / 2)
        person.log("hide", shown_ms=400)
    person.log("miss", why="late", waited_ms=9000)
    person.log("show", at=0, texts=["Der Hund"], waited_ms=waits[0], system_ms=None)
    person.log("key", key="Enter")
    person.log(**edit(0, "Der Hund", how="take"))
    person.log("hide", shown_ms=400)
    person.log("key", key=".")
    person.log(**edit(8, "."))
    person.finish("accept", text="Der Hund.")


def test_the_report_and_the_exports_give_each_figure_only_where_it_means_something(links, tmp_path):
    waits, all_waits = iter([[10], [20, 30, 500], [40], [60, 70]]), []
    for person in map(Script, links([SCRATCH, COMPLETE], participants=2, segments=4)):
        person.to_editor()
        while person.state["kind"] != "done":
            if person.state["task"] == "scratch":
                person.write("Der Hund.")
            else:
                complete(person, its_waits := next(waits))
                all_waits += [*its_waits, its_waits[0]]
    report = mtloop.report()
    scratch, row = report.rows
    expected = {
        "suggestions_shown": 11 / 4,
        "acceptance_rate": 4 / 11,
        "keys_saved": 7,
        "keys_saved_share": 7 / 9,
        "suggestion_ms_median": median(all_waits),
        "suggestion_system_ms_median": 20,
        "suggestion_shown_ms": 400,
        "suggestions_late_share": 4 / 15,
        "suggestions_empty_share": 0,
        "suggestions_failed_share": 0,
    }
    assert {key: row[key] for key in expected} == pytest.approx(expected)
    assert {scratch[key] for key in expected} == {None}
    assert (row["keystrokes"], row["cost"], scratch["cost"], row["rounds"]) == (2, 1, 8, 1)
    assert {row[key] for key in ("hter", "kept", "consistency", "ms_median")} == {None}
    assert [len(one.rounds) for one in stored_dialogues()[1]] == [2] * 4
    assert all(said in str(report) for said in ("Suggestions taken", "36.4%", "77.8%", "26.7%"))
    forecast = mtloop.report(cost="seconds")
    assert [one["cost"] is None for one in forecast.rows] == [False, True]
    with Store("mtloop.db") as store:
        curves = curves_of(StudyExperiment(), Comparison(store, [store.run()], "seconds"), forecast)
    assert [total.label for total in curves.totals] == ["scratch"]
    studies.export(None, "mtloop.db", "segment", "csv", file := tmp_path / "segments.csv", "seconds")
    lines = list(csv.DictReader(file.read_text("utf-8-sig").splitlines()))
    assert {(one["condition"], one["keys_saved"], bool(one["cost_seconds"])) for one in lines} == {
        ("scratch", "", True),
        ("completing", "7", False),
    }
