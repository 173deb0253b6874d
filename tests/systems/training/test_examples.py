"""The examples and batches that a model is trained on."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from random import Random
from threading import Barrier, local

import pytest
import torch
from support.shared_systems import shared_system
from support.tiny import random_network, word_vocabulary
from support.toy import written

from mtloop import InputError
from mtloop.systems.model.model import Model
from mtloop.systems.training import shards
from mtloop.systems.training.examples import Position, make_example, stream
from mtloop.systems.training.processes import Processes
from mtloop.systems.training.recipe import make_recipe

CPU = torch.device("cpu")
ALONE = Processes(CPU)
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
    assert len(list(islice(stream(Path("shards"), 1, model, recipe, Position(), ALONE), 50))) == 50
    with pytest.raises(InputError, match="No line is left for training"):
        next(stream(Path("shards"), 1, model, recipe.model_copy(update={"max_tokens": 3}), Position(), ALONE))


@pytest.mark.parametrize(("count", "shard_rows"), [(2, 10), (3, 10), (3, 100)])
@pytest.mark.parametrize("start", [Position(), Position(1, 0, 2)])
def test_processes_share_the_work_and_get_the_batches_of_one_alone(count, shard_rows, start, monkeypatch):
    """Threads stand for the processes here. test_trainer.py runs real ones."""
    chance, vocabulary = Random(0), word_vocabulary(["a", "b", "c"])
    rows = [tuple(" ".join(chance.choices("abc", k=chance.randint(5, 12))) for _ in "st") for _ in range(40)]
    settings = recipe(corpora=[written(rows)], batch_tokens=60)
    monkeypatch.setattr(shards, "SHARD_ROWS", shard_rows)
    shards.write_shards(settings, found := shards.survey(settings), Path("shards"))
    model, together, sent, own = Model(None, vocabulary, {"en-de": ""}), Barrier(count, timeout=20), {}, local()

    def broadcast(parcel, sender):
        sent[own.rank] = pickle.dumps(parcel)
        together.wait()
        parcel[:] = pickle.loads(sent[sender])
        together.wait()

    def drawn_by(processes):
        own.rank, built = processes.rank, []
        batches = stream(
            Path("shards"), found.shards, model, settings, start, processes, lambda rows, _: built.append(rows) or rows
        )
        return list(islice(batches, 80)), len(built)

    monkeypatch.setattr(torch.distributed, "broadcast_object_list", broadcast)
    batches, built = drawn_by(ALONE)
    with ThreadPoolExecutor(count) as pool:
        each = list(pool.map(drawn_by, [Processes(CPU, rank, count) for rank in range(count)]))
    assert built > count
    assert each == [(batches, -(-built // count))] * count
