"""How a response goes into the field; and the blanks that a system leaves, where they are shown and what they cost."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mtloop import Template
from mtloop.harness.core.alignment import post_edit, revise_towards
from mtloop.harness.core.words import RAW
from mtloop.harness.measures.costs import COSTS
from mtloop.studies.events.events import Batch
from mtloop.studies.events.text_field import HOLE, splices_for, text_of, word_rests
from mtloop.studies.events.transcript import replay

RESPONSE = "Der Hund laut."


class Work:
    """A log that grows as the page's does, from a text that the person has typed."""

    def __init__(self, text="Der ▢ Hund ▢."):
        self.entries = [{"kind": "edit", "at": 0, "remove": 0, "text": text}]

    @property
    def now(self):
        events = [{"number": number, "step": 0, "ms": 0} | entry for number, entry in enumerate(self.entries)]
        return replay("", Batch.model_validate({"events": events}).events, interactive=True)

    def edit(self, at, remove, text):
        self.entries.append({"kind": "edit", "at": at, "remove": remove, "text": text})
        return self

    def refill(self, response=RESPONSE, holes=(3, 8)):
        self.entries.append({"kind": "refill"})
        request, now = len(self.entries) - 1, self.now
        if response is None:
            self.entries.append({"kind": "failure", "request": request})
            return self
        details = {"holes": list(holes) if isinstance(holes, tuple) else holes}
        splices = splices_for(
            text_of(now.cells), now.turns[-1].revision.template, response, details, word_rests(now.cells)
        )
        if splices is None:
            self.entries.append({"kind": "failure", "request": request})
            return self
        self.entries.append(
            {"kind": "fill", "request": request, "splices": [one.model_dump() for one in splices[::-1]]}
        )
        return self


def costs(revision):
    return {name: cost.count(revision, RAW) for name, cost in COSTS.items()}


def old_text(revision):
    return "".join(span.old for span in revision.spans)


@pytest.mark.parametrize(
    ("sent", "response", "holes", "shown", "template"),
    [
        ("Der ▢ Hund ▢.", RESPONSE, [8, 3, 3], "Der ▢ Hund ▢ laut.", ["Der", None, "Hund", None, "laut."]),
        ("Der Hund ▢.", RESPONSE, [13], "Der Hund laut ▢.", ["Der Hund laut", None, "."]),
        ("▢ Hund ▢", "Hund", [0, 4], "▢ Hund ▢", [None, "Hund", None]),
        ("▢", "", [0], "▢", [None]),
        ("Der ju▢ Hund", "Der ju Hund", [6], "Der ju▢ Hund", [{"text": "Der ju", "open": True}, None, "Hund"]),
        ("Der ju▢ Hund", "Der junge Hund", [9], "Der junge ▢ Hund", ["Der junge", None, "Hund"]),
        ("Er ▢", "Er (Hund)", [4], "Er (▢ Hund)", ["Er (", None, "Hund)"]),
        ("Er ▢", "Er „ruft“", [8], "Er „ruft ▢“", ["Er „ruft", None, "“"]),
        ("犬▢。", "犬が。", [2], "犬が▢。", ["犬が", None, "。"]),
        ("😀 ▢", "😀 ▢ 𝒳 a", [5], "😀 ▢ 𝒳 ▢ a", ["😀 ▢ 𝒳", None, "a"]),
        ("▢", RESPONSE, [3], "Der ▢ Hund laut.", ["Der", None, "Hund laut."]),
    ],
)
def test_a_hole_is_shown_and_goes_into_the_next_template(sent, response, holes, shown, template):
    now = Work(sent).refill(response, holes).now
    assert (now.text, now.revision.template.to_wire(), old_text(now.revision)) == (shown, template, response)
    blanks = template.count(None)  # a simulated editor pays as much to place them
    assert costs(now.revision) == {"paper": 0, "imtlab": blanks, "ksmr": blanks}


@pytest.mark.parametrize(
    "holes",
    [None, 8, "8", {"8": 8}, [8.0, "8", None, [8], {}, False], [-1, 15, 10**30], [0, 3, 5, 14], [9, 11], [8] * 5000],
)
def test_malformed_holes_are_ignored(holes):
    assert Work("Der Hund ▢.").refill(RESPONSE, holes).now.text == RESPONSE


@pytest.mark.parametrize("failures", [0, 1])
@pytest.mark.parametrize(
    ("edits", "final"),
    [
        ([(11, 1, "bellt"), (4, 1, "junge")], "Der junge Hund bellt laut."),
        ([(10, 2, ""), (3, 2, "")], RESPONSE),
        ([(11, 2, ""), (4, 2, "")], RESPONSE),
        ([(11, 6, "bellt"), (0, 5, "Ein")], "Ein Hund bellt."),
        ([(0, 18, RESPONSE)], RESPONSE),
    ],
)
def test_finishing_costs_what_it_costs_without_the_blanks(edits, final, failures):
    work = Work().refill()
    for _ in range(failures):
        work.refill(None)
    for edit in edits:
        work.edit(*edit)
    assert (work.now.text, work.now.revision) == (final, post_edit(RESPONSE, final, RAW))


@pytest.mark.parametrize("edit", [(4, 0, "junge "), (3, 0, " junge"), (4, 1, "junge ▢")])
def test_a_word_typed_beside_a_blank_is_the_simulated_editors_revision(edit):
    target = "Der junge braune Hund bellt laut."
    simulated = revise_towards(RESPONSE, target, RAW, [(0, 0), (1, 3), (2, 5), (3, 6)], {1})
    assert Work().refill().edit(*edit).now.revision == simulated


def test_a_word_is_open_only_if_it_touches_the_blank():
    templates = [Work().refill().edit(*edit).now.revision.template for edit in [(4, 0, "ju"), (0, 3, "Ein")]]
    assert [template.to_wire()[0] for template in templates] == [{"text": "Der ju", "open": True}, "Ein"]


def test_a_space_that_is_left_at_either_end_is_free():
    now = Work("▢ Hund ▢").refill("Hund", [0, 4]).edit(7, 1, "").edit(0, 1, "").now
    assert (now.text, sum(costs(now.revision).values())) == (" Hund ", 0)


def test_a_blanks_space_is_text_once_a_later_response_has_it():
    now = Work("▢ Hund").refill("Hund", [0]).edit(0, 0, "ju").refill("ju Hund", [2]).now
    assert (now.text, old_text(now.revision)) == ("ju▢ Hund", "ju Hund")


@pytest.mark.parametrize(
    ("text", "edits", "response", "shown"),
    [
        ("Der Stadtrat tagt", [(4, 5, "▢")], "Der Gemeinde rat tagt", "Der Gemeinderat tagt"),
        ("Der Stadtrat tagt", [(4, 5, ""), (4, 0, "▢")], "Der Gemeinde rat tagt", "Der Gemeinderat tagt"),
        ("Der Stadtrat tagt", [(4, 5, "Ge▢")], "Der Gemeinde rat tagt", "Der Gemeinderat tagt"),
        ("Der Stadtrat tagt", [(0, 9, "▢")], "Ein Gemeinde rat tagt", "Ein Gemeinderat tagt"),
        ("Der Stadtrat tagt", [(4, 5, "▢")], "Der rat tagt", "Der rat tagt"),
        ("Der tagt", [(4, 0, "Stadtrat "), (4, 5, "▢")], "Der Gemeinde rat tagt", "Der Gemeinderat tagt"),
        ("Die Post-Adresse", [(4, 4, "▢")], "Die Mail -Adresse", "Die Mail-Adresse"),
        ("Der Stadtrat tagt", [(4, 5, "▢ ")], "Der Gemeinde rat tagt", "Der Gemeinde rat tagt"),
        ("Der Hund", [(4, 0, "▢")], "Der junge Hund", "Der junge Hund"),
        ("Der Hund", [(4, 0, "ju"), (6, 0, "▢")], "Der junge Hund", "Der junge Hund"),
        ("Der", [(3, 0, " ▢"), (5, 0, "Hund")], "Der junge Hund", "Der junge Hund"),
    ],
)
@pytest.mark.parametrize("failures", [0, 1])
def test_a_fill_joins_the_rest_of_a_word_and_no_whole_word(text, edits, response, shown, failures):
    work = Work("▢").refill(text, None)
    for edit in edits:
        work.edit(*edit)
    for _ in range(failures):
        work.refill(None)
    now = work.refill(response, None).now
    assert (now.text, costs(now.revision)["paper"]) == (shown, 0)


words = st.lists(st.sampled_from(["a", "bc", " ", " ", ".", "(", "語", "😀", "-"]), max_size=6).map("".join)


@given(st.lists(words, min_size=2, max_size=3), st.lists(st.tuples(words, st.lists(st.integers(0, 25))), max_size=3))
def test_blanks_never_change_the_response_that_a_revision_starts_from(parts, rounds):
    work = Work("▢".join(parts))
    for fill, holes in rounds:
        if not (template := work.now.revision.template).blanks:
            break
        response = " ".join(part.text if part else fill for part in template)
        revision = work.refill(response, holes).now.revision
        assert old_text(revision).strip() == response.strip()
        assert {span.op for span in revision.spans} <= {"keep", "blank"}
        assert (revision.template.blanks, costs(revision)["paper"]) == (work.now.text.count("▢"), 0)


texts = st.text("ab -.😀\u0301語", max_size=12)


@given(st.lists(texts, min_size=2, max_size=4), texts, st.booleans(), st.booleans())
def test_splices_turn_what_was_sent_into_the_response(parts, fill, prefix_only, breach):
    sent = HOLE.join(parts)
    template = Template([piece for part in parts for piece in (part, None)][:-1])
    template = template.prefix() if prefix_only else template
    response = fill if breach else " ".join(part.text if part else fill for part in template)
    splices = splices_for(sent, template, response)
    wipes_all = "".join(parts).strip() and not response.strip()
    assert (splices is None) == bool(wipes_all or (template and not template.matches(response)))
    if splices is None:
        return
    for splice in reversed(splices):
        assert HOLE in sent[splice.at : splice.at + splice.remove]
        sent = sent[: splice.at] + splice.text + sent[splice.at + splice.remove :]
    assert sent.strip() == response.strip()
