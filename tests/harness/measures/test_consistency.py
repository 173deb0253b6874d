import pytest
from support.scripted import Filler, Scripted

import mtloop
from mtloop import Revision, Round, Span
from mtloop.harness.core.dialogue import Dialogue, Segment
from mtloop.harness.core.words import RAW
from mtloop.harness.measures.consistency import Consistency


@pytest.mark.parametrize(("response", "surviving"), [("Die Tür ist rot", 3), ("Die Tür war rot", 2), ("rot ist", 1)])
def test_consistency_counts_whole_untouched_words(response, surviving):
    kept = [Span("keep", text, text) for text in ("Die Tür", " ", " ist rot")]
    revision = Revision([kept[0], Span("delete", "en"), kept[1], Span("blank", "da"), kept[2]])
    rounds = Round(text="Die Türen da ist rot"), Round(revision=revision, text=response)
    assert list(Consistency(RAW).of(Dialogue(Segment(0, "", ""), "", rounds, Revision())))[1] == (surviving, 3)


def test_a_prefix_system_answers_for_the_text_right_of_the_blank():
    first = "a b X Y Z f g"
    systems = [Scripted(first, "a b c d e f g"), Scripted(first, "a b c d e", uses="prefix"), Filler(uses="source")]
    rows = mtloop.simulate(systems, ["source"], ["a b c d e f g"], rounds=1).rows
    assert [row["consistency"] for row in rows] == [1, 0.5, None]
