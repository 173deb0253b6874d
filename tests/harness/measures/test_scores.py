import pytest
import sacrebleu
from hypothesis import given, settings
from hypothesis import strategies as st
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a
from sacrebleu.tokenizers.tokenizer_ter import TercomTokenizer
from support.scripted import Filler

import mtloop
from mtloop.harness.data.lines import read_lines
from mtloop.harness.measures.post_editing import operations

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
