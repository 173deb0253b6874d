import gzip

from support.data_files import Read, refusal, tmx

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
