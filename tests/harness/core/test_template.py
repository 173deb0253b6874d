import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mtloop import InputError, Kept, Template


@pytest.mark.parametrize(
    ("parts", "text", "matches"),
    [
        (["Das Haus", None, "am See."], "Das Haus steht am See.", True),
        (["Das Haus", None, "am See."], "Das Haus am See.", True),
        (["Das Haus", None, "am See."], "Ja, Das Haus am See.", False),
        (["Das Haus", None, "am See."], "Das Haus am See. Ja", False),
        (["Das Haus", None], "Das  Haus steht", False),
        ([None, "Haus", None], "ein Hausboot", False),
        ([None, "Haus", None], "ein Baum-Haus", False),
        ([None, "Haus", None], "ein Hausboot, ein Haus.", True),
        ([None, "ja", None, "ja", None], "oh ja", False),
        ([None, "b", None, "a", None], "a b", False),
        ([None, Kept("Kranken", open=True)], "im Krankenhaus", True),
        ([None, Kept("Kranken", open=True)], "im Krankenhaus dort", False),
        ([None, "a"], "a b a", True),
        ([None, "写", None], "我写字", True),
    ],
)
def test_matching(parts, text, matches):
    assert Template(parts).matches(text) is matches


@settings(max_examples=500)
@given(
    st.lists(st.sampled_from([None, "a", "b", "ab", "a b"]), min_size=1), st.lists(st.sampled_from(["a", "b", "ab"]))
)
def test_matching_agrees_with_a_regular_expression(parts, words):
    pattern = "".join(f"{part} " if part else r"(\w+ )*" for part in Template(parts).to_wire())
    assert Template(parts).matches(" ".join(words)) == bool(
        re.fullmatch(pattern, "".join(f"{word} " for word in words))
    )


def test_templates_are_tidied():
    assert Template([" a ", None, "  ", None, Kept("b ", open=True)]).to_wire() == ["a", None, "b"]


def test_wire_form():
    wire = ["Das", None, {"text": "Kranken", "open": True}]
    assert Template.from_wire(wire).parts == (Kept("Das"), None, Kept("Kranken", open=True))
    assert Template.from_wire(wire).to_wire() == wire


@pytest.mark.parametrize("wire", ["text", [1], [["a"]], [{"open": True}], [{"text": "a", "open": "yes"}]])
def test_other_json_is_refused(wire):
    with pytest.raises(InputError, match="template"):
        Template.from_wire(wire)


def test_prefix():
    assert Template(["a", None, "b"]).prefix() == Template(["a", None])
    assert Template([None, "b"]).prefix() == Template()
