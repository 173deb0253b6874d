import json

import pytest
from support.data_files import Read, refusal

from mtloop.harness.data.dataset import Record


def test_json_lines():
    lines = [
        '\ufeff{"SRC": " a ", "tgt": "b", "mt": "c", "doc_id": 7, "meta": {"x": [1]}}',
        "",
        '{"id": 1, "translation": {"de": "null", "en": "x\u2028y"}}',
        '{"translation": {"en": "a", "fr": "b"}}',
        '{"source": 1.50, "references": ["one", "two"]}',
        '{"source": "a", "reference": null}',
    ]
    read = Read("a.jsonl", "\r\n".join(lines))
    assert read.records == [
        Record("a", "b", "c", "7"),
        Record("x\u2028y", "null"),
        Record("1.50", "one", None, None, ("two",)),
    ]
    assert read.skipped == {"in other languages": (1, "line 4"), "without a translation": (1, "line 6")}


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ('[{"source": "a"}]', "no whole JSON object"),
        ('{"source": ' + "[" * 100_000, "no whole JSON object"),
        ('{"source": ["a"]}', "not text"),
        ('{"source": "a", "ref": ["b", true]}', "not text"),
        ('{"source": "a", "source": "b"}', "could each be"),
        ('{"source": "\\ud83d"}', "half of a Unicode character"),
        ('{"text": "a"}', "known as the source"),
    ],
)
def test_a_wrong_json_line_is_named(line, said):
    message = refusal("a.jsonl", '{"source": "a"}\n' + line)
    assert said in message
    assert "line 2" in message


@pytest.mark.parametrize(
    "references",
    [
        {"refB": {"ref": "c"}, "refA": {"ref": "b", "translator": "x"}},
        {"refA": "b", "refB": "c"},
        {"agency": {"text": "b"}, "reviewer": "c"},
        [{"ref": "b"}, {"ref": "c"}],
    ],
)
def test_references_may_be_nested(references):
    rows = [{"src_text": "a", "tgt_lang": "cs_CZ", "refs": one} for one in (references, {})]
    read = Read("a.jsonl", "\n".join(map(json.dumps, rows)), "en-cs")
    assert read.records == [Record("a", "b", None, None, ("c",))]
    assert read.skipped == {"without a translation": (1, "line 2")}


@pytest.mark.parametrize(("name", "indent", "count"), [("a.json", None, 150), ("a.txt", 2, 3), ("a.json", 0, 1)])
def test_a_json_array_of_any_length_is_read(name, indent, count):
    pairs = [(f"{number} ], {{" + "ä" * 5000, "b") for number in range(count)]
    rows = [{"translation": {"en": source, "de": target}} for source, target in pairs]
    assert Read(name, "\ufeff" + json.dumps(rows, indent=indent) + "\n").pairs == pairs


@pytest.mark.parametrize("end", ["", ",", ", 3]", ', {"source": "b"', '{"source": "b"}]', '][{"source": "b"}]'])
def test_a_broken_array_is_refused_with_its_row(end):
    assert "row 2 of the array" in refusal("a.json", '[{"source": "a"}' + end)
