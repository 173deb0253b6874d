"""Puts a response together from the model's text and the kept text, which never passes through the vocabulary."""

import re

from mtloop.harness.core.spacing import join, separate
from mtloop.harness.core.template import Kept
from mtloop.harness.core.words import is_han_or_kana


class Writing:
    def __init__(self) -> None:
        self._text = ""
        self._boundaries: list[int] = []  # offsets that must not lie inside a word
        self._holes: list[int] = []  # for each, how many characters other than spaces stand before it

    def write(self, text: str) -> None:
        # A model may open a fill as it opens a sentence, with a space, which Chinese and Japanese do not take.
        unspaced = is_han_or_kana(self._text[-1:]) and is_han_or_kana(text.lstrip()[:1])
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
        return separate(self._text, self._boundaries).strip()

    def holes(self) -> list[int]:
        """Their offsets in the finished text, each at the end of the word before it."""
        ends = [0, *(offset for offset, character in enumerate(self.finish(), 1) if not character.isspace())]
        return sorted({ends[count] for count in self._holes})
