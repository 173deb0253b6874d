import gzip

import pytest
from support.data_files import Read, advised_pairs, refusal, tmx

from mtloop.harness.data.dataset import Record


def test_tmx_variants_are_chosen_by_language_and_not_by_position():
    units = [("de", "b"), ("fr", "x"), ("EN-US", "a")], [("en", "c"), ("fr", "x")], [("en", "d")], [("de", "e")]
    read = Read("a.tmx.gz", gzip.compress(tmx(*units).encode()))
    assert read.pairs == [("a", "b")]
    assert read.skipped == {
        "in other languages": (1, "unit 2"),
        "without a translation": (1, "unit 3"),
        "without source text": (1, "unit 4"),
    }


def test_a_tmx_read_against_its_direction_is_warned_of(caplog):
    assert Read("a.tmx", tmx([("en", "a"), ("de", "b")]), "de-en").pairs == [("b", "a")]
    assert "translated the other way" in caplog.text


def test_a_tmx_of_other_languages_does_not_pass_for_sources_alone():
    assert "give --pair en-fr" in refusal("a.tmx", tmx([("en", "a")], [("en", "b"), ("fr", "c")]))
    assert Read("a.tmx", tmx([("en", "a")])).pairs == [("a", None)]


def test_two_regions_need_a_choice_and_a_repeated_language_is_a_further_reference():
    assert "zh-cn and zh-tw in unit 1" in refusal("a.tmx", tmx([("en", "a"), ("zh-CN", "b"), ("zh-TW", "c")]), "en-zh")
    assert Read("a.tmx", pair="en-zh", reference="zh_TW").pairs == [("a", "c")]
    assert "no variant of zh" in refusal("a.tmx", pair="en-zh", reference="en")
    assert Read("a.tmx", tmx([("en", "a"), ("de", "b"), ("de", "c")])).records == [Record("a", "b", None, None, ("c",))]


@pytest.mark.parametrize("tags", [("zh-Hans", "zh-Hant"), ("pt", "pt-BR"), ("de-DE-1901", "de-DE-1996")])
def test_the_advice_on_two_variants_works_when_followed(command, write, tags):
    write("a.tmx", [tmx([("en", "a"), *((tag, tag) for tag in tags)])])
    advice = command("data show a.tmx").refusal.partition("as with ")[2].strip(".\n")
    [row] = command("data show a.tmx --json", advice).rows
    assert row["reference"] == ("pt-BR" if "pt" in tags else tags[0])


@pytest.mark.parametrize("srclang", ["en-US", "*all*"])
def test_two_regions_of_one_language_are_source_and_reference(srclang, caplog):
    [pair] = advised_pairs(refusal("a.tmx", tmx([("en-US", "color"), ("en-GB", "colour")], srclang=srclang)))
    assert (pair, Read("a.tmx", pair=pair).pairs) == ("en-US-en-GB", [("color", "colour")])
    if srclang == "en-US":
        assert Read("a.tmx", pair="en-en").pairs == [("color", "colour")]
    assert not caplog.messages
    assert Read("a.tmx", pair="en-GB-en-US").pairs == [("colour", "color")]


def test_a_source_is_never_its_own_reference():
    assert Read("a.tmx", tmx([("en", "a")]), "en-en").pairs == [("a", None)]
    assert Read("a.tmx", tmx([("en", "a"), ("en", "b")]), "en-en").pairs == [("a", "b")]


@pytest.mark.parametrize(
    ("opening", "triple"),
    [
        ('<tu creationid="MT!">', ("a", None, "b")),
        ('<tu creationid="MT!" changeid="anna">', ("a", "b", None)),
        ('<tu><prop type="x-Origin">MT</prop>', ("a", None, "b")),
        ('<tu><prop type="x-Origin">MT</prop><prop type="x-ConfirmationLevel">Translated</prop>', ("a", "b", None)),
        ('<tu><prop type="x-Origin">TM</prop><prop type="x-ConfirmationLevel">Draft</prop>', ("a", None, None)),
    ],
)
def test_a_unit_that_nobody_confirmed_gives_no_reference(opening, triple):
    assert Read("a.tmx", tmx([("en", "a"), ("de", "b")]).replace("<tu>", opening)).triples == [triple]
