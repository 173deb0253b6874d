"""Templates whose blanks are a model's own mistakes, as in a dialogue."""

from collections.abc import Sequence
from pathlib import Path
from random import Random

from mtloop.harness.core.alignment import common_words
from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.harness.core.protocol import Request
from mtloop.harness.core.template import Template
from mtloop.harness.core.words import RAW
from mtloop.systems.kinds.bitiimt import Bitiimt
from mtloop.systems.kinds.infill import Infill
from mtloop.systems.kinds.neural import Neural
from mtloop.systems.kinds.transformer import Transformer
from mtloop.systems.models import folder as layout
from mtloop.systems.training.recipe import Recipe
from mtloop.systems.training.shards import Row
from mtloop.systems.training.templates import template_of

_MOST_TYPED = 5  # words, one a round
_FOUND_IN_A_ROUND = 0.08  # of the missing words, roughly, by the system


class Drafter:
    """Gives a share of the rows a draft: their own, or that of the model that the training starts from.

    Not that of the model as it learns, which a resumed training could not repeat.
    """

    def __init__(self, recipe: Recipe, device: str) -> None:
        self.share, self.pair = recipe.mistake_share, Pair.parse(recipe.pair)
        self.system = None
        if self.share and not all(corpus.draft for corpus in [*recipe.corpora, recipe.valid or recipe.corpora[0]]):
            self.system = _starting_system(recipe, self.pair, device)

    def __call__(self, rows: Sequence[Row], chance: Random) -> list[Row]:
        chosen = {place for place in range(len(rows)) if chance.random() < self.share}
        drafted = [row if place in chosen else row[:2] for place, row in enumerate(rows)]
        if self.system:
            lacking = [place for place in sorted(chosen) if len(rows[place]) == 2]
            responses = self.system.respond([Request(source=rows[place][0], pair=self.pair) for place in lacking])
            for place, response in zip(lacking, responses, strict=True):
                drafted[place] = (*rows[place], response.text)
        return drafted


def template_after(draft: str, reference: str, chance: Random) -> tuple[Template, list[str]]:
    """What is known of `reference` some rounds after `draft`, and the text of each blank."""
    words = RAW.split(reference)
    right = {their for _, their in common_words(RAW.split(draft), words)}
    missing = [word for word in range(len(words)) if word not in right]
    typed = chance.randint(1, max(1, min(_MOST_TYPED, len(missing) - 1)))
    right.update(missing[: min(typed, len(missing) - 1)])
    right.update(word for word in missing[typed:-1] if chance.random() < _FOUND_IN_A_ROUND * (typed - 1))
    return template_of(reference, [(at in right, span) for at, span in enumerate(RAW.spans(reference))])


def _starting_system(recipe: Recipe, pair: Pair, device: str) -> Neural:
    if recipe.method == "scratch":
        raise InputError(
            "infill learns from a model's mistakes, and from scratch there is none: give --draft, "
            "or train a transformer first and name it with --model and --method full."
        )
    folder = Path(recipe.model).expanduser()
    kind = layout.read_manifest(folder).kind if (folder / layout.MANIFEST).is_file() else "transformer"
    if kind == "infill":
        return Infill(pair, device, [recipe.model], beam=1, confidence="raw")
    return (Bitiimt if kind == "bitiimt" else Transformer)(pair, device, [recipe.model], beam=1)
