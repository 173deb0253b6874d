from pathlib import Path

from support.toy import written

from mtloop.systems.training import shards
from mtloop.systems.training.recipe import make_recipe


def test_oversampling_repeats_a_corpus_and_held_out_rows_are_never_trained_on():
    real, made = [(f"real {number}", "x") for number in range(50)], [("made", "y"), ("real 49", "z")]
    corpora = [written(real, "real") | {"repeat": 3}, written(made, "made")]
    recipe = make_recipe(None, {"kind": "transformer", "corpora": corpora, "holdout": 2})
    found = shards.survey(recipe)
    shards.write_shards(recipe, found, Path("shards"))
    assert found.validation == real[-2:]
    assert sorted(shards.read_shard(Path("shards"), 0)) == sorted([*real[:-2] * 3, made[0]])
