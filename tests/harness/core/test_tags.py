import pytest

from mtloop.harness.core.tags import are_intact
from mtloop.harness.core.words import TAGGED

SOURCE = "Click <1>Save <2>all</2></1> to keep <3/> files"


def test_a_placeholder_is_one_word():
    assert TAGGED.split("Auf<1>Größe</1>, <12/>x <a> <0>") == [
        *("Auf", "<1>", "Größe", "</1>", ",", "<12/>", "x", "<", "a", ">", "<", "0", ">")
    ]


@pytest.mark.parametrize(
    ("text", "intact"),
    [
        ("<3/> <2>a</2> <1>b</1>", True),
        ("<1><2></2></1>", False),
        ("<3/><3/><1><2></2></1>", False),
        ("<3/></1><1><2></2>", False),
        ("<3/><1><2></1></2>", False),
    ],
)
def test_tags_may_move_but_not_be_lost_doubled_or_crossed(text, intact):
    assert are_intact(text, SOURCE) is intact
