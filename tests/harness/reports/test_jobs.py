"""Terms, tags, recall, match bands and the learning curve, on jobs that can be worked out by hand."""

import json
from random import Random

import pytest
import sacrebleu
from support.tagged import tagged_pair

import mtloop
from mtloop import Response
from mtloop.harness.core.protocol import Term
from mtloop.harness.core.tags import are_intact, mended, placeholder_spans, placeholders, without_placeholders
from mtloop.harness.measures.jobs import TermsUsed
from mtloop.harness.reports.jobs import ALONG_JOB, BY_MATCH, JOB_METRICS
from mtloop.harness.store.runs import Store

KEYS = {ALONG_JOB, BY_MATCH, *(metric.key for metric in JOB_METRICS)}


class Saying:
    """Its lines at first, and after that only what it is told to keep."""

    def __init__(self, *lines, uses="source"):
        self.lines, self.uses = lines, uses

    def respond(self, requests):
        return [self._answer(one) for one in requests]

    def _answer(self, request):
        if request.template.kept:
            return " ".join(part.text for part in request.template.kept)
        line = self.lines[int(request.segment or 0)]
        return Response(error="no") if line is None else line


def test_a_plain_run_has_none_of_these_figures():
    report = mtloop.simulate(Saying("a"), ["<b>a</b>"], ["a"])
    assert not KEYS & report.rows[0].keys()
    assert "Terms" not in str(report)


@pytest.mark.parametrize(
    ("language", "text", "term", "found"),
    [
        ("de", "im DATENBEREICH", "Bereich", 1),
        ("de", "in den großen Häusern", "großes Haus", 1),
        ("de", "im <1>großen</1> Saal", "großen Saal", 1),
        ("de", "im Haus", "Bereich", 0),
        ("zh", "数据空间", "空间", 1),
        ("zh", "数据", "空间", 0),
    ],
)
def test_a_term_counts_as_a_substring_or_by_its_lemmas(language, text, term, found):
    assert TermsUsed(language, tagged=True).count(text, [Term("x", term)]) == (found, 1)


def test_term_success_is_of_all_terms_in_first_responses_and_counts_a_failure(write):
    write("terms.csv", ["en,de", "dog,Hund", "cat,Katze"])
    sources, references = ["dog cat", "cat", "bird", "dog"], ["Hund Katze", "Katze", "Vogel", "Hund"]
    system = Saying("Hund Mieze", "Katze", "Hund", None, uses="template")
    report = mtloop.simulate(system, sources, references, glossary="terms.csv")
    assert report.rows[0]["term_success"] == 2 / 4
    assert KEYS & report.rows[0].keys() == {"term_success"}


@pytest.mark.data
@pytest.mark.parametrize(
    ("output", "official"),
    [
        ("CommandA_MT.ende.noterm", 0.4273),
        ("CommandA_MT.ende.proper", 0.8692),
        ("o3-term-guide.ende.noterm", 0.4751),
        ("o3-term-guide.ende.proper", 0.9908),
    ],
)
def test_term_success_is_within_a_point_of_wmt25s(data, output, official):
    given = {"data": data / "terms/en-de.jsonl", "columns": {"terms": "proper"}}
    (row,) = mtloop.score(data / f"terms/{output}.jsonl.gz", **given).rows
    assert row["term_success"] == pytest.approx(official, abs=0.01)


def test_outputs_may_be_json_lines(write, command):
    rows = [{"en": "a dog", "de": "ein Hund", "proper": {"dog": "Hund"}}]
    write("data.jsonl", map(json.dumps, rows))
    write("out.jsonl", [json.dumps(rows[0] | {"de": "ein Köter"})])
    write("odd.jsonl", ['{"fr": "un chien"}'])
    given = "--data data.jsonl --column terms=proper --json"
    assert command("score --hypothesis out.jsonl", given).rows[0]["term_success"] == 0
    ranked = command("compare --outputs data=./out.jsonl --system outputs:file=data.jsonl", given).rows
    assert [row["term_success"] for row in ranked] == [1, 0]
    assert "line 1 of odd.jsonl" in command("score --hypothesis odd.jsonl", given).refusal


def test_recall_counts_a_content_word_in_the_first_two_segments_that_have_it():
    references = ["Der Hund beißt die Dame.", "Der Mann beißt den Hund, den Hund.", "Der Hund bellt."]
    system = Saying("Der Terrier beißt die Person.", "Der Hund kneift den Mann.", "Der Hund bellt.")
    (row,) = mtloop.simulate(system, ["a", "b", "c"], references, learn=True).rows
    # First: Hund, beißt*, Dame, bellt*, and not the stop word Mann. Second: beißt, Hund*.
    assert (row["recall_first"], row["recall_second"], row["recall_both"]) == (2 / 4, 1 / 2, 3 / 6)


def test_cost_by_match_band_and_along_the_job(write):
    write("memory.csv", ["en,de", f"{'a' * 100},x"])
    # The similarity of each source to the unit is the number of its letters a.
    likeness = [100, 99, 95, 94, 85, 84, 75, 74, 50, 49]
    sources = ["a" * count + "b" * (100 - count) for count in likeness]
    references = ["x" * length for length in range(1, 11)]
    report = mtloop.simulate(Saying(*[""] * 10), sources, references, memory="memory.csv")
    (row,) = report.rows
    assert [tuple(one.values()) for one in row[BY_MATCH]] == [
        *[("100%", 1, 1), ("95–99%", 2, 2.5), ("85–94%", 2, 4.5)],
        *[("75–84%", 2, 6.5), ("50–74%", 2, 8.5), ("No match", 1, 10)],
    ]
    assert [tuple(one.values()) for one in row[ALONG_JOB]] == [("1–5", 5, 3), ("6–10", 5, 8)]
    assert "by match band" in str(report)
    assert BY_MATCH not in report.to_pandas()


def test_the_share_of_intact_tags_leaves_out_sources_without_any():
    sources = ["<1>a</1>", "<1>a</1>", "<1>a</1>", "a <1/>", "a"]
    system = Saying("<1>A</1>", "</1>A<1>", "A", None, "A")
    assert mtloop.simulate(system, sources, sources, tags="keep").rows[0]["tags_intact"] == 1 / 4


@pytest.mark.parametrize("cost", ["paper", "imtlab", "ksmr", "seconds"])
def test_a_placeholder_costs_what_a_punctuation_mark_does(cost):
    def row(mark, tags):
        return mtloop.simulate(Saying("eins zwei"), [f"one {mark} two"], [f"eins {mark} zwei"], tags=tags, cost=cost)

    assert row("<1234/>", "keep").rows[0]["cost"] == row("§", "drop").rows[0]["cost"] > 0


def test_scores_are_sacrebleus_with_a_sign_for_each_placeholder():
    (row,) = mtloop.score(["a <b>b c d</b> e f <br>."], ["a <b>b c d e</b> f <br>."], tags="keep").rows
    texts = ["a α b c d β e f γ ."], [["a α b c d e β f γ ."]]
    for key, metric in {"bleu": sacrebleu.BLEU(), "chrf": sacrebleu.CHRF(), "ter": sacrebleu.TER()}.items():
        assert row[key] == pytest.approx(metric.corpus_score(*texts).score)
    assert row["tags_intact"] == 1


@pytest.mark.parametrize("editor", ["oracle", "random", "left-to-right", "typist", "human-like", "frugal", "completer"])
def test_no_editor_splits_a_placeholder(editor):
    chance = Random(3)
    firsts, references = zip(*(tagged_pair(chance, ["Haus", "Häuser", "3"]) for _ in range(25)), strict=True)
    mtloop.simulate(Saying(*firsts, uses="template"), firsts, references, editor=editor, tags="keep", db="run.db")
    with Store("run.db") as store:
        dialogues = store.dialogues(store.arms(1)[0].id).values()
    for revision in (revision for one in dialogues for revision in one.revisions if revision):
        for side in ([span.old for span in revision.spans], [span.new for span in revision.spans]):
            assert [tag for text in side for tag in placeholders(text)] == list(placeholders("".join(side)))
            assert all(text.count("<") == len(placeholder_spans(text)) for text in side)


def test_mending_makes_any_text_intact_and_keeps_its_words():
    chance = Random(4)
    for _ in range(300):
        source, other = tagged_pair(chance, ["a", "b"])
        text = " ".join(chance.choices([*placeholders(source), "<99>", "</98>", "x", "y"], k=6))
        assert are_intact(mended(text, source), source)
        assert without_placeholders(mended(text, source)).split() == without_placeholders(text).split()
        assert mended(other, source) == other


def test_runs_whose_bands_differ_each_have_their_own_count_and_the_bands_stay_in_order(command, write):
    write("memory.csv", ["en,de", "aaaaaaaaab,x"])
    write("job.csv", ["en,de", "aaaaaaaaaa,y", "cccc,yy", "cccc,yyyy"])
    write("silent.py", ["class Silent:", "    uses = 'source'", "    respond = lambda self, all: [''] * len(all)"])
    for learning in ("", "--learn"):
        command(f"simulate --system silent.py:Silent --data job.csv --memory memory.csv {learning}")

    def table(runs):
        lines = command(f"report {runs}").out.partition("by match band")[2].strip().split("\n\n")[0].splitlines()
        return lines[0].count("Count"), [line.split() for line in lines[2:]]

    assert table("1 2") == (
        2,
        [["100%", "1", "4.0"], ["85–94%", "1", "1.0", "1", "1.0"], ["No", "match", "2", "3.0", "1", "2.0"]],
    )
    command("simulate --system silent.py:Silent --data job.csv --memory memory.csv")
    assert table("1 3") == (1, [["85–94%", "1", "1.0", "1.0"], ["No", "match", "2", "3.0", "3.0"]])
