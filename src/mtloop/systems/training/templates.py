"""Random templates to learn infilling from (Xiao et al. 2022, section 3.2.2).

The paper can be read as keeping its k sampled stretches or as blanking them. Both are here.
"""

from itertools import groupby
from random import Random

from mtloop.harness.stretches import draw_stretches
from mtloop.harness.template import Template
from mtloop.harness.words import RAW
from mtloop.systems.training.recipe import Recipe

_LONGEST_KEPT = 4  # words
_LONGEST_BLANKED = 7
_NEEDLESS_BLANK_SHARE = 0.2  # of templates: editors leave blanks where nothing is missing


def draw_template(reference: str, recipe: Recipe, chance: Random) -> tuple[Template, list[str]]:
    """A template that `reference` matches, and the text of each blank, with the space before it."""
    words = RAW.spans(reference)
    keeping = recipe.templates == "keep" or (recipe.templates == "mix" and chance.random() < 0.5)
    count = recipe.stretches if recipe.fixed_stretches else chance.randint(1, recipe.stretches)
    longest = _LONGEST_KEPT if keeping else chance.randint(1, _LONGEST_BLANKED)
    drawn = {word for stretch in draw_stretches(len(words), count, longest, chance) for word in stretch}
    slots: list[tuple[bool, tuple[int, int] | None]] = [
        ((at in drawn) == keeping, span) for at, span in enumerate(words)
    ]
    if not recipe.fixed_stretches and chance.random() < _NEEDLESS_BLANK_SHARE:
        slots.insert(chance.choice([len(slots), chance.randint(0, len(slots))]), (False, None))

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
