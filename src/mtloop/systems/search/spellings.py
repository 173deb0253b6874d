"""The token sequences that count as a kept text."""

from collections.abc import Iterable
from typing import NamedTuple

from mtloop.harness.core.spacing import join
from mtloop.harness.core.template import Kept, Template
from mtloop.harness.core.words import ends_in_run, is_han_or_kana
from mtloop.systems.models.vocabulary import Vocabulary


class Spelling(NamedTuple):
    tokens: tuple[int, ...]
    glued: bool  # written against the text before it
    extra: str = ""  # what its last token adds to a half-typed word


def spell(vocabulary: Vocabulary, part: Kept, glued: bool, before_blank: bool = False) -> list[Spelling]:
    """The usual spelling first. A half-typed word may also be the start of a longer token.

    So may Chinese or Japanese before a blank: its words are characters, and one token often holds several.
    """
    tokens = tuple(vocabulary.encode(part.text, glued) or [vocabulary.unknown])
    may_go_on = (part.open and ends_in_run(part.text)) or (before_blank and is_han_or_kana(part.text[-1]))
    longer = vocabulary.longer_spellings(vocabulary.encode_half_typed(part.text, glued)) if may_go_on else ()
    return [Spelling(tokens, glued), *(Spelling(others, glued, extra) for others, extra in longer)]


def with_neighbours_joined(parts: Iterable[Kept | None]) -> Template:
    """Kept parts with no blank between them become one, unless a word is still to be completed there."""
    joined: list[Kept | None] = []
    for part in parts:
        if part and joined and (last := joined[-1]) and not last.open:
            together = join(last.text, part.text)
            if not Template([last, part]).matches(together):
                together = f"{last.text} {part.text}"
            joined[-1] = Kept(together, part.open)
        else:
            joined.append(part)
    return Template(joined)
