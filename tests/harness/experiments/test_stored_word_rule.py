"""Runs that were stored under the word rule raw-1 keep it, in all that is later done with them."""

import json
from contextlib import contextmanager, nullcontext
from pathlib import Path

import pytest
from starlette.testclient import TestClient
from support import studying
from support.logged import TEXTS, step, write_log
from support.scripted import Filler, Scripted, stored_dialogues

import mtloop
from mtloop import Template
from mtloop.harness.core.words import RAW_1
from mtloop.systems.search.blanks import BlankRule
from mtloop.systems.training.initialization import learn_vocabulary

RIGHT, WRONG = "พรุ่งนี้ฉันจะไปตลาดกับพ่อตอนเช้า", "พรุ่งนี้ฉันจะไปตลาดกับแม่ตอนเช้า"
BY_RAW_1, BY_RAW_2 = 1 + len(RIGHT), 5


@pytest.fixture
def earlier(monkeypatch):
    """Within it, runs are stored and scored as they were before raw-2."""

    @contextmanager
    def release():
        with monkeypatch.context() as patch:
            patch.setattr("mtloop.harness.experiments.plan.word_rule", lambda *_: RAW_1)
            patch.setattr("mtloop.harness.experiments.imported_logs.RAW", RAW_1)
            patch.setattr("mtloop.studies.design.creation.word_rule", lambda *_: RAW_1)
            patch.setattr("mtloop.harness.experiments.provenance.unspaced_script", lambda *_: None)
            patch.setattr("mtloop.harness.reports.comparison.unspaced_script", lambda *_: None)
            patch.setattr("mtloop.harness.store.cache._code", lambda: "earlier")
            yield

    return release


def thai_run(**settings):
    return mtloop.simulate(Scripted(WRONG, uses="source"), [RIGHT], [RIGHT], **settings)


def test_wrong_scores_are_corrected_and_costs_are_kept(earlier, caplog):
    with earlier():
        then = thai_run()
    now, new = mtloop.report(1), thai_run()
    figures = [
        (round(one.rows[0]["bleu"], 1), round(one.rows[0]["ter"]), one.rows[0]["cost"]) for one in (then, now, new)
    ]
    assert figures == [(0, 100, BY_RAW_1), (85.7, 8, BY_RAW_1), (85.7, 8, BY_RAW_2)]
    assert {key for key, signature in now.signatures.items() if signature != then.signatures[key]} == {"bleu", "ter"}
    assert {key for key, signature in now.signatures.items() if signature != new.signatures[key]} == {"cost"}
    assert "Run 1 keeps the older word rule raw-1" in caplog.text
    with pytest.raises(mtloop.InputError, match="a repeat of run 1 would use today's rule"):
        mtloop.report([2, 1])
    assert len(mtloop.report([2, thai_run().run]).rows) == 2


def test_old_and_new_runs_compare_where_the_rules_agree(earlier, caplog):
    texts = ["Das ist gut.", "Ein Haus"], ["Das ist die E-Mail.", "Ein Cafe\u0301"]
    with earlier():
        then = mtloop.simulate(Filler(), *texts)
    assert mtloop.report(1) == then
    mtloop.simulate(Filler(), *texts)
    for runs in [1, 2], [2, 1]:
        assert [row["cost"] for row in mtloop.report(runs).rows] == [then.rows[0]["cost"]] * 2
    assert "raw-1" not in caplog.text


def test_a_resumed_run_edits_and_checks_by_its_rule(earlier):
    reference = f"{RIGHT} ครับ"

    class Stopping(Scripted):
        def respond(self, requests):
            if stop and requests[0].segment == "1":
                raise KeyboardInterrupt
            return super().respond(requests)

    def run(system):
        return mtloop.simulate(system, ["a", "b"], [reference] * 2, rounds=1, resume=True)

    stop = True
    with earlier(), pytest.raises(KeyboardInterrupt):
        run(Stopping(WRONG, f"{RIGHT}ครับ"))
    stop = False
    report = run(system := Stopping(WRONG, f"{RIGHT}ครับ"))
    assert (report.run, report.rows[0]["segments"], report.rows[0]["kept"]) == (1, 2, 0)
    first, second = stored_dialogues()[0]
    assert (first.revisions, first.rounds[1].template) == (second.revisions, Template([RIGHT, None]))

    # A system that checks itself, and the built-in searches, go by the same rule.
    sent, vocabulary = system.requests[-1].template, learn_vocabulary([reference] * 20, 40)
    assert (sent.matches(f"{RIGHT}ครับ"), Template(sent).matches(f"{RIGHT}ครับ")) == (False, True)
    written = [BlankRule(vocabulary, one, 5).written([["ครับ"]]).finish() for one in (sent, Template(sent))]
    assert written == [reference, f"{RIGHT}ครับ"]


def test_logs_that_join_a_run_and_replays_of_it_keep_its_rule(earlier, command):
    def logs(person, seconds):
        process = [step((1, "Haus Hau"), (4, "*"), shown="Haus Hau"), step((1, text), shown=text)]
        return write_log(f"{person}/dba_ende.json", [{"id": 0, "process": process, "response_time": seconds}])

    text = "Haus Hau\u00adss Nummer0"  # by raw-2, "Hau" would be half a word
    with earlier():
        assert command("import imtlab", TEXTS, logs("a", 1)).status == 0
    assert command("import imtlab", TEXTS, logs("a", 1), logs("b", 2)).status == 0
    assert command("import imtlab", TEXTS, logs("a", 1), "--db new.db").status == 0
    found = [one.rounds[1] for db in ("mtloop.db", "new.db") for one in stored_dialogues(db=db)[0]]
    assert [(past.template.kept[0].open, past.matched) for past in found] == [(False, True)] * 2 + [(True, True)]
    replayed = mtloop.replay(Scripted(text), from_run=1)
    assert (replayed.provenance["words"], replayed.rows[0]["kept"]) == ("raw-1", 1)


@pytest.mark.parametrize(("old", "cost", "words"), [(True, BY_RAW_1, 1), (False, BY_RAW_2, 24)])
def test_a_study_keeps_the_rule_that_it_began_with(earlier, command, old, cost, words):
    file = studying.study_file([{"name": "post", "task": "post-edit", "system": "outputs:file=first.txt"}], segments=1)
    for name, text in ("text.en", RIGHT), ("text.de", RIGHT), ("first.txt", WRONG):
        Path(name).write_text(text, "utf-8")
    with earlier() if old else nullcontext():
        [link] = studying.create(file)
    with studying.application(None) as app, TestClient(app, "http://127.0.0.1") as client:
        person = studying.Script(link)
        person.http = client
        person.to_editor()
        person.write(RIGHT)
    [row] = map(json.loads, command("study export --by segment --format jsonl").out.splitlines())
    assert (row["cost_paper"], row["words"]) == (cost, words)


def test_a_model_of_effort_that_counts_other_words_is_warned_of(caplog):
    rates = dict.fromkeys(("segment", "source_word", "deleted_word", "typed_character", "place", "request"), 1)
    model = {"format": "mtloop-effort", "version": 1, "seconds_per": rates, "fitted_on": {"words": "raw-1"}}
    mtloop.simulate(Filler(), ["A house."], ["Ein Haus."], effort=model)
    thai_run(effort=model | {"fitted_on": {"words": "raw-2"}})
    assert "model of effort" not in caplog.text
    thai_run(effort=model)
    assert "The model of effort counts words by the rule raw-1, and run 3 by raw-2" in caplog.text
