"""From rows of text to the tokens that a model learns from, in an endless, repeatable stream of batches."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count
from pathlib import Path
from random import Random
from typing import NamedTuple

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.template import Template
from mtloop.systems.model.inputs import MaskedText, infilling_input, infilling_output, post_editing_inputs
from mtloop.systems.model.model import Model
from mtloop.systems.training.processes import Processes
from mtloop.systems.training.recipe import Recipe
from mtloop.systems.training.shards import Row, read_shard
from mtloop.systems.training.templates import draw_template, half_typed, template_after

RowPreparation = Callable[[Sequence[Row], Random], Sequence[Row]]
_LIKE_LENGTHS = 4  # tokens; within this, examples are sorted by their targets, to pad those less
_FRUITLESS_ROWS = 1000  # before giving up: a few short lines may all draw useless templates in one epoch


class Example(NamedTuple):
    inputs: tuple[list[int], ...]
    target: list[int]

    @property
    def length(self) -> int:
        return max(map(len, [*self.inputs, self.target]))


Batch = list[Example]


class Position(NamedTuple):
    epoch: int = 0
    shard: int = 0  # in that epoch's order
    batch: int = 0


def as_they_are(rows: Sequence[Row], chance: Random) -> Sequence[Row]:
    return rows


def stream(
    folder: Path,
    shards: int,
    model: Model,
    recipe: Recipe,
    start: Position,
    processes: Processes,
    prepared: RowPreparation = as_they_are,
) -> Iterator[tuple[Batch, Position]]:
    """Each batch from `start` on, with the position after it.

    A shard's batches depend on its place alone, so it makes no difference which process builds them.
    """

    def build(place: tuple[int, int]) -> tuple[list[Batch], int]:
        epoch, index = place
        order = Random(f"{recipe.seed} {epoch}").sample(range(shards), shards)
        chance = Random(f"{recipe.seed} {epoch} {index}")
        rows = prepared(read_shard(folder, order[index]), chance)
        return make_batches(rows, model, recipe, chance), len(rows)

    places = (divmod(number, shards) for number in count(start.epoch * shards + start.shard))
    done, fruitless, fruitful_epoch = start.batch, 0, None
    for (epoch, index), (batches, rows) in processes.share_out(build, places):
        for number in range(done, len(batches)):
            yield batches[number], Position(epoch, index, number + 1)
        done = 0
        fruitless, fruitful_epoch = (0, epoch) if batches else (fruitless + max(1, rows), fruitful_epoch)
        if index == shards - 1 and fruitful_epoch != epoch and fruitless >= _FRUITLESS_ROWS:
            raise nothing_usable("training")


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


def make_example(row: Row, model: Model, recipe: Recipe, chance: Random) -> Example | None:
    """None if the row is too long, or would teach the model to write characters that it does not have."""
    example = _post_edit(row, model, recipe) if recipe.kind == "ape" else _translation(row, model, recipe, chance)
    return example if example and example.length <= recipe.max_tokens else None


def _translation(row: Row, model: Model, recipe: Recipe, chance: Random) -> Example | None:
    source, reference, vocabulary = row[0], row[1], model.vocabulary
    plain_share = {"raw": 1.0, "synthetic": 0.0, "augmented": recipe.plain_share}[recipe.examples]
    template, fills = Template(), list[str]()
    drafted = recipe.kind == "infill" and len(row) > 2
    if drafted or (recipe.kind != "transformer" and chance.random() >= plain_share):
        template, fills = (
            template_after(row[2], reference, chance) if drafted else draw_template(reference, recipe, chance)
        )
        if recipe.kind == "infill" and chance.random() < recipe.half_typed_share:
            template, fills = half_typed(reference, template, fills, chance)
        if not template.blanks or not template.kept:
            return None
    target = infilling_output(vocabulary, fills) if fills else [*vocabulary.encode(reference), vocabulary.end]
    if vocabulary.unknown in target:
        return None
    return Example((infilling_input(model, source, recipe.pair, template.parts),), target)


def _post_edit(row: Row, model: Model, recipe: Recipe) -> Example | None:
    source, reference, draft = row
    masked_reference, masked_draft = MaskedText.of(reference, model.vocabulary), MaskedText.of(draft, model.vocabulary)
    if masked_reference.hidden != masked_draft.hidden:
        return None
    inputs = post_editing_inputs(model, source, recipe.pair, masked_draft)
    return Example(inputs, [*masked_reference.tokens, model.vocabulary.end])


def nothing_usable(purpose: str) -> InputError:
    return InputError(
        f"No line is left for {purpose}: give more lines, within max_tokens and in a script that the model knows."
    )
