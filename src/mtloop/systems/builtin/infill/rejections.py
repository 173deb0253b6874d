"""Which words the editor has rejected, and where. It reads texts and templates only, so any history will do."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from mtloop.harness.core.alignment import common_words
from mtloop.harness.core.protocol import Round
from mtloop.harness.core.template import Template
from mtloop.harness.core.words import RAW

ROUNDS_REMEMBERED = 50
MOST_WORDS = 2000  # of a text that is remembered: alignment takes their square


def rejections(history: Sequence[Round], template: Template) -> list[frozenset[str]]:
    """For the place before each kept word of `template`, and for its end.

    A word is rejected between the nearest words that were kept, so also on both sides of any that come between later.
    """
    recent = history[-ROUNDS_REMEMBERED:]
    # A revision also shows what its editor kept to the right of a prefix.
    later = [past.revision.template if past.revision else past.template for past in recent[1:]]
    kept: list[str] = []
    rejected = [frozenset[str]()]
    for past, revised in zip(recent, [*later, template], strict=False):
        now, offered = kept_words(revised), RAW.split(past.text or "")
        if len(now) > MOST_WORDS or (not revised and revised is not template):  # asked anew, nothing is judged
            continue
        carried = [frozenset[str]()] * (len(now) + 1)
        for old, new in _between_common_words(kept, now):
            carried[new] = [frozenset[str]().union(*rejected[old])] * (new.stop - new.start)
        for old, new in _between_common_words(offered if len(offered) <= MOST_WORDS else [], now):
            carried[new] = [words.union(offered[old.start : old.stop - 1]) for words in carried[new]]
        kept, rejected = now, carried
    return rejected if kept == kept_words(template) else [frozenset()] * (len(kept_words(template)) + 1)


def reads_only_prefixes(history: Sequence[Round], template: Template) -> bool:
    """Whether the editor leaves the text to the right of their cursor unread, so neither rejects nor deletes it."""
    return template == template.prefix() and any(
        past.revision and past.revision.template != past.template == past.revision.template.prefix()
        for past in history[-ROUNDS_REMEMBERED:]
    )


def kept_words(template: Template) -> list[str]:
    return [word for part in template.kept for word in RAW.split(part.text)]


def _between_common_words(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[slice, slice]]:
    """The places on either side from one common word to the next. Place n is before word n."""
    ends = [(-1, -1), *common_words(old, new), (len(old), len(new))]
    for (old_from, new_from), (old_to, new_to) in pairwise(ends):
        yield slice(old_from + 1, old_to + 1), slice(new_from + 1, new_to + 1)
