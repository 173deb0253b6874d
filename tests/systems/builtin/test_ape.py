"""When the post-editor leaves a draft alone. The sentences are model-written."""

import json

import pytest
from support.shared_systems import shared_system
from support.tiny import random_model

import mtloop
from mtloop import InputError, Pair, Request
from mtloop.systems.builtin.ape import adds_repetition, changed_words
from mtloop.systems.model import folder as layout
from mtloop.systems.search.rule import Hypothesis
from mtloop.systems.training.initialization import learn_vocabulary

VOCABULARY = learn_vocabulary(["a b c d e f g h"] * 10, 40)  # a token for each word


def request(source, draft):
    return Request(source=source, pair=Pair("en", "de"), draft=draft)


@pytest.fixture
def model(tmp_path):
    """A folder as a release wrote it, but for the given fields. Its training sources were all "a b"."""

    def write(name="model", **fields):
        folder = random_model(tmp_path / name, "ape", VOCABULARY)
        manifest = json.loads((folder / layout.MANIFEST).read_text())
        del manifest["max_changes"], manifest["domain_threshold"]
        (folder / layout.MANIFEST).write_text(json.dumps(manifest | fields))
        counts = [100 * (token in VOCABULARY.encode("a b")) for token in range(VOCABULARY.size)]
        (folder / layout.TOKEN_COUNTS).write_text(json.dumps(counts))
        return folder

    return write


def answer(name, draft, *found, source="a b"):
    """The text and the reason for declining, if the search finds these corrections."""
    job = mtloop.load_system(f"ape:model={name}", device="cpu").plan(request(source, draft))
    finished = [Hypothesis(-1.0, (*VOCABULARY.encode(text), VOCABULARY.end), True) for text in found]
    response = job if isinstance(job, mtloop.Response) else job.answer(finished)
    return response.text, response.details.get("declined")


@pytest.mark.parametrize(
    ("correction", "changes"),
    [
        ("Der Hund bellt laut.", 0),
        ("Der Hund bellte laut!", 2),
        ("Der alte Hund bellt laut.", 1),
        ("Hund bellt.", 2),
        ("Der Hund laut bellt.", 1),
        ("", 5),
    ],
)
def test_changed_words(correction, changes):
    assert changed_words("Der Hund bellt laut.", correction) == changes


@pytest.mark.parametrize("unit", [" sehr", "ung", " in der Datei,", ".", " 0", "的", " ไป", "\n-"])
def test_repetition_counts_only_where_the_correction_brings_it(unit):
    runaway = "Es ist" + unit * 9
    assert adds_repetition(runaway, "Es ist gut.", "It is good.")
    assert adds_repetition(runaway, "Es ist" + unit * 2, "It is good.")
    assert not adds_repetition(runaway, "Das war" + unit * 9, "It is good.")
    assert not adds_repetition(runaway, "Es ist gut.", "It is" + unit * 9)


@pytest.mark.parametrize(
    "text", ["Die, die die Schifffahrt mögen...", "1000000 oder 1.000.000.000", "Nein, nein, nein."]
)
def test_ordinary_text_is_no_repetition(text):
    assert not adds_repetition(text, "", "")


def test_a_model_without_limits_may_rewrite_any_draft_but_not_run_away(model):
    folder = model()
    assert answer(folder, "a b c", "h g f e d h g", source="h") == ("h g f e d h g", None)
    assert answer(folder, "a b c", "a b" + " c" * 8, "a b") == ("a b c", "repetition")
    longest = "a b c d e f g h a b c d e f"  # twice the source's tokens, and ten
    assert answer(folder, "a b c", longest) == ("a b c", "repetition")
    assert answer(folder, "a b c", longest[:-2]) == (longest[:-2], None)
    provenance = mtloop.load_system(f"ape:model={folder}").provenance
    assert provenance.keys() == {"models", "beam", "length_penalty", "device", "precision", "margin"}


def test_the_limit_on_changes_is_the_option_or_else_the_strictest_models(model):
    strict, free = model("strict", max_changes=2), model("free")
    assert answer(strict, "a b c d", "a h g d") == ("a h g d", None)
    assert answer(strict, "a b c d", "a h g f", "a h c d") == ("a b c d", "changes")
    assert answer(f"{strict},max_changes=3", "a b c d", "a h g f") == ("a h g f", None)
    assert answer(f"{free},model={strict}", "a b c d", "a h g f") == ("a b c d", "changes")


def test_a_source_outside_the_domain_keeps_its_draft(model):
    folder = model(domain_threshold=0.5)
    assert answer(folder, "c d", "c e", source="b a c") == ("c e", None)
    for source in ("g h c", "中文", ""):
        assert answer(folder, " c  d", "c e", source=source) == (" c  d", "domain")
    assert answer(f"{folder},domain=any", "c d", "c e", source="g h c") == ("c e", None)


@pytest.mark.parametrize("counts", [None, "[1, 2", "[1, 2]", "{}"])
def test_damaged_token_counts_are_refused(model, counts):
    file = model(domain_threshold=0.5) / layout.TOKEN_COUNTS
    file.unlink() if counts is None else file.write_text(counts)
    with pytest.raises(InputError, match="damaged or incomplete"):
        mtloop.load_system(f"ape:model={file.parent}")


@pytest.mark.slow
def test_the_shipped_model_corrects_an_encyclopedia_and_leaves_other_text_alone():
    history = request("The Romans besieged the fortress in 52 BC.", "Die Römer belagerten die Festung in 52 BC.")
    talk = request("I think we should talk about it tomorrow.", "Lass uns das doch lieber morgen bereden.")
    corrected, left = mtloop.translate(shared_system("ape"), [history, talk])
    assert corrected.text.endswith("52 v. Chr.")
    assert (left.text, left.details) == (talk.draft, {"declined": "domain"})
    assert mtloop.translate(shared_system("ape:domain=any,max_changes=99"), talk)[0].text != talk.draft
