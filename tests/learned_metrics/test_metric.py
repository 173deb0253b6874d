"""Scores are cached by text."""

from pathlib import Path

import pytest
from support.scripted import Scripted
from support.studying import POST_EDIT, MadeUp, Script, ServerThread, create, study_file, with_made_up_kind

import mtloop
from mtloop.harness.plugins import names
from mtloop.learned_metrics.metric import LearnedMetric


class Letters(LearnedMetric):
    name, needs_sources, needs_references = "letters", False, True

    def __init__(self, signature="letters|1", fails_after=None):
        self.score_signature, self.computed, self.fails_after = signature, [], fails_after

    def compute(self, batch):
        if len(self.computed) == self.fails_after:
            raise KeyboardInterrupt
        self.computed += batch
        return [len(hypothesis) + len(reference) / 100 for _, hypothesis, reference in batch]

    def too_long(self, texts):
        return [text for text in texts if len(text) > 50]


def test_a_text_is_scored_once_whatever_the_system_run_or_database():
    systems = [Scripted(text, uses="source", name=name) for name, text in (("a", "xx"), ("b", "xx"), ("c", "xxxx"))]
    first, again, other = Letters(), Letters(), Letters("letters|2")
    for number, metric in enumerate((first, again, other)):
        report = mtloop.simulate(systems, ["one", "two"], ["eins", "eins"], metrics=metric, db=f"{number}.db")
        assert [row["score_letters"] for row in report.rows] == pytest.approx([2.04, 2.04, 4.04])
        assert mtloop.report(1, db=f"{number}.db").signatures["score_letters"] == metric.score_signature
    assert [len(metric.computed) for metric in (first, again, other)] == [2, 0, 2]
    assert b"eins" not in Path("cache/scores.db").read_bytes()


def test_each_text_that_a_metric_reads_is_part_of_the_key():
    metric = Letters()
    metric.needs_sources = True
    metric.score(["a", "b", "a", "a", "a x"], ["x", "x", "y", "x", ""], ["r", "r", "r", "s", "r"])
    assert len(metric.computed) == 5


def test_an_interruption_keeps_what_was_scored():
    texts = [str(number) for number in range(300)]
    with pytest.raises(KeyboardInterrupt):
        Letters(fails_after=256).score(texts, texts, texts)
    assert (metric := Letters()).score(texts, texts, texts) == [len(text) + len(text) / 100 for text in texts]
    assert len(metric.computed) == 300 - 256


@pytest.mark.parametrize("spoiled", ["cache", "cache/scores.db"])
def test_scoring_goes_on_without_a_cache_that_cannot_be_used(spoiled, caplog):
    Path(spoiled).parent.mkdir(exist_ok=True)
    Path(spoiled).write_text("neither a folder nor a database" * 9)
    assert Letters().score(["a"], ["xx"], [""]) == [2]
    assert caplog.text.count("Scores are not cached") == 1


def test_a_text_that_is_cut_is_named_also_when_its_score_is_cached(caplog):
    for _ in range(2):
        Letters().score(["a"], ["long " * 20], ["r"])
    assert caplog.text.count("only the start") == 2


def test_files_without_sources_are_refused_by_a_metric_that_reads_them():
    (metric := Letters()).needs_sources = True
    with pytest.raises(mtloop.InputError, match="reads the sources"):
        mtloop.score(["Haus"], ["Haus"], metrics=metric)


def test_a_study_without_references_is_refused_and_not_scored_against_nothing(monkeypatch):
    monkeypatch.setattr(names, "entry_points", with_made_up_kind)
    file = study_file([POST_EDIT], segments=1)
    file.write_text(file.read_text().replace('reference = "text.de"', ""))
    [link] = create(file)
    with ServerThread() as server, server.showing(MadeUp()) as address:
        (person := Script(address + link)).to_editor()
        person.write("Eins.")
    with pytest.raises(mtloop.InputError, match="needs references"):
        mtloop.report(1, metrics=Letters())
