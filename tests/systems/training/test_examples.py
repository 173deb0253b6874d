"""The examples and batches that a model is trained on."""

from itertools import islice
from pathlib import Path
from random import Random

import pytest
from support.shared_systems import shared_system
from support.tiny import random_network, word_vocabulary
from support.toy import written

from mtloop import InputError
from mtloop.systems.model.model import Model
from mtloop.systems.training import shards
from mtloop.systems.training.examples import Position, make_example, stream
from mtloop.systems.training.recipe import make_recipe

LONG = " ".join(["a", "b", "c"] * 20)


def recipe(**settings):
    return make_recipe(None, {"kind": "bitiimt", "corpora": [{"source": "s", "reference": "r"}]} | settings)


@pytest.mark.parametrize(("examples", "share"), [("raw", 1), ("synthetic", 0), ("augmented", 0.5)])
def test_the_share_of_plain_pairs(examples, share):
    vocabulary = word_vocabulary(["a", "b", "c"])
    model, chance = Model(random_network(vocabulary, 0), vocabulary, {"en-de": ""}), Random(0)
    made = [make_example(("a", LONG), model, recipe(examples=examples, plain_share=0.5), chance) for _ in range(300)]
    plain = [vocabulary.separator not in example.inputs[0] for example in made]
    assert sum(plain) / len(plain) == pytest.approx(share, abs=0.08)


REAL = [("The house is old.", "Das Haus ist alt."), ("It rains.", "Es regnet."), ("We stay here.", "Wir bleiben hier.")]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(8))
def test_a_few_short_lines_give_batches_whatever_templates_they_draw(seed):
    recipe = make_recipe(None, {"kind": "bitiimt", "corpora": [written(REAL)], "seed": seed})
    shards.write_shards(recipe, shards.survey(recipe), Path("shards"))
    model = shared_system("bitiimt").model
    assert len(list(islice(stream(Path("shards"), 1, model, recipe, Position()), 50))) == 50
    with pytest.raises(InputError, match="No line is left for training"):
        next(stream(Path("shards"), 1, model, recipe.model_copy(update={"max_tokens": 3}), Position()))
