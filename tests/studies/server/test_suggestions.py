"""The route for suggestions, and the line in front of the system."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace

import pytest
from support.studying import POST_EDIT, Script, study_file
from support.suggesting import COMPLETE, Completer

from mtloop.api import studies
from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.harness.core.loop import Answer
from mtloop.harness.core.protocol import Request, Response
from mtloop.harness.core.words import RAW
from mtloop.studies.design.study_file import read_study
from mtloop.studies.server import app, suggestions
from mtloop.studies.server.refill_queue import RefillQueue
from mtloop.studies.server.suggestions import (
    MAX_SUGGESTIONS_A_SECOND,
    SuggestionJob,
    SuggestionQueue,
    SuggestionRequest,
)

JOB = SuggestionJob(1, 0, Request(source="A dog.", pair=Pair.parse("en-de"), next_words=3), RAW)


@pytest.fixture
def system():
    return Completer()


@pytest.fixture
def person(links):
    script = Script(*links([COMPLETE]))
    script.to_editor()
    return script


def ask(person, left, right="", **more):
    body = {"step": person.state["step"], "left": left, "right": right} | more
    return person.http.post(f"{person.link}/suggest", json=body)


def test_a_suggestion_fits_the_spaces_that_stand_in_the_field(person, system):
    system.sentences += ["小さな犬が吠える。", "Die Hunde, ja.", "Die Hundehütte."]
    expected = {
        ("", ""): ["Der junge Hund", "Der kleine Hund", "Ein Welpe kläfft"],
        ("Der", ""): [" junge Hund bellt", " kleine Hund bellt"],
        ("Der ", ""): ["junge Hund bellt", "kleine Hund bellt"],
        ("Der ju", ""): ["nge Hund bellt"],
        ("Der ", "Hund bellt laut."): ["junge "],
        ("Der ", " Hund bellt laut."): ["junge"],
        ("Der kleine H", "."): ["und bellt"],
        ("Die Hunde", ""): [", ja.", "hütte."],
        ("Die Hunde ", ""): [],
        ("小さ", "吠える。"): ["な犬が"],
        ("Etwas anderes", ""): [],
    }
    assert person.state["first"] == ""
    assert {sides: ask(person, *sides).json()["suggestions"] for sides in expected} == expected
    assert {(one.source, one.next_words, one.alternatives) for one in system.requests} == {
        (person.state["source"], 3, 2)
    }


def test_no_two_alternatives_look_the_same(person, system):
    system.sentences = ["Haus.", "Haus .", "Haus!", "Eisbein", "Eis bein"]
    assert [ask(person, left).json()["suggestions"] for left in ("Haus", "Eis")] == [[".", "!"], ["bein", " bein"]]


def test_no_space_is_suggested_inside_a_pair_of_tags(links, system):
    system.sentences = ["Der <1>junge</1> Hund."]
    person = Script(*links([COMPLETE], tags="keep"))
    person.to_editor()
    sides = [("Der <1>", "</1> Hund."), ("Der", "junge</1> Hund."), ("", "<1>junge</1> Hund.")]
    assert [ask(person, *one).json()["suggestions"] for one in sides] == [["junge"], [" <1>"], ["Der "]]


def test_a_condition_sets_the_length_and_the_number_of_alternatives(links):
    person = Script(*links([COMPLETE | {"next_words": 1, "alternatives": 0}]))
    person.to_editor()
    assert ask(person, "").json()["suggestions"] == ["Der"]


@pytest.mark.parametrize(
    ("condition", "said"),
    [
        (POST_EDIT | {"next_words": 2}, 'need task = "complete"'),
        (COMPLETE | {"alternatives": 11}, r"conditions\[1\].alternatives"),
        (COMPLETE | {"system": "transformer"}, "takes no template"),
    ],
)
def test_a_condition_that_cannot_work_is_refused(condition, said):
    with pytest.raises(InputError, match=said):
        read_study(study_file([condition]))


def test_a_failure_or_a_breach_is_told_without_its_words_and_logged_once(person, system, caplog):
    system.fault = RuntimeError("secret-name")
    assert [ask(person, left).json() for left in ("D", "De")] == [{"failed": True}] * 2
    assert caplog.text.count("secret-name") == 1
    system.respond = lambda requests: ["Ganz anders."]
    assert ask(person, "Der").json() == {"failed": True}


def test_only_a_working_link_at_its_own_segment_is_answered(links, monkeypatch):
    people = [Script(link) for link in links([COMPLETE, POST_EDIT], participants=2)]
    completing, other = sorted(people, key=lambda one: one.to_editor()["task"])
    assert ask(other, "").status_code == 422
    assert [ask(completing, "", step=step).status_code for step in (0, completing.state["step"])] == [409, 200]
    assert ask(completing, "x" * 20_001).status_code == 422
    monkeypatch.setattr(suggestions, "TRUSTED_SECONDS", 0)
    studies.reissue(f"P0{people.index(completing) + 1}", None, "mtloop.db", None)
    assert ask(completing, "").status_code == 404


def test_past_the_limit_of_rate_events_are_still_saved(person, monkeypatch):
    monkeypatch.setattr(app, "monotonic", lambda: 1e9)
    statuses = [ask(person, "D").status_code for _ in range(app.MAX_REQUESTS_A_SECOND + 1)]
    assert (statuses.index(429), set(statuses[MAX_SUGGESTIONS_A_SECOND:])) == (MAX_SUGGESTIONS_A_SECOND, {429})
    assert person.write("Gut.")["position"] == 2


def test_a_system_that_hangs_holds_up_no_event(person, system):
    system.gate.clear()
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(ask, person, "D")
        while not system.requests:
            assert not wait([waiting], 0.01).done
        assert (person.write("Gut.")["position"], waiting.done()) == (2, False)
        system.gate.set()


def test_a_fast_typist_keeps_one_place_in_line_and_only_the_latest_request_is_served():
    served, began, gate = [], threading.Event(), threading.Event()

    def answer(request):
        served.append(text := request.template.kept[0].text)
        began.set()
        gate.wait(30)
        return Answer(Response(f"{text} weiter"), 1)

    async def play():
        queue, waiting = SuggestionQueue(RefillQueue(answer), patience=30), {}
        for person, order in [("a", 1), ("a", 2), ("b", 1), ("a", 3), ("c", 1), ("a", 5), ("a", 4)]:
            asked = SuggestionRequest(step=0, left=f"{person}{order}", order=order)
            waiting[asked.left] = asyncio.create_task(queue.answer(person, JOB, asked))
            await asyncio.sleep(0)
            began.wait(30)
        dropped = [await waiting.pop(name) for name in ("a1", "a2", "a3", "a4")]  # before the system has answered
        gate.set()
        return dropped, [(await one)["suggestions"] for one in waiting.values()]

    assert asyncio.run(play()) == ([{"superseded": True}] * 4, [[" weiter"]] * 3)
    assert served == ["a1", "a5", "b1", "c1"]


def test_a_request_that_waited_too_long_fails_and_never_reaches_the_system():
    served, gate = [], threading.Event()
    line = RefillQueue(lambda request: served.append(request.source) or Answer(Response("Ja")))
    line.submit(lambda _: gate.wait(30))

    async def play():
        asked = SuggestionRequest(step=0, left="")
        late = await SuggestionQueue(line, patience=0.01).answer("a", JOB, asked)
        gate.set()
        job = replace(JOB, request=replace(JOB.request, source="Yes"))
        return late, (await SuggestionQueue(line, patience=30).answer("b", job, asked))["suggestions"]

    assert (asyncio.run(play()), served) == (({"failed": True}, ["Ja"]), ["Yes"])
