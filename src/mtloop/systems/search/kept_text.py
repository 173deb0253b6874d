"""A template's kept text in a search: the tokens that count as it, and how it is joined with the model's text."""

import re
from typing import NamedTuple

from mtloop.harness.core.spacing import join, separate
from mtloop.harness.core.template import Kept, Template
from mtloop.harness.core.words import RAW, WordRule, ends_in_run, is_unspaced
from mtloop.systems.model.vocabulary import Vocabulary

_MOST_COMPLETIONS = 64  # for each token that a half-typed word may end in


class Spelling(NamedTuple):
    tokens: tuple[int, ...]
    glued: bool  # written against the text before it
    extra: str = ""  # what its last token adds to a half-typed word


def spell(
    vocabulary: Vocabulary, part: Kept, glued: bool, before_blank: bool = False, most: int | None = _MOST_COMPLETIONS
) -> list[Spelling]:
    """The usual spelling first. A half-typed word may also be the start of a longer token.

    So may a script without spaces before a blank: its words are letters, and one token often holds several.
    """
    tokens = tuple(vocabulary.encode(part.text, glued) or [vocabulary.unknown])
    may_go_on = (part.open and ends_in_run(part.text)) or (before_blank and is_unspaced(part.text[-1]))
    longer = vocabulary.longer_spellings(vocabulary.encode_half_typed(part.text, glued), most) if may_go_on else ()
    last = part.text[-1]
    allowed = ((others, extra) for others, extra in longer if part.open or RAW.split(last + extra)[0] == last)
    return [Spelling(tokens, glued), *(Spelling(others, glued, extra) for others, extra in allowed)]


def with_neighbours_joined(template: Template) -> Template:
    """Kept parts with no blank between them become one, unless a word is still to be completed there."""
    joined: list[Kept | None] = []
    for part in template:
        if part and joined and (last := joined[-1]) and not last.open:
            together = join(last.text, part.text)
            if not Template([last, part]).matches(together, template.words):
                together = f"{last.text} {part.text}"
            joined[-1] = Kept(together, part.open)
        else:
            joined.append(part)
    return Template(joined, template.rule)


class TextBuilder:
    """Puts a response together from the model's text and the kept text, which never passes through the vocabulary."""

    def __init__(self, words: WordRule = RAW) -> None:
        self._words = words
        self._text = ""
        self._boundaries: list[int] = []  # offsets that must not lie inside a word
        self._holes: list[int] = []  # for each, how many characters other than spaces stand before it

    def write(self, text: str) -> None:
        # A model may open a fill as it opens a sentence, with a space, which Chinese or Thai does not take.
        unspaced = is_unspaced(self._text[-1:]) and is_unspaced(text.lstrip()[:1])
        self._text += re.sub(" +", " ", text.lstrip() if unspaced else text)

    def keep(self, part: Kept, glued: bool | None = None) -> None:
        """If the model has not said whether a space goes before `part`, punctuation decides."""
        before = self._text.rstrip()
        self._text = join(before, part.text) if glued is None else f"{before}{'' if glued else ' '}{part.text}"
        self._boundaries.append(len(self._text) - len(part.text))
        if not part.open:
            self._boundaries.append(len(self._text))

    def leave_hole(self) -> None:
        self._boundaries.append(len(self._text.rstrip()))
        self._holes.append(len("".join(self._text.split())))

    def finish(self) -> str:
        return separate(self._text, self._boundaries, self._words).strip()

    def holes(self) -> list[int]:
        """Their offsets in the finished text, each at the end of the word before it."""
        ends = [0, *(offset for offset, character in enumerate(self.finish(), 1) if not character.isspace())]
        return sorted({ends[count] for count in self._holes})
