"""From a row of text to the tokens that each kind of model learns from."""

from random import Random
from typing import NamedTuple

from mtloop.harness.core.template import Template
from mtloop.systems.formats import dual_source, infilling
from mtloop.systems.formats.masking import Masked
from mtloop.systems.models.model import Model
from mtloop.systems.training.mistakes import template_after
from mtloop.systems.training.recipe import Recipe
from mtloop.systems.training.shards import Row
from mtloop.systems.training.templates import draw_template, half_typed


class Example(NamedTuple):
    inputs: tuple[list[int], ...]
    target: list[int]

    @property
    def length(self) -> int:
        return max(map(len, [*self.inputs, self.target]))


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
    target = infilling.output_tokens(vocabulary, fills) if fills else [*vocabulary.encode(reference), vocabulary.end]
    if vocabulary.unknown in target:
        return None
    return Example((infilling.input_tokens(model, source, recipe.pair, template.parts),), target)


def _post_edit(row: Row, model: Model, recipe: Recipe) -> Example | None:
    source, reference, draft = row
    masked_reference, masked_draft = Masked.of(reference, model.vocabulary), Masked.of(draft, model.vocabulary)
    if masked_reference.hidden != masked_draft.hidden:
        return None
    inputs = dual_source.input_tokens(model, source, recipe.pair, masked_draft)
    return Example(inputs, [*masked_reference.tokens, model.vocabulary.end])
