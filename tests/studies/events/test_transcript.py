"""From events to text and revisions, against answers worked out by hand."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.studying import FIRST

from mtloop.harness.core.words import RAW
from mtloop.harness.measures.costs import paper_cost
from mtloop.studies.events.events import Batch
from mtloop.studies.events.transcript import replay


def log(*entries):
    events = [{"number": number, "step": 0, "ms": 0} | entry for number, entry in enumerate(entries)]
    return Batch.model_validate({"events": events}).events


def edits(*splices):
    return log(*({"kind": "edit", "at": at, "remove": remove, "text": text} for at, remove, text in splices))


@pytest.mark.parametrize(
    ("splices", "template", "cost"),
    [
        ([], [FIRST], 0),
        ([(4, 4, "junge")], ["Der junge Hund schreit."], 1 + 5),
        ([(13, 0, "e")], ["Der alte Hunde schreit."], 1),
        ([(7, 1, "")], ["Der alt Hund schreit."], 1),
        ([(0, 0, "xyz"), (0, 3, "")], [FIRST], 0),
        ([(4, 5, ""), (3, 0, " alte")], [FIRST], 0),
        ([(0, 22, "Der alte Hund bellt.")], ["Der alte Hund bellt."], 1 + 5),
        ([(4, 9, "▢")], ["Der", None, "schreit."], 2),
        ([(4, 0, "▢ ")], ["Der", None, "alte Hund schreit."], 0),
        ([(4, 4, "ju▢")], [{"text": "Der ju", "open": True}, None, "Hund schreit."], 1 + 2),
        ([(11, 11, "▢")], [{"text": "Der alte Hu", "open": True}, None], 3),
        ([(13, 9, "▢")], ["Der alte Hund", None], 2),
        ([(13, 9, "e▢")], [{"text": "Der alte Hunde", "open": True}, None], 2 + 1),
        ([(0, 22, "▢ Katze ▢ ▢")], [None, "Katze", None], 5 + 5),
    ],
)
def test_a_revision_is_the_net_change(splices, template, cost):
    revision = replay(FIRST, edits(*splices), interactive=True).revision
    assert (revision.template.to_wire(), paper_cost(revision, RAW)) == (template, cost)


def test_the_blanks_sign_is_text_unless_a_person_in_an_interactive_condition_wrote_it():
    assert not replay("a ▢", [], interactive=True).revision.template.blanks
    assert not replay("a ", edits((2, 0, "▢")), interactive=False).revision.template.blanks


texts = st.text("ab -.😀\u0301語", max_size=12)


@given(texts, st.lists(st.tuples(st.integers(0, 14), st.integers(0, 4), st.text("ab .▢😀", max_size=4)), max_size=8))
def test_a_revision_leads_from_the_response_to_what_plain_slicing_gives(first, splices):
    expected = first
    for at, remove, text in splices:
        expected = expected[:at] + text + expected[at + remove :]
    transcript = replay(first, edits(*splices), interactive=True)
    spans = transcript.revision.spans
    assert transcript.text == expected
    assert "".join(span.old for span in spans) == first
    assert "".join(span.new for span in spans) == expected.replace("▢", "")
    assert [part.text for part in transcript.revision.template.kept] == [
        part.strip() for part in expected.split("▢") if part.strip()
    ]
