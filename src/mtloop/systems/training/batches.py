"""An endless, repeatable stream of batches that are counted in tokens."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count
from pathlib import Path
from random import Random
from typing import NamedTuple

from mtloop.harness.core.errors import InputError
from mtloop.systems.models.model import Model
from mtloop.systems.training.examples import Example, make_example
from mtloop.systems.training.recipe import Recipe
from mtloop.systems.training.shards import Row, read_shard

Batch = list[Example]
Preparing = Callable[[Sequence[Row], Random], Sequence[Row]]
_LIKE_LENGTHS = 4  # tokens; within this, examples are sorted by their targets, to pad those less
_FRUITLESS_ROWS = 1000  # before giving up: a few short lines may all draw useless templates in one epoch


class Position(NamedTuple):
    epoch: int = 0
    shard: int = 0  # in that epoch's order
    batch: int = 0


def as_they_are(rows: Sequence[Row], chance: Random) -> Sequence[Row]:
    return rows


def make_batches(rows: Iterable[Row], model: Model, recipe: Recipe, chance: Random) -> list[Batch]:
    """Examples of like length, as many as fit `batch_tokens` when padded to the longest."""
    examples = [example for row in rows if (example := make_example(row, model, recipe, chance))]
    chance.shuffle(examples)
    batches: list[Batch] = []
    longest = 0
    for example in sorted(examples, key=lambda example: (example.length // _LIKE_LENGTHS, len(example.target))):
        longest = max(longest, example.length)
        if not batches or (len(batches[-1]) + 1) * longest > recipe.batch_tokens:
            batches.append([])
            longest = example.length
        batches[-1].append(example)
    chance.shuffle(batches)
    return batches


def stream(
    folder: Path, shards: int, model: Model, recipe: Recipe, start: Position, prepared: Preparing = as_they_are
) -> Iterator[tuple[Batch, Position]]:
    """Each batch from `start` on, with the position after it."""
    fruitless = 0
    for epoch in count(start.epoch):
        order = Random(f"{recipe.seed} {epoch}").sample(range(shards), shards)
        found = False
        for index in range(start.shard, shards):
            chance = Random(f"{recipe.seed} {epoch} {index}")
            rows = prepared(read_shard(folder, order[index]), chance)
            batches = make_batches(rows, model, recipe, chance)
            found = found or bool(batches)
            fruitless = 0 if batches else fruitless + max(1, len(rows))
            for number in range(start.batch, len(batches)):
                yield batches[number], Position(epoch, index, number + 1)
            start = Position()
        if not found and fruitless >= _FRUITLESS_ROWS:
            raise nothing_usable("training")


def nothing_usable(purpose: str) -> InputError:
    return InputError(
        f"No line is left for {purpose}: give more lines, within max_tokens and in a script that the model knows."
    )
