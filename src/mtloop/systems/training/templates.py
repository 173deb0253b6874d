"""Templates to learn infilling from: random ones, and ones whose blanks are a model's own mistakes.

The random ones follow Xiao et al. 2022, section 3.2.2, which can be read as keeping its k sampled stretches or as
blanking them. Both are here.
"""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from random import Random

from mtloop.harness.core.alignment import common_words
from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.harness.core.protocol import Request
from mtloop.harness.core.template import Kept, Template
from mtloop.harness.core.words import RAW, draw_stretches
from mtloop.systems.builtin.bitiimt import Bitiimt
from mtloop.systems.builtin.infill.system import Infill
from mtloop.systems.builtin.neural import NeuralSystem
from mtloop.systems.builtin.transformer import Transformer
from mtloop.systems.model import folder as layout
from mtloop.systems.training.recipe import Recipe
from mtloop.systems.training.shards import Row

_LONGEST_KEPT = 4  # words
_LONGEST_BLANKED = 7
_NEEDLESS_BLANK_SHARE = 0.2  # of templates: editors leave blanks where nothing is missing
_PREFIX_SHARE = 0.5  # of templates with a half-typed word: a typist has kept nothing to its right

Slot = tuple[bool, tuple[int, int] | None]  # whether it is kept, and a word's offsets or no word

_MOST_TYPED = 5  # words, one a round
_FOUND_IN_A_ROUND = 0.08  # of the missing words, roughly, by the system


def draw_template(reference: str, recipe: Recipe, chance: Random) -> tuple[Template, list[str]]:
    """A template that `reference` matches, and the text of each blank, with the space before it."""
    words = RAW.spans(reference)
    keeping = recipe.templates == "keep" or (recipe.templates == "mix" and chance.random() < 0.5)
    count = recipe.stretches if recipe.fixed_stretches else chance.randint(1, recipe.stretches)
    longest = _LONGEST_KEPT if keeping else chance.randint(1, _LONGEST_BLANKED)
    drawn = {word for stretch in draw_stretches(len(words), count, longest, chance) for word in stretch}
    slots: list[Slot] = [((at in drawn) == keeping, span) for at, span in enumerate(words)]
    if not recipe.fixed_stretches and chance.random() < _NEEDLESS_BLANK_SHARE:
        slots.insert(chance.choice([len(slots), chance.randint(0, len(slots))]), (False, None))
    return _template_of(reference, slots)


def template_after(draft: str, reference: str, chance: Random) -> tuple[Template, list[str]]:
    """What is known of `reference` some rounds after `draft`, and the text of each blank."""
    words = RAW.split(reference)
    right = {their for _, their in common_words(RAW.split(draft), words)}
    missing = [word for word in range(len(words)) if word not in right]
    typed = chance.randint(1, max(1, min(_MOST_TYPED, len(missing) - 1)))
    right.update(missing[: min(typed, len(missing) - 1)])
    right.update(word for word in missing[typed:-1] if chance.random() < _FOUND_IN_A_ROUND * (typed - 1))
    return _template_of(reference, [(at in right, span) for at, span in enumerate(RAW.spans(reference))])


def half_typed(reference: str, template: Template, fills: list[str], chance: Random) -> tuple[Template, list[str]]:
    """With the start of one fill's first word typed. The fill still holds the whole word."""
    if (words := RAW.spans(reference)) and chance.random() < _PREFIX_SHARE:
        done = chance.randrange(len(words))
        template, fills = _template_of(reference, [(at < done, span) for at, span in enumerate(words)])
    blanks = [place for place, part in enumerate(template) if part is None]
    firsts = [(place, word) for place, fill in zip(blanks, fills, strict=True) for word in RAW.split(fill)[:1]]
    if not (long := [(place, word) for place, word in firsts if len(word) > 1]):
        return template, fills
    place, word = chance.choice(long)
    # Few letters are typed far more often than many: the editor stops once the word is guessed.
    typed = min(chance.randint(1, len(word) - 1), chance.randint(1, len(word) - 1))
    return Template([*template.parts[:place], Kept(word[:typed], open=True), *template.parts[place:]]), fills


def _template_of(reference: str, slots: Sequence[Slot]) -> tuple[Template, list[str]]:
    text = " " + reference  # the first word has a space before it, as any other
    parts: list[str | None] = []
    fills, done = [], 0
    for kept, group in groupby(slots, key=lambda slot: slot[0]):
        end = max((span[1] + 1 for _, span in group if span), default=done)
        parts.append(text[done:end] if kept else None)
        if not kept:
            fills.append(text[done:end])
        done = end
    return Template(parts), fills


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


def _starting_system(recipe: Recipe, pair: Pair, device: str) -> NeuralSystem:
    if recipe.method == "scratch":
        raise InputError(
            "infill learns from a model's mistakes, and from scratch there is none: give --draft, "
            "or train a transformer first and name it with --model and --method full."
        )
    folder = Path(recipe.model).expanduser()
    kind = layout.read_manifest(folder).kind if (folder / layout.MANIFEST).is_file() else "transformer"
    if kind == "infill":
        return Infill(pair, device, [recipe.model], beam=1, confidence="raw")
    return (Bitiimt if kind == "bitiimt" else Transformer)(
        pair, device, [recipe.model], beam=1, target_code=recipe.target_code
    )
