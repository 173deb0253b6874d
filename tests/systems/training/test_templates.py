from random import Random

from hypothesis import given
from hypothesis import strategies as st

from mtloop.harness.core.words import RAW
from mtloop.systems.training.recipe import make_recipe
from mtloop.systems.training.templates import draw_template, half_typed, template_after

LONG = " ".join(["a", "b", "c"] * 20)


def recipe(**settings):
    return make_recipe(None, {"kind": "bitiimt", "corpora": [{"source": "s", "reference": "r"}]} | settings)


@given(st.text("ab ,.'é中", min_size=1).map(str.strip).filter(bool), st.integers())
def test_a_template_and_its_fills_make_up_the_reference(reference, seed):
    template, fills = draw_template(reference, recipe(), Random(seed))
    assert template.matches(reference)
    filled = iter(fills)
    assert RAW.split(" ".join(part.text if part else next(filled) for part in template)) == RAW.split(reference)


def test_the_stretches_are_kept_or_blanked_and_their_number_fixed_or_random():
    def counts(count, **settings):
        drawn = recipe(stretches=3, **settings)
        return [count(draw_template(LONG, drawn, Random(seed))[0]) for seed in range(200)]

    assert set(counts(lambda template: len(template.kept), templates="keep")) >= {1, 2, 3}
    # Stretches that touch become one.
    for count, templates in [
        (lambda template: len(template.kept), "keep"),
        (lambda template: template.blanks, "blank"),
    ]:
        fixed = counts(count, templates=templates, fixed_stretches=True)
        assert max(fixed) == 3
        assert fixed.count(3) > 140


sentences = st.lists(st.sampled_from(["der", "Hund", "bellt", "laut", ",", "E-Mail", "犬"]), min_size=1).map(" ".join)


def filled(template, fills):
    coming = iter(fills)
    return "".join(next(coming) if part is None else "" if part.open else part.text for part in template)


@given(sentences, sentences, st.randoms(use_true_random=True))
def test_a_template_of_mistakes_and_its_fills_make_the_reference(draft, reference, chance):
    whole = template_after(draft, reference, chance)
    half = half_typed(reference, *whole, chance)
    for template, fills in (whole, half):
        assert template.matches(reference)
        assert filled(template, fills).replace(" ", "") == reference.replace(" ", "")


def test_its_blanks_are_where_the_draft_was_wrong():
    for seed in range(20):
        template, fills = template_after("Der alte Hund schreit.", "Der junge Hund bellt laut.", Random(seed))
        assert template.to_wire() in (["Der junge Hund", None, "."], ["Der junge Hund bellt", None, "."])
        assert fills[0].endswith(" laut")
