"""Which words the editor has rejected, and where. It reads texts and templates only, so any history will do."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from mtloop.harness.core.alignment import common_words
from mtloop.harness.core.protocol import Round
from mtloop.harness.core.template import Template
from mtloop.harness.core.words import RAW

ROUNDS_REMEMBERED = 50
MOST_WORDS = 2000  # of a text that is remembered: alignment takes their square
_STRETCHES_REMEMBERED = 3


class Rejected(NamedTuple):
    """What the editor has removed from one place.

    People begin and end a blank at a wrong word, but often sweep over right ones on the way, or on to the end of the
    text. So only the words at the edges are `firm`, and the others are evidence.
    """

    words: frozenset[str] = frozenset()
    firm: frozenset[str] = frozenset()
    stretches: tuple[str, ...] = ()  # the last few as they stood, the latest last

    def with_stretch(self, stretch: str, to_the_end: bool) -> "Rejected":
        if not (words := RAW.split(stretch)):
            return self
        inner = words[1:] if to_the_end else words[1:-1]
        stretches = (*self.stretches, stretch)[-_STRETCHES_REMEMBERED:]
        return Rejected(self.words.union(words), self.firm.union(words).difference(inner), stretches)


def rejections(history: Sequence[Round], template: Template) -> list[Rejected]:
    """For the place before each kept word of `template`, and for its end.

    A word is rejected between the nearest words that were kept, so also on both sides of any that come between later.
    """
    kept: list[str] = []
    rejected = [Rejected()]
    for text, revised in verdicts(history, template):
        now, spans = kept_words(revised), RAW.spans(text)
        carried = [Rejected()] * (len(now) + 1)
        for old, new in _between_common_words(kept, now):
            carried[new] = [_together(rejected[old])] * (new.stop - new.start)
        ends = [0, *(end for _, end in spans)]
        for old, new in _between_common_words([text[start:end] for start, end in spans], now):
            stretch, to_the_end = text[ends[old.start] : ends[old.stop - 1]], old.stop == len(ends)
            carried[new] = [one.with_stretch(stretch, to_the_end) for one in carried[new]]
        kept, rejected = now, carried
    return rejected if kept == kept_words(template) else [Rejected()] * (len(kept_words(template)) + 1)


def verdicts(history: Sequence[Round], template: Template) -> Iterator[tuple[str, Template]]:
    """Each recent response, with what the editor made of it."""
    recent = history[-ROUNDS_REMEMBERED:]
    # A revision also shows what its editor kept to the right of a prefix.
    later = [past.revision.template if past.revision else past.template for past in recent[1:]]
    for past, revised in zip(recent, [*later, template], strict=False):
        if len(kept_words(revised)) <= MOST_WORDS and (revised or revised is template):  # asked anew, nothing is judged
            yield (past.text or "") if len(RAW.spans(past.text or "")) <= MOST_WORDS else "", revised


def reads_only_prefixes(history: Sequence[Round], template: Template) -> bool:
    """Whether the editor leaves the text to the right of their cursor unread, so neither rejects nor deletes it.

    An earlier revision may show it. Before there is one, it is taken for granted of whoever types a prefix.
    """
    if template != template.prefix():
        return False
    recent = history[-ROUNDS_REMEMBERED:]
    revisions = [(past.revision.template, past.template) for past in recent if past.revision]
    if any(made != sent == made.prefix() for made, sent in revisions):
        return True
    if not (template.kept and recent) or any(past.template != past.template.prefix() for past in recent):
        return False
    shown, prefix = (recent[-1].text or "").lstrip(), template.kept[0].text
    return not (shown.startswith(prefix) and shown[len(prefix) :][:1].isspace())  # or they only took words away


def kept_words(template: Template) -> list[str]:
    return [word for part in template.kept for word in RAW.split(part.text)]


def _together(places: Sequence[Rejected]) -> Rejected:
    """Places become one when the kept words between them are given up."""
    words, firm, stretches = zip(*places, strict=True)
    return Rejected(frozenset().union(*words), frozenset().union(*firm), max(stretches, key=len))


def _between_common_words(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[slice, slice]]:
    """The places on either side from one common word to the next. Place n is before word n."""
    ends = [(-1, -1), *common_words(old, new), (len(old), len(new))]
    for (old_from, new_from), (old_to, new_to) in pairwise(ends):
        yield slice(old_from + 1, old_to + 1), slice(new_from + 1, new_to + 1)
