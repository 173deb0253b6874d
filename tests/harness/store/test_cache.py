import json
import sqlite3
from contextlib import closing
from importlib.metadata import version

import pytest
from support.scripted import Filler

import mtloop
from mtloop.harness.experiments.simulate import Simulate
from mtloop.harness.measures import scores
from mtloop.harness.measures.scores import Score
from mtloop.harness.reports.metrics import BLEU, CHRF
from mtloop.harness.store import cache
from mtloop.harness.store.runs import Store

SOURCES = [f"das ist der {number}. Satz hier im Text" for number in range(12)]
REFERENCES = [f"dies ist der {number}. Satz hier im {'langen ' * (number % 3)}Buch" for number in range(12)]


def test_a_report_adds_up_stored_numbers_which_can_be_rebuilt(monkeypatch):
    made = mtloop.simulate(Filler(), SOURCES, REFERENCES)

    def empty(*tables):
        with closing(sqlite3.connect("mtloop.db")) as connection, connection:
            assert all(connection.execute(f"DELETE FROM {table}").rowcount for table in tables)

    empty("reports")
    with monkeypatch.context() as patched:
        patched.delattr(Score, "table")
        assert mtloop.report(made.run) == made
    empty("reports", "measures")
    assert mtloop.report() == made
    assert json.loads(made.to_json())["rows"] == made.rows


@pytest.fixture
def scored(monkeypatch):
    """For each score, the hypotheses that it has been given."""
    seen = {}
    for kind in (scores.BleuScore, scores.ChrfScore, scores.TerScore):

        def noting(self, batch, real=kind._of_batch):
            seen.setdefault(self.signature.partition("|")[0], set()).update(texts[0] for texts in batch)
            return real(self, batch)

        monkeypatch.setattr(kind, "_of_batch", noting)
    return seen


def test_an_upgrade_of_mtloop_or_sacrebleu_reads_no_dialogue_again(monkeypatch):
    made = mtloop.simulate(Filler(), SOURCES, REFERENCES)
    monkeypatch.setattr(cache, "_code", lambda: "a later mtloop")
    monkeypatch.setattr("sacrebleu.metrics.base.__version__", "2.99.0")
    monkeypatch.setattr(scores, "version", lambda name: "2.99.0" if name == "sacrebleu" else version(name))
    monkeypatch.setattr(Store, "_dialogues", _only_if_none_are_new(Store._dialogues))
    later = mtloop.report()
    assert later.rows == made.rows
    assert later.signatures["ter"].endswith("|version:2.99.0")


def _only_if_none_are_new(read):
    def checked(*arguments):
        found = read(*arguments)
        assert not found
        return found

    return checked


def test_a_change_in_sacrebleus_scoring_code_has_all_scored_again(monkeypatch, scored):
    mtloop.simulate(Filler(), SOURCES, REFERENCES)
    scored.clear()
    monkeypatch.setattr(cache, "_code", lambda: "with a later sacrebleu")
    monkeypatch.setattr(scores, "_scoring_code", lambda: "changed")
    mtloop.report()
    assert scored.keys() == {"BLEU", "chrF2", "TER"}


def test_only_bleu_is_of_every_round_until_the_rounds_are_exported(scored):
    report = mtloop.simulate(Filler(), SOURCES, REFERENCES)
    before = {name: set(texts) for name, texts in scored.items()}
    frames = mtloop.frames(report)
    assert before["chrF2"] == before["TER"] == set(frames.dialogues.response) < before["BLEU"] == scored["TER"]
    last = frames.rounds[~frames.rounds.closing].groupby("segment").last()
    assert list(last.ter_edits) == list(frames.dialogues.ter_edits)


def test_an_experiment_can_go_without_ter(monkeypatch):
    monkeypatch.setattr(Simulate, "scores", lambda self, comparison: (BLEU, CHRF))
    monkeypatch.delattr(scores, "operations")
    report = mtloop.simulate([Filler(), Filler()], SOURCES, REFERENCES)
    assert report.signatures.keys() == {"bleu", "chrf", "cost"}
    assert {"bleu", "chrf", "ter"} & {*report.rows[1], *report.rows[1]["p"]} == {"bleu", "chrf"}
