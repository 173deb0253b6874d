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
