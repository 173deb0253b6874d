"""The places in a template where a model may write, and the text that its words and the kept parts make together."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from mtloop.harness.core.spacing import join
from mtloop.harness.core.template import Kept, Template
from mtloop.systems.search.kept_text import TextBuilder


class UnusableReply(Exception):
    """Why a round fails, as a sentence, and what the model wrote."""

    def __init__(self, reason: str, reply: str | None = None) -> None:
        self.reason, self.reply = reason, reply


@dataclass(frozen=True)
class Gap:
    before: Kept | None
    after: Kept | None
    is_blank: bool  # if not, it takes only the end of a half-typed word

    @property
    def is_in_word(self) -> bool:
        return self.before is not None and self.before.open


def gaps_of(template: Template) -> list[Gap]:
    """Each blank, and each half-typed word that no blank follows. Neighbouring kept parts must have been joined."""
    parts = [None, *template, None]
    return [
        Gap(parts[at - 1], parts[at + 1], True) if part is None else Gap(part, parts[at + 1], False)
        for at, part in enumerate(template, 1)
        if part is None or (part.open and (at == len(template.parts) or parts[at + 1]))
    ]


class Filling:
    """A text that grows gap by gap. The kept parts are copied from the template, never from a reply."""

    def __init__(self, template: Template) -> None:
        self.gaps: Sequence[Gap] = gaps_of(template)
        self.words = template.words
        self._builder = TextBuilder(template.words)
        if first := self.gaps[0].before:
            self._builder.keep(first)

    @property
    def text(self) -> str:
        return self._builder.finish()

    def fill(self, gap: Gap, words: str, glued: bool | None = None) -> None:
        """Writes the model's words and the kept part after them. `glued` is the model's spacing before that part."""
        words, before = re.sub(r"[ \t\r\n]+", " ", words), self.text
        if not gap.is_blank:
            inner = self.words.inner_offsets(before + words)
            words = words[: next(at for at in range(len(words) + 1) if len(before) + at not in inner)]
        self._builder.write(words if gap.is_in_word else join(before, words)[len(before) :])
        if gap.after:
            self._builder.keep(gap.after, glued)
