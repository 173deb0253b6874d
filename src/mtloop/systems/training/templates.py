"""Random templates to learn infilling from (Xiao et al. 2022, section 3.2.2).

The paper can be read as keeping its k sampled stretches or as blanking them. Both are here.
"""

from collections.abc import Sequence
from itertools import groupby
from random import Random

from mtloop.harness.core.template import Kept, Template
from mtloop.harness.core.words import RAW, draw_stretches
from mtloop.systems.training.recipe import Recipe

_LONGEST_KEPT = 4  # words
_LONGEST_BLANKED = 7
_NEEDLESS_BLANK_SHARE = 0.2  # of templates: editors leave blanks where nothing is missing
_PREFIX_SHARE = 0.5  # of templates with a half-typed word: a typist has kept nothing to its right

Slot = tuple[bool, tuple[int, int] | None]  # whether it is kept, and a word's offsets or no word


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
    return template_of(reference, slots)


def template_of(reference: str, slots: Sequence[Slot]) -> tuple[Template, list[str]]:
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


def half_typed(reference: str, template: Template, fills: list[str], chance: Random) -> tuple[Template, list[str]]:
    """With the start of one fill's first word typed. The fill still holds the whole word."""
    if (words := RAW.spans(reference)) and chance.random() < _PREFIX_SHARE:
        done = chance.randrange(len(words))
        template, fills = template_of(reference, [(at < done, span) for at, span in enumerate(words)])
    blanks = [place for place, part in enumerate(template) if part is None]
    firsts = [(place, word) for place, fill in zip(blanks, fills, strict=True) for word in RAW.split(fill)[:1]]
    if not (long := [(place, word) for place, word in firsts if len(word) > 1]):
        return template, fills
    place, word = chance.choice(long)
    # Few letters are typed far more often than many: the editor stops once the word is guessed.
    typed = min(chance.randint(1, len(word) - 1), chance.randint(1, len(word) - 1))
    return Template([*template.parts[:place], Kept(word[:typed], open=True), *template.parts[place:]]), fills
