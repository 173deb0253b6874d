"""Glossaries, memories and learning in a study, through the routes."""

import json
import os
import signal
from contextlib import contextmanager
from pathlib import Path

import pytest
from starlette.testclient import TestClient
from support.scripted import stored_dialogues
from support.studying import INTERACTIVE, POST_EDIT, SCRATCH, Script, create, study_file

import mtloop
from mtloop.api import studies
from mtloop.harness.core.aids import offer_of
from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.harness.core.protocol import Term
from mtloop.harness.core.words import RAW
from mtloop.harness.experiments.provenance import provenance_of
from mtloop.harness.store.runs import Store
from mtloop.studies.analysis.exports import by_event
from mtloop.studies.design.condition_aids import aids_by_condition
from mtloop.studies.design.study_file import read_study
from mtloop.studies.server.app import make_app
from mtloop.studies.server.refill_queue import queues_for
from mtloop.studies.server.service import StudyService
from mtloop.studies.study import Study

AIDS = {"glossary": "terms.csv", "memory": "memory.tsv"}

LEARNER = '''
import json, os
from collections import defaultdict

class Learner:
    """Answers with all that it has learned under the job's name."""

    def __init__(self):
        self.known = defaultdict(list)

    def learn(self, request, accepted):
        if accepted == "Gift":
            raise ValueError("poison")
        self.known[request.job].append(accepted)

    def respond(self, requests):
        open("pid", "w").write(str(os.getpid()))
        return [json.dumps([self.known[one.job], [match.target for match in one.matches]]) for one in requests]
'''


@pytest.fixture(autouse=True)
def files():
    Path("terms.csv").write_text("en,de\ndog,Köter\ncat,Katze\nbark,kläffen\n", "utf-8")
    units = ["The young dog number 1 barks.\tEins", "The young cat number 1 naps.\tKatze", "The young dog.\tKurz"]
    Path("memory.tsv").write_text("\n".join(units))


def test_aids_are_shown_passed_on_and_counted_and_need_their_files_only_at_first(links, system):
    [link] = links([INTERACTIVE | AIDS, POST_EDIT], segments=4)
    Path("terms.csv").unlink()
    Path("memory.tsv").unlink()
    person, inserting = Script(link), iter([[("term", 1), ("term", 1), ("match", 0)], [("term", 0)]])
    person.to_editor()
    while person.state["kind"] == "segment":
        if (aids := person.state["aids"]) is None:
            assert person.state["task"] == "post-edit"
        else:
            assert [term["target"] for term in aids["terms"]] == ["Köter", "kläffen"]
            assert [match["target"] for match in aids["matches"]] == ["Eins", "Katze"]
            assert aids["matches"][0]["percent"] == (100 if " 1 " in person.state["source"] else 96)  # 28 of 29
            person.log("start")
            for kind, entry in next(inserting):
                person.log(kind, entry=entry)
            person.log("edit", at=0, remove=1, text="▢")
            person.post("refill", request=person.log("refill")).raise_for_status()
        person.write("Der Köter.")
    assert {(one.terms[0], len(one.matches), one.job) for one in system.requests} == {(Term("dog", "Köter"), 3, None)}
    report = mtloop.report()
    keys = ("terms_shown", "terms_inserted", "matches_shown", "matches_inserted", "term_success_accepted")
    assert [[row[key] for key in keys] for row in report.rows] == [[2, 1, 2, 0.5, 0.5], [None] * 5]
    assert "Aids, per segment" in str(report)
    assert [len(offer_of(dialogues[0]).terms) for dialogues in stored_dialogues()] == [2, 0]
    with Store("mtloop.db") as store:
        assert [one["entry"] for one in by_event(store, Study.open(store)) if one["kind"] == "term"] == [1, 1, 0]


def test_each_person_has_their_own_additions_to_the_memory(links):
    people = [Script(link) for link in links([SCRATCH | {"learn": True}], segments=3, participants=2)]
    for person, text in zip(people, ("Meins", "Deins"), strict=True):
        assert person.to_editor()["aids"] == {"terms": [], "matches": []}
        assert [match["target"] for match in person.write(text)["aids"]["matches"]] == [text]


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"glossary": "none.csv"}, r"conditions\[1\]: Cannot use the glossary, as there is no file"),
        (
            {"memory": "empty.tsv"},
            r"conditions\[1\]: Cannot use the memory, as empty.tsv is empty: .* leave out the key memory",
        ),
        ({"glossary": "excel.csv"}, r"excel.csv is not utf-8 text: save it as UTF-8\.$"),
        ({"memory": "excel.csv"}, r"excel.csv is not utf-8 text: save it as UTF-8\.$"),
        ({"show_aids": False}, r"conditions\[1\]: show_aids = false needs"),
        ({"learn": "yes"}, r"conditions\[1\].learn"),
    ],
)
def test_aids_that_cannot_be_used_are_refused_by_their_key(keys, said):
    Path("empty.tsv").write_text("")
    Path("excel.csv").write_text("en;de\ndog;Köter\n", "cp1252")
    with pytest.raises(InputError, match=said):
        create(study_file([POST_EDIT | keys]))
    assert not Path("mtloop.db").exists()


def test_a_memory_with_the_references_gets_a_warning(caplog):
    Path("memory.tsv").write_text("The young dog number 2 barks.\tDer junge Hund bellt laut.\n")
    create(study_file([SCRATCH | {"memory": "memory.tsv"}]))
    assert "memory.tsv holds the test's own reference for 1 of 2 segments" in caplog.text


@pytest.mark.parametrize(
    ("keys", "warned"),
    [
        ({"glossary": "turned.tsv"}, ["No source holds a term"]),
        ({"system": "lcd:terms=true,adapt=true"}, ["terms=true does nothing", "adapt=true does nothing"]),
        ({"system": "lcd:terms=true,adapt=true", "learn": True}, ["terms=true does nothing"]),
        ({"system": "lcd:terms=true,adapt=true"} | AIDS, []),
        ({"system": "lcd:terms=false"}, []),
    ],
)
def test_aids_that_would_change_nothing_get_a_warning(keys, warned, caplog):
    Path("turned.tsv").write_text("Köter\tdog\n", "utf-8")
    design, segments = read_study(file := study_file([POST_EDIT | keys]))
    aids_by_condition(design, file, segments, provenance_of(segments, Pair("en", "de"), RAW))
    assert len(caplog.messages) == len(warned)
    assert all(words in said for words, said in zip(warned, caplog.messages, strict=True))


@contextmanager
def served(*people):
    """With the system in a process of its own, as `study serve` has it."""
    with Store("mtloop.db") as store:
        service = StudyService(store, all_studies := [Study.open(store)])
        with (
            queues_for(store, all_studies, "cpu", service.lessons) as queues,
            TestClient(make_app(service, queues)) as client,
        ):
            for person in people:
                person.http = client
            yield client


def learned(person):
    return json.loads(person.state["first"])[0]


@pytest.mark.slow
def test_suggestions_come_from_what_the_system_has_learned_of_this_person_also_after_a_restart():
    Path("learner.py").write_text(LEARNER)
    condition = {"name": "learning", "task": "complete", "system": "learner.py:Learner", "learn": True}
    one, other = people = [
        Script(link) for link in create(study_file([condition | {"next_words": 50}], participants=2))
    ]

    def suggested(person):
        answer = person.http.post(f"{person.link}/suggest", json={"step": person.state["step"], "left": ""})
        return json.loads(answer.json()["suggestions"][0])[0]

    with served(*people):
        for person in people:
            person.to_editor()
        assert (suggested(one), one.write("a")["first"], suggested(one), suggested(other)) == ([], "", ["a"], [])
    with served(one):
        assert suggested(one) == ["a"]


@pytest.mark.slow
def test_a_system_learns_from_each_person_apart_through_corrections_restarts_and_an_erasure():
    Path("learner.py").write_text(LEARNER)
    condition = {"name": "learning", "task": "post-edit", "system": "learner.py:Learner", "learn": True}
    practice = [("practice", {"source": "Practice."})]
    file = study_file([condition | {"show_aids": False}], 8, show="document", participants=2, tables=practice)
    one, other = people = [Script(link) for link in create(file)]
    with served(*people):
        for person, text in ((one, "a"), (other, "x")):
            person.to_editor()
            assert json.loads(person.write("Übung")["first"]) == [[], []]
            assert (json.loads(person.write(text)["first"]), person.state["aids"]) == ([[text], [text]], None)
        first = one.state["first"]
        one.log("start")
        one.finish("leave", text=first, to=one.state["step"] - 1)
        one.log("start")
        one.log("edit", at=0, remove=1, text="A")
        assert one.finish("accept", text="A")["first"] == first
        assert json.loads(one.write("b")["first"]) == [["a", "A", "b"], ["b", "A"]]
        os.kill(pid := int(Path("pid").read_text()), signal.SIGKILL)
        os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
        one.write("c")
        assert learned(one) == ["a", "A", "b", "c"]
    with served(*people) as client:
        assert one.state["first"] == one.look()["first"]
        other.write("y")
        assert learned(other) == ["x", "y"]
        studies.withdraw("P02", None, "mtloop.db")
        successor = Script(studies.add(1, None, "mtloop.db", None)["rows"][0]["link"])
        successor.http = client
        successor.to_editor()
        assert json.loads(successor.write("Übung")["first"]) == [[], []]
        assert one.write("Gift")["first_failed"]
        one.write("e")
        assert learned(one) == ["a", "A", "b", "c", "e"]
        while one.state["kind"] == "segment":
            one.write("f")
    [row] = mtloop.report().rows
    assert (row["segments"], row["failed"], row["first_wait_ms"] > 0) == (8, 1, True)
    assert stored_dialogues()[0][1].rounds[0].text == first
