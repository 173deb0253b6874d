"""The warning that shipped weights have seen a set."""

import pytest
from sacrebleu.dataset import DATASETS

from mtloop.harness.core.languages import Pair
from mtloop.harness.data.dataset import Account, Dataset, Record
from mtloop.harness.data.lines import read_lines
from mtloop.harness.data.named_sets import CHECKSUMS, SEEN, seen_in_training

# Words from each set, mostly from its first line.
MARKS = [
    ("wmt08", "en-de de-en en-fr fr-en", "Food: Where European inflation"),
    ("wmt09", "en-de de-en en-fr fr-en", "Prague Stock Market falls"),
    ("wmt10", "en-de de-en en-fr fr-en", "the fourth American president"),
    ("wmt11", "en-de de-en en-fr fr-en", "a novice in Prague politics"),
    ("wmt12", "en-de de-en en-fr fr-en", "Amendment Freeing Tymoshenko"),
    ("wmt13", "en-de de-en en-fr fr-en", "A Republican strategy to counter"),
    ("wmt14/full", "en-de de-en", "Gutach: Increased safety"),
    ("wmt14/full", "en-fr fr-en", "Spectacular Wingsuit Jump"),
    ("wmt15", "en-de de-en", "prime ministers meet in Tokyo"),
    ("wmt15", "en-fr fr-en", "UKIP numbties"),
    ("wmt16", "en-de de-en", "Obama receives Netanyahu"),
    ("wmt17", "en-de de-en", "the hero of Aleppo"),
    ("wmt18", "en-de de-en", "Munich 1856"),
    ("wmt19", "en-de", "Welsh AMs worried"),
    ("wmt19", "de-en", "The Beauty of Munich 2018"),
    ("wmt20", "en-de", "Michael Jackson wore tape"),
    ("wmt20", "de-en", "Fire extinguished in French chemical"),
    ("wmt21", "de-en", "Biker reacts lightning fast"),
    ("wmt21", "en-de", "Couple MACED"),
    ("wmt22", "en-de", "chat service window is open"),
    ("wmt22", "de-en", "The goods cost less than 20"),
    ("wmt23", "en-de", "Police arrest 15 after"),
]


def warning(name, pair, *models):
    return seen_in_training(name, Pair.parse(pair), {"models": [{"model": model} for model in models]})


@pytest.mark.data
@pytest.mark.parametrize("language", ["de", "fr"])
def test_the_warnings_agree_with_the_training_text(data, language):
    text = "\n".join(read_lines(data / "news" / f"en-{language}" / "train.en.gz"))
    cases = [(name, pair, words) for name, pairs, words in MARKS for pair in pairs.split() if language in pair]
    warned = {(name, pair) for name, pair, _ in cases if warning(name, pair, f"shipped bitiimt-en-{language}")}
    assert warned >= {(name, pair) for name, pair, words in cases if words in text} != set()
    assert not {name for name, _ in warned} & {"wmt13", "wmt14"}


@pytest.mark.data
@pytest.mark.parametrize("name", [name for name, pair in CHECKSUMS if pair == "en-de"])
def test_the_post_editor_saw_the_training_sources_of_both_versions(data, name):
    trained = {line.lower() for line in read_lines(data / "ape/wiki21-en-de/train.src.gz")}
    [path] = (data / f"ape/wiki{20 if 'wmt20' in name else 21}-en-de").glob(f"{name.rpartition('/')[2]}.src*")
    shared = any(line.lower() in trained for line in read_lines(path))
    assert bool(warning(name, "en-de", "shipped ape-en-de")) == shared


def test_all_shipped_weights_have_rows_that_name_real_sets(root):
    assert {row[0] for row in SEEN} == {path.parent.name for path in root.glob("src/*/systems/weights/*/model.json")}
    real = {(name.lower(), pair) for name, known in DATASETS.items() for pair in known.langpairs} | set(CHECKSUMS)
    for weights, sets, _, unseen in SEEN:
        assert any(sets.fullmatch(name) for name, _ in real)
        assert (unseen, weights[-5:]) in real
        assert not warning(unseen, weights[-5:], f"shipped {weights}")


def test_a_set_that_weights_were_tuned_on_is_warned_of():
    for pair in ("en-de", "en-fr"):
        assert "tuned on wmt13" in warning("wmt13", pair, f"shipped infill-{pair}")
        assert not warning("wmt14", pair, f"shipped infill-{pair}")


@pytest.mark.slow
def test_a_run_warns(command, monkeypatch):
    dataset = Dataset("wmt16", Account("made up"), iter([Record("Good day.", "Guten Tag.")]))
    monkeypatch.setattr("mtloop.harness.data.testset.open_named", lambda *_: dataset)
    assert "may score too well" in command("simulate --system bitiimt --rounds 0 --data wmt16").err


def test_only_shipped_weights_are_warned_of():
    assert warning("WMT16", "en-de", "/my/model", "shipped bitiimt-en-de") == (
        "The shipped bitiimt-en-de weights were trained on WMT test sets, which may include WMT16, "
        "so they may score too well: report on wmt14/full."
    )
    assert warning("wmt16", "en-de", "google-t5/t5-small") is None
    assert warning("wmt16.tsv", "en-de", "shipped bitiimt-en-de") is None
    for provenance in ({}, {"models": None}, {"models": 3}, {"models": ["mine"]}, {"models": [{"model": []}]}):
        assert seen_in_training("wmt16", Pair("en", "de"), provenance) is None
