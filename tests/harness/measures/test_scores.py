import json
from pathlib import Path

import pytest
import sacrebleu
from hypothesis import given, settings
from hypothesis import strategies as st
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a
from sacrebleu.tokenizers.tokenizer_ter import TercomTokenizer
from support.scripted import Filler, Scripted

import mtloop
from mtloop.harness.data.lines import read_lines
from mtloop.harness.measures import scores
from mtloop.harness.measures.ter_search import operations

both_libraries = pytest.mark.parametrize("ter", ["sacrebleu", "pyter3"])


def scored(hypothesis, reference, **settings):
    return mtloop.score([hypothesis], [reference], **settings).rows[0]


sentences = st.lists(st.sampled_from(["das", "Das", "Haus", "am", "See.", "3,5", "&"]), max_size=8).map(" ".join)


@settings(max_examples=25)
@given(st.lists(st.tuples(sentences, sentences), min_size=1, max_size=4))
def test_scores_are_sacrebleus(pairs):
    ours, theirs = map(list, zip(*pairs, strict=True))
    (row,) = mtloop.score(ours, theirs).rows
    assert row["bleu"] == pytest.approx(sacrebleu.corpus_bleu(ours, [theirs]).score)
    assert row["chrf"] == pytest.approx(sacrebleu.corpus_chrf(ours, [theirs]).score)
    assert row["ter"] == pytest.approx(sacrebleu.corpus_ter(ours, [theirs], case_sensitive=True).score)


@both_libraries
@pytest.mark.parametrize(("hypothesis", "reference", "expected"), [("", "a b", 100), ("a b", "", 100), ("", "", 0)])
def test_empty_texts(hypothesis, reference, expected, ter):
    row = scored(hypothesis, reference, ter=ter)
    assert (row["bleu"], row["chrf"], row["ter"]) == (0, 0, expected)


@both_libraries
def test_ter_is_not_capped(ter):
    assert scored("a b c d e f", "x", ter=ter)["ter"] == 600


@both_libraries
@pytest.mark.parametrize(("ignore_case", "expected", "signed"), [(False, 100, "case:mixed"), (True, 0, "case:lc")])
def test_case_counts_unless_ignored(ignore_case, expected, signed, ter):
    report = mtloop.score(["das haus"], ["Das Haus"], ignore_case=ignore_case, ter=ter)
    assert report.rows[0]["ter"] == expected
    assert signed in report.signatures["ter"]
    assert ("pyter3" in report.signatures["ter"]) == (ter == "pyter3")


@both_libraries
def test_a_moved_block_is_one_shift(ter):
    assert scored("d e f g h a b c", "a b c d e f g h", ter=ter)["ter"] == 12.5


@both_libraries
@pytest.mark.parametrize("pair", ["en-zh", "en-de"])
def test_chinese_without_spaces(pair, ter):
    row = scored("我们今天去学校看老师了", "我们明天去学校看老师了", pair=pair, ter=ter)
    assert (row["ter_edits"], row["ter_words"]) == (1, 11)
    assert row["bleu"] > 50


def test_one_segment_has_no_interval():
    assert scored("a b c d", "a b c d e")["intervals"] == {}


@pytest.mark.slow
@pytest.mark.data
@pytest.mark.parametrize(
    ("name", "ter", "bleu"),
    [
        ("wiki21-en-de/dev", 19.14, 68.72),
        ("wiki20-en-de/dev", 31.37, 50.37),
        ("wiki21-en-zh/dev", 28.12, 62.42),
        ("it-smt-en-de/dev", 24.98, 62.58),
        ("it-nmt-en-de/test", 16.86, 74.58),
    ],
)
def test_drafts_of_the_post_editing_tasks(data, name, ter, bleu):
    (row,) = mtloop.score(data / f"ape/{name}.mt", data / f"ape/{name}.pe", tokenized=True).rows
    assert (round(row["ter"], 2), round(row["bleu"], 2)) == (ter, bleu)


@pytest.mark.data
@pytest.mark.parametrize(("ignore_case", "edits"), [(False, 632), (True, 624)])
def test_totals_are_tercoms(data, ignore_case, edits):
    (row,) = mtloop.score(
        data / "tercom/data.mt", data / "tercom/data.pe", tokenized=True, ignore_case=ignore_case
    ).rows
    assert (row["ter_edits"], row["ter_words"]) == (edits, 2525)


@pytest.mark.data
def test_each_sentences_kinds_of_edit_are_tercoms(data):
    folder = data / "tercom"
    table = [line.split("|") for line in read_lines(folder / "Test_TER_output_caseSens.sum") if line.startswith("id_")]
    for cells, draft, edited in zip(table, read_lines(folder / "data.mt"), read_lines(folder / "data.pe"), strict=True):
        # tercom names what is wrong with the draft. We name what the editor must do about it.
        surplus, missing, substitutions, shifts = map(int, cells[1:5])
        assert operations(draft.split(), edited.split()) == (missing, surplus, substitutions, shifts)


LINES = [f"Satz {number}" for number in range(12)]


def test_scoring_leaves_no_text_in_sacrebleus_caches():
    mtloop.simulate(Filler(), LINES, LINES)
    assert [kind.__call__.cache_info().currsize for kind in (Tokenizer13a, TercomTokenizer)] == [0, 0]


@pytest.mark.parametrize("long", ["Wort " * 2001, "字" * 2001, "ที่" * 2001])
def test_a_long_reference_is_refused_at_once(long):
    with pytest.raises(mtloop.InputError, match="Line 2 of the reference is over 2,000 words"):
        mtloop.score(["a", "b"], ["a", long])
    with pytest.raises(mtloop.InputError, match="Line 2 of the reference is over 2,000 words"):
        mtloop.simulate(Filler(), ["a", "b"], ["a", long])
    Path("rows.jsonl").write_text(json.dumps({"source": "a", "reference": long}))
    with pytest.raises(mtloop.InputError, match=r"1 of rows\.jsonl is over 2,000 words"):
        mtloop.simulate(Filler(), data="rows.jsonl")
    assert not Path("mtloop.db").exists()


@pytest.mark.parametrize("long", ["Wort " * 151, "字" * 151, "ที่" * 151])
def test_pyter3_refuses_a_long_text_at_once(long):
    refusal = "Segment 1 has a text of over 150 words, too many for pyter3: give --ter sacrebleu"
    with pytest.raises(mtloop.InputError, match=refusal):
        mtloop.score([long], [long[:3]], ter="pyter3")
    with pytest.raises(mtloop.InputError, match=refusal):
        mtloop.simulate(Filler(), ["a"], [long], ter="pyter3")
    assert not Path("mtloop.db").exists()
    assert mtloop.simulate(Scripted(long), ["a"], [long]).rows[0]["ter"] == 0
    with pytest.raises(mtloop.InputError, match=refusal):
        mtloop.report(ter="pyter3")


def test_a_run_made_with_pyter3_has_a_report_whatever_the_responses(caplog, monkeypatch):
    def run():
        return mtloop.simulate(Scripted("a " * 151, uses="source"), ["a"], ["b"], ter="pyter3")

    for report in run(), mtloop.report():
        assert (report.rows[0]["ter"], report.settings["ter"]) == (15100, "sacrebleu")
        assert "pyter3" not in report.signatures["ter"]
    assert "too many for pyter3, so sacrebleu's TER is shown" in caplog.text
    with monkeypatch.context() as patch:  # as before there was a limit
        patch.setattr(scores, "MAX_PYTER_WORDS", 1000)
        run()
    assert "pyter3" in mtloop.report().signatures["ter"]


@pytest.mark.data
def test_the_longest_paragraphs_of_wmt24_are_scored(data):
    texts = (read_lines(data / "paragraphs" / name, "utf-8") for name in ("GPT-4.de.gz", "en-de.refA.txt.gz"))
    hypothesis, reference = max(zip(*texts, strict=True), key=lambda pair: len(pair[1]))
    assert len(reference.split()) > scores.MAX_PYTER_WORDS
    assert 0 < scored(hypothesis, reference)["ter"] < 100
