from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.scripted import Filler, Scripted, stored_dialogues

import mtloop
from mtloop.harness.editors.one_round import RandomConstraints


@given(st.integers(1, 30), st.integers(0, 100))
def test_constraints_grow_by_one_short_stretch_and_leave_no_needless_blank(length, seed):
    words = [f"w{number}" for number in range(length)]
    turn = mtloop.Turn(text="", reference=" ".join(words), source="source", seed=seed)
    for before, editor in pairwise(map(RandomConstraints, range(6))):
        fewer, more = set(before.kept(turn)), set(editor.kept(turn))
        added = sorted(more - fewer)
        assert fewer <= more
        assert len(fewer) == length or (1 <= len(added) <= 3 and added[-1] - added[0] == len(added) - 1)
        shown = " ".join(word if at in more else "_" for at, word in enumerate(words))
        while "_ _" in shown:
            shown = shown.replace("_ _", "_")
        assert " ".join(part or "_" for part in editor.opening_revision(turn).template.to_wire()) == shown


@pytest.mark.slow
def test_the_draw_depends_on_the_seed_and_not_on_the_system_or_the_limit():
    texts = [" ".join(f"{letter}{number}" for number in range(25)) for letter in "abc"]

    def templates(**settings):
        run = mtloop.constraints([Filler("x"), Filler("y")], texts, texts, **settings).run
        return [arm[0].rounds[0].template for arm in stored_dialogues(run)]

    drawn = templates()
    assert drawn[:6] == drawn[6:]
    assert drawn == templates(limit=1) != templates(seed=1)


def test_a_system_without_templates_has_only_the_row_for_none():
    rows = mtloop.constraints([Filler(name="plain", uses="source"), Filler()], ["a b"], ["a b"]).rows
    assert [(row["system"], row["constraints"]) for row in rows] == [("plain", 0), *(("filler", n) for n in range(6))]


@pytest.mark.parametrize(
    ("keep", "template"),
    [("typed", [None, "junge", None, "bellt laut", None]), ("unchanged", ["Der", None, "Hund", None, "."])],
)
def test_replay_keeps_what_the_post_editor_typed_or_left(keep, template):
    interactive, corrector = Scripted("x"), Scripted("x", uses="draft")
    drafts = ["Der alte Hund schreit."]
    mtloop.replay([interactive, corrector], ["source"], ["Der junge Hund bellt laut."], draft=drafts, keep=keep)
    assert [(one.template.to_wire(), one.draft) for one in interactive.requests] == [(template, None)]
    assert [(one.template.to_wire(), one.draft) for one in corrector.requests] == [([], drafts[0])]
