"""What bitiimt is trained on."""

from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.tiny import random_network, word_vocabulary

from mtloop.harness.core.words import RAW
from mtloop.systems.model.model import Model
from mtloop.systems.training.examples import make_example
from mtloop.systems.training.recipe import make_recipe
from mtloop.systems.training.templates import draw_template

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


@pytest.mark.parametrize(("examples", "share"), [("raw", 1), ("synthetic", 0), ("augmented", 0.5)])
def test_the_share_of_plain_pairs(examples, share):
    vocabulary = word_vocabulary(["a", "b", "c"])
    model, chance = Model(random_network(vocabulary, 0), vocabulary, {"en-de": ""}), Random(0)
    made = [make_example(("a", LONG), model, recipe(examples=examples, plain_share=0.5), chance) for _ in range(300)]
    plain = [vocabulary.separator not in example.inputs[0] for example in made]
    assert sum(plain) / len(plain) == pytest.approx(share, abs=0.08)
