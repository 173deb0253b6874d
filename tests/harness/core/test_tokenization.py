import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.scripted import Filler, Scripted, stored_dialogues

import mtloop
from mtloop.harness.core import tokenization
from mtloop.harness.data.lines import read_lines


class RawCopier:
    uses, needs_raw_text = "draft", True

    def __init__(self, old="", new=""):
        self.old, self.new = old, new

    def respond(self, requests):
        return [request.draft.replace(self.old, self.new) for request in requests]


@given(
    st.text(st.characters(exclude_categories=["Cs"]) | st.sampled_from(" .,'\"@-&<")),
    st.sampled_from(["en", "de", "fr", "zh"]),
)
def test_only_spaces_change(text, language):
    for convert in (tokenization.tokenize, tokenization.detokenize):
        assert "".join(convert(text, language).split()) == "".join(text.split())


def test_a_system_that_needs_raw_text_gets_it_and_is_scored_tokenized():
    system = Scripted("Ja, das geht (oft).", uses="source")
    system.needs_raw_text = True
    (row,) = mtloop.simulate(system, ["Yes , it 's fine ."], ["Ja , das geht ( oft ) ."], tokenized=True).rows
    assert (system.requests[0].source, row["ter"]) == ("Yes, it's fine.", 0)


def test_an_edit_leaves_the_rest_of_the_draft_tokenized_as_it_came():
    draft = "Das z.B . ist 3 , 5 mal gut/schlecht ."
    mtloop.replay(RawCopier("Das", "Dies"), ["source"], ["x"], draft=[draft], tokenized=True)
    assert stored_dialogues()[0][0].rounds[0].text == draft.replace("Das", "Dies")


@pytest.mark.data
@pytest.mark.slow
def test_real_drafts_handed_back_score_exactly_as_the_draft_row(data):
    source, draft, edited = (data / f"ape/wiki21-en-de/dev.{side}" for side in ("src", "mt", "pe"))
    copied, untouched = mtloop.replay(RawCopier(), source, edited, draft=draft, tokenized=True, batch=100).rows
    assert (copied["modified"], copied["ter"], copied["bleu"]) == (0, untouched["ter"], untouched["bleu"])
    assert (round(untouched["ter"], 2), round(untouched["bleu"], 2)) == (19.14, 68.72)


@pytest.mark.data
@pytest.mark.parametrize("keep", ["typed", "unchanged"])
@pytest.mark.slow
def test_real_templates_survive_the_trip_through_raw_text(data, keep):
    source, draft, edited = (list(read_lines(data / f"ape/it-smt-en-de/dev.{side}")) for side in ("src", "mt", "pe"))
    system = Filler()
    system.needs_raw_text = True
    row, _ = mtloop.replay(system, source, edited, draft=draft, tokenized=True, keep=keep, limit=200, batch=100).rows
    assert (row["kept"], row["failed"]) == (1, 0)


@pytest.mark.parametrize(
    ("text", "tokenized", "warned"), [("Gut .", False, True), ("Gut .", True, False), ("Gut.", False, False)]
)
def test_tokenized_text_without_the_flag_gets_a_warning(caplog, text, tokenized, warned):
    mtloop.replay("draft", [text], [text], draft=[text], tokenized=tokenized)
    assert ("--tokenized" in caplog.text) is warned
