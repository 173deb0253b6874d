import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mtloop.harness.core import wire
from mtloop.harness.core.languages import Pair
from mtloop.harness.core.protocol import Match, Request, Response, Round, Term, Unit
from mtloop.harness.core.revision import Revision, Span
from mtloop.harness.core.template import Kept, Template

texts = st.text(max_size=8) | st.sampled_from(["", " ", "a\nb", "\u2028\x85\x00", "😀", "null"])
maybe = st.none() | texts
numbers = st.floats(allow_nan=False)
values = st.recursive(st.none() | st.booleans() | st.integers() | numbers | texts, st.lists, max_leaves=4)
details = st.dictionaries(texts, values, max_size=2)
templates = st.builds(Template, st.lists(st.none() | st.builds(Kept, texts, st.booleans()), max_size=4))
operations = st.sampled_from(["keep", "delete", "insert", "replace", "blank"])
revisions = st.builds(Revision, st.lists(st.builds(Span, operations, maybe, texts, st.booleans()), max_size=4))
rounds = st.builds(
    Round,
    revision=st.none() | revisions,
    template=templates,
    text=maybe,
    error=maybe,
    ms=st.none() | numbers,
    matched=st.none() | st.booleans(),
    details=details,
)
requests = st.builds(
    Request,
    source=texts,
    pair=st.sampled_from([Pair("en", "de"), Pair("zh", "en")]),
    template=templates,
    draft=maybe,
    history=st.lists(rounds, max_size=3).map(tuple),
    segment=maybe,
    dialogue=maybe,
    document=maybe,
    context=st.lists(st.builds(Unit, texts, texts), max_size=2).map(tuple),
    terms=st.lists(st.builds(Term, texts, texts), max_size=2).map(tuple),
    matches=st.lists(st.builds(Match, texts, texts, st.floats(0, 1)), max_size=2).map(tuple),
    tags=st.lists(texts, max_size=2).map(tuple),
    job=maybe,
    next_words=st.none() | st.integers(1, 9),
    alternatives=st.integers(0, 9),
)


@given(requests)
@pytest.mark.slow
def test_a_request_comes_back_exactly_from_one_line(request):
    line = wire.request_to_json(request, 7)
    assert len(line.decode("ascii").splitlines()) == 1
    assert wire.request_from_json(line, Pair("fr", "ro")) == request
    assert wire.request_id_of(line) == 7


@given(st.builds(Response, texts, details) | st.builds(Response, error=texts))
def test_a_response_comes_back_exactly(response):
    assert wire.response_from_json(wire.response_to_json(response, 7), 7) == response


def test_a_request_is_spelled_as_documented():
    template = Template(["Das Haus", None, Kept("Kranken", open=True)])
    assert json.loads(wire.request_to_json(Request(source="A.", pair=Pair("en", "de"), template=template))) == {
        "source": "A.",
        "pair": "en-de",
        "template": ["Das Haus", None, {"text": "Kranken", "open": True}],
    }


@pytest.mark.parametrize("rest", ['"error": null', '"error": ""', '"unknown": [1]', '"request_id": "7"'])
def test_an_answer_may_carry_more_than_its_text(rest):
    assert wire.response_from_json(f'{{"text": "a", {rest}}}', 7) == Response("a")


@pytest.mark.parametrize(
    "line",
    [
        b"{}",
        b"[]",
        b'"a"',
        b'{"text": null}',
        b'{"text": ["a"]}',
        b'{"text": "\xff"}',
        b'{"text": "\\ud800"}',
        b'{"text": "a", "request_id": 6}',
        b'{"text": "a"} {"text": "b"}',
        b'{"text": "a", "x": ' + b"[" * 99_999,
    ],
    ids=lambda line: repr(line[:30]),
)
def test_what_is_no_answer_is_never_read_as_one(line):
    with pytest.raises(ValueError, match=r"JSON|text|request_id"):
        wire.response_from_json(line, 7)
