"""The rules on languages that hold for every format."""

import json

import pytest
from support.data_files import Read, advised_pairs, refusal, segs, tmx, unit, xliff

from mtloop import Pair
from mtloop.harness.data.dataset import Translation
from mtloop.harness.data.export import document


def as_xliff(targets):
    files = (xliff(unit("a", tag), "en", tag).partition(">")[2].removesuffix("</xliff>") for tag in targets)
    return f"<xliff>{''.join(files)}</xliff>"


def as_wmt(targets):
    sides = (f'<src lang="en">{segs("a")}</src><ref lang="{tag}">{segs(tag)}</ref>' for tag in targets)
    return f"<dataset>{''.join(f'<doc>{one}</doc>' for one in sides)}</dataset>"


# Each writes a file whose references are their own language tags.
FILES = {
    "a.xlf": as_xliff,
    "a.xml": as_wmt,
    "a.tmx": lambda targets: tmx(*([("en", "a"), (tag, tag)] for tag in targets)),
    "a.csv": lambda targets: "source,target,tgt_lang\n" + "".join(f"a,{tag},{tag}\n" for tag in targets),
    "a.jsonl": lambda targets: "\n".join(json.dumps({"lp": f"en-{tag}", "src": "a", "tgt": tag}) for tag in targets),
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(
    ("pair", "targets"),
    [
        ("en-sr", ["sr-Latn", "sr-Cyrl"]),
        ("en-sr", ["sr", "sr-Latn-RS"]),
        ("en-zh", ["zh_CN", "zh_TW"]),
        ("en-zh", ["zh-TW", "zh"]),
        ("en-pt", ["pt-BR", "pt-PT"]),
        ("en-ace", ["ace_Arab", "ace_Latn"]),
    ],
)
def test_two_varieties_need_a_choice_and_each_advised_pair_gives_its_own(name, pair, targets):
    choices = advised_pairs(refusal(name, FILES[name](targets), pair))
    assert [Read(name, pair=choice).pairs for choice in choices] == [[("a", tag)] for tag in targets]


@pytest.mark.parametrize("name", FILES)
def test_a_plain_tag_serves_a_variety_unless_the_file_names_that_too(name, caplog):
    assert Read(name, FILES[name](["pt"]), "en-pt-BR").pairs == [("a", "pt")]
    assert Read(name, FILES[name](["pt", "pt-BR"]), "en-pt-BR").pairs == [("a", "pt-BR")]
    assert not caplog.messages
    assert len(Read(name, pair="en-pt").pairs) == 2
    assert "segments in pt-BR, which are read together with those in pt" in caplog.text


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(("asked", "targets"), [("en-de-CH", ["de-DE"]), ("en-fr", ["zh-Hans", "zh-Hant"])])
def test_the_pair_that_is_advised_for_a_file_of_another_reads_it(name, asked, targets):
    [pair] = advised_pairs(refusal(name, FILES[name](targets), asked))
    assert Read(name, pair=pair).pairs == [("a", targets[0])]


def test_sources_of_two_regions_are_read_with_a_warning_and_of_two_scripts_refused(caplog):
    assert len(Read("a.tmx", tmx([("en-US", "a"), ("de", "b")], [("en-GB", "c"), ("de", "d")])).pairs) == 2
    assert "segments in en-GB" in caplog.text
    both = tmx([("sr-Latn", "a"), ("de", "b")], [("sr-Cyrl", "c"), ("de", "d")], srclang="*all*")
    assert advised_pairs(refusal("a.tmx", both, "sr-de")) == ["sr-Latn-de", "sr-Cyrl-de"]


@pytest.mark.parametrize("form", ["tmx", "xliff", "xliff2"])
def test_an_export_keeps_the_varieties(form):
    content = document([Translation("f", "1", "color", "colour", {})], Pair.parse("en-US-en-GB"), form)
    assert advised_pairs(refusal("a.xml", content)) == ["en-US-en-GB"]
    assert Read("a.xml", pair="en-US-en-GB").pairs == [("color", "colour")]
