"""What an editor reads and does in a dialogue. The counts hold no rates, so stored ones serve any model.

Target text is measured as typists measure it, in words of five letters. So a long compound counts for more than an
article, a half-typed word counts in part, and a script needs no spaces.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise, repeat, takewhile
from typing import NamedTuple

import numpy as np
import regex
from rapidfuzz.distance import Postfix, Prefix

from mtloop.harness.core.alignment import common_words, post_edit
from mtloop.harness.core.dialogue import Dialogue, is_unlogged
from mtloop.harness.core.protocol import Round
from mtloop.harness.core.revision import Revision, Span
from mtloop.harness.core.tags import without_placeholders
from mtloop.harness.core.words import HAN_OR_KANA, THAI_AND_ALIKE, WordRule
from mtloop.harness.measures.costs import paper_cost
from mtloop.harness.measures.effort.model import COUNTED, Allowance, shipped_model

LETTERS_IN_A_WORD = 5
_SEGMENTS_KEPT = 4096  # with the counts that are the same for every system
_PIECES_KEPT = 8192  # with their lengths; most are a word or a space, and recur
_SHORTEST_STEM = 3  # characters
_MOST_MENDED = 4  # words in a row; more are written anew, and would share stems by chance
# A character of these scripts says as much as so many letters, and takes about as many keys. Assumed, not fitted.
_LETTERS_OF = {r"\p{Han}": 3, r"\p{Hangul}": 2.5, r"[\p{Hiragana}\p{Katakana}ーｰ]": 1.5, r"[\p{L}\p{N}\p{M}]": 1}
_spaced_word = regex.compile(rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{HAN_OR_KANA}{THAI_AND_ALIKE}\p{{Hangul}}]]+", regex.V1)


@cache
def _letters(character: str) -> float:
    return next((letters for script, letters in _LETTERS_OF.items() if regex.match(script, character)), 0)


@cache
def _keys(character: str) -> float:
    return 0 if character.isspace() else max(_letters(character), 1)


_NO_LETTERS = bytes(code for code in range(256) if not _letters(chr(code)))  # of Latin-1


@lru_cache(maxsize=_PIECES_KEPT)
def length_in_words(text: str) -> float:
    """Spaces and punctuation are not counted."""
    if len(latin := text.encode("latin-1", "ignore")) == len(text):  # the same count, many times as fast
        return len(latin.translate(None, _NO_LETTERS)) / LETTERS_IN_A_WORD
    return sum(map(_letters, text)) / LETTERS_IN_A_WORD


def words_read(text: str) -> float:
    """Any text at all takes a glance."""
    return max(length_in_words(text), 1) if text.strip() else 0


class Edits(NamedTuple):
    """The counts of one revision."""

    typed_word: float = 0
    deleted_word: float = 0
    typed_character: float = 0
    place: float = 0


def edits_of(revision: Revision, after: Revision | None = None) -> Edits:
    """`after` is the revision before it, from which a person who works left to right goes straight on."""
    pieces = [piece for span in revision.spans for piece in _pieces(span)]
    typed = "".join(piece.text for piece in pieces if piece.is_edit)
    removed = (span for span in revision.spans if span.op != "keep")
    deleted = sum(span.op != "blank" if span.old is None else length_in_words(span.old) for span in removed)
    places = sum(min(gap, 1) for gap in _gaps(pieces, _cursor(after)))
    return Edits(length_in_words(typed), deleted, sum(map(_keys, typed)), places)


class _Piece(NamedTuple):
    is_edit: bool
    text: str  # as the revision leaves it


def _is_edit(span: Span) -> bool:
    return span.op != "keep" and (span.op == "blank" or span.old is None or bool((span.old + span.new).strip()))


def _pieces(span: Span) -> Iterator[_Piece]:
    """A replacement is stored by whole words, but people mend an ending or a prefix and leave the stem."""
    old = (span.old or "").split() if span.op == "replace" and span.new.strip() else []
    if not 0 < len(old) <= _MOST_MENDED:
        yield _Piece(_is_edit(span), span.new)
        return
    for word in span.new.split():
        start, end = max(map(Prefix.similarity, repeat(word), old)), max(map(Postfix.similarity, repeat(word), old))
        if max(start, end) < _SHORTEST_STEM:
            yield _Piece(True, word)
        elif start >= end:
            yield from (_Piece(False, word[:start]), _Piece(True, word[start:]))
        else:
            yield from (_Piece(True, word[:-end]), _Piece(False, word[-end:]))


def _gaps(pieces: Sequence[_Piece], cursor: str | None) -> Iterator[float]:
    """For each edit, the words since the one before. A place that is under a word away counts in part."""
    kept, is_first = "", True
    for piece in pieces:
        if not piece.is_edit:
            kept += piece.text
            continue
        if not is_first:
            yield length_in_words(kept)
        elif cursor is not None and kept.startswith(cursor):
            yield length_in_words(kept.removeprefix(cursor))
        else:
            yield 1
        kept, is_first = "", False


def _cursor(revision: Revision | None) -> str | None:
    """The text before its first blank, if nothing to the right of that was touched."""
    if revision is None:
        return None
    before = list(takewhile(lambda span: span.op != "blank", revision.spans))
    if any(map(_is_edit, revision.spans[len(before) + 1 :])):
        return None
    return "".join(span.new for span in before).strip()


class Finish(NamedTuple):
    """Finishing a text by hand."""

    edits: Edits
    distance: float  # from the target, 0 to 1: see Allowance.distance


def finish_of(revision: Revision) -> Finish:
    whole = length_in_words("".join(span.new for span in revision.spans))
    lacking = length_in_words("".join(span.new for span in revision.spans if span.op != "keep"))
    removed = length_in_words("".join(span.old or "" for span in revision.spans if span.op != "keep"))
    return Finish(edits_of(revision), Allowance.distance(lacking / whole, (lacking - removed) / whole) if whole else 1)


def nearest(finishes: Sequence[Finish]) -> Finish:
    """The quickest at the shipped rates, so that it is the same reference under any other rates."""
    if len(finishes) == 1:
        return finishes[0]
    model = shipped_model()
    edits, distances = (np.array(column, float) for column in zip(*finishes, strict=True))
    return finishes[int(np.argmin(edits @ model.rates[EDITS] * model.allowance.at(distances)))]


def reading_of(response: Sequence[str], known: Sequence[str]) -> tuple[float, float, int]:
    """New words, words seen before, and how many of `known` it has passed. Reading starts at the first change."""
    same = Prefix.similarity(response, known)
    response, known = response[same:], known[same:]
    pairs = common_words(response, known) if response and known else []
    seen = length_in_words("".join(response[our] for our, _ in pairs))
    return length_in_words("".join(response)) - seen, seen, same + (pairs[-1][1] + 1 if pairs else 0)


EDITS = slice(COUNTED.index(Edits._fields[0]), COUNTED.index(Edits._fields[-1]) + 1)
# After the counts of `COUNTED`, a row has these. From `distance` on, all rows of a dialogue have the same.
WAIT, UNTIMED, IS_FIRST, FIRST_READ, DISTANCE = range(len(COUNTED), len(COUNTED) + 5)
TO_FINAL, TO_NEAREST, FROM_SCRATCH = (slice(start, start + 4) for start in range(DISTANCE + 1, DISTANCE + 13, 4))


@dataclass(frozen=True)
class Counts:
    """A row has a revision, the wait for its response, and the reading of that. The first has the source too."""

    words: WordRule
    to_reference: bool = False  # whether the editor had to reach the reference, for which another might stand
    width = FROM_SCRATCH.stop

    @property
    def signature(self) -> str:
        nearest_by = shipped_model().digest if self.to_reference else "none"
        return f"effort-counts|words:{self.words.name}|nearest:{nearest_by}|version:6"

    def of(self, dialogue: Dialogue) -> Iterator[Sequence[float]]:
        texts, revisions = _responses(dialogue), dialogue.revisions
        first = texts[0] or ""
        is_plain = len(dialogue.rounds) == 1 and dialogue.rounds[0].revision is None
        # The allowance and By hand go by whole words, so that they are the same for all who had this first response.
        reuses = is_plain and not (self.to_reference and _cuts_a_word(dialogue.closing))
        to_final = self._finish(dialogue.closing if reuses else post_edit(first, dialogue.closing.text, self.words))
        whole = self._of_whole(dialogue, first, to_final)
        source = 1, _source_words(self, dialogue.segment.source)
        readings = [*self._readings(dialogue, texts), (0, 0, 0)]
        for number, past in enumerate([*dialogue.rounds, Round()]):
            revision, asked = revisions[number], past.revision is not None
            if reuses and number:
                edits = to_final.edits
            else:
                edits = self.edits(revision, revisions[number - 1] if number else None) if revision else Edits()
            waited = asked * (past.ms or 0) / 1000, asked and past.ms is None
            yield *((0, 0) if number else source), *readings[number], *edits, asked, *waited, not number, *whole

    def source_words(self, source: str) -> float:
        """Each run of letters is one, as a long word is understood about as fast. Unspaced text goes by length."""
        unspaced, runs = _spaced_word.subn("", without_placeholders(source) if self.words.tagged else source)
        return float(max(runs + length_in_words(unspaced), 1))

    def edits(self, revision: Revision, after: Revision | None) -> Edits:
        return edits_of(self._in_keys(revision), after and self._in_keys(after))

    def _finish(self, revision: Revision) -> Finish:
        return finish_of(self._in_keys(revision))

    def _in_keys(self, revision: Revision) -> Revision:
        """A placeholder is placed with one key, as a punctuation mark is."""
        if not self.words.tagged:
            return revision
        keys = self.words.keys
        return Revision(Span(one.op, one.old and keys(one.old), keys(one.new), one.open) for one in revision.spans)

    def _of_whole(self, dialogue: Dialogue, first: str, to_final: Finish) -> tuple[float, ...]:
        final = dialogue.closing.text
        others = [one.strip() for one in dialogue.segment.other_references if self.to_reference and one.strip()]
        to_nearest = nearest([to_final, *(self._finish(post_edit(first, one, self.words)) for one in others)])
        scratch = nearest([_from_scratch(self, one) for one in (final, *others)])
        return words_read(first), to_nearest.distance, *to_final.edits, *to_nearest.edits, *scratch.edits

    def _readings(self, dialogue: Dialogue, texts: Sequence[str | None]) -> Iterator[tuple[float, float, float]]:
        """The first text is read whole. It is a draft, if the editor revised one before any response."""
        unread: list[str] = []  # of the first text, to the right of where the editor has got
        has_read = False
        for number, (past, text) in enumerate(zip(dialogue.rounds, texts, strict=True)):
            draft = words_read(_revised_text(past.revision)) if past.revision and not number else 0
            if text is None:
                yield draft, 0, 0
                continue
            following = dialogue.rounds[number + 1] if number + 1 < len(texts) else None
            if past.revision is None:
                yield (0, words_read(text), 0) if has_read else (words_read(text), 0, 0)
                unread, has_read = self.words.split(text[_reach(following, text) :]), True
                continue
            held = self.words.split(_held_text(past))
            new, seen, passed = reading_of(self.words.split(text[: _reach(following, text)]), [*held, *unread])
            unread = unread[max(passed - len(held), 0) :] if _stops_early(following) else []
            yield (draft, new, seen) if has_read or draft else (new, 0, seen)
            has_read = True


class Version1Counts(Counts):
    """As the rates of a version 1 file were fitted: whole words, and a place for each span."""

    @property
    def signature(self) -> str:
        return f"{super().signature}|as-in:1"

    def source_words(self, source: str) -> float:
        return self.words.source_words(source)

    def edits(self, revision: Revision, after: Revision | None) -> Edits:
        touched = [span for span in revision.spans if span.op != "keep"]
        typed = sum(not character.isspace() for span in touched for character in self.words.keys(span.new))
        return Edits(0, paper_cost(revision, self.words) - typed, typed, len(touched))

    def _finish(self, revision: Revision) -> Finish:
        return Finish(self.edits(revision, None), 1)


@lru_cache(maxsize=_SEGMENTS_KEPT)
def _source_words(counts: Counts, source: str) -> float:
    return counts.source_words(source)


@lru_cache(maxsize=_SEGMENTS_KEPT)
def _from_scratch(counts: Counts, target: str) -> Finish:
    return counts._finish(Revision([Span("insert", "", target)]))


def _cuts_a_word(revision: Revision) -> bool:
    """Whether a span begins inside a word, of the old text or of the new."""
    sides = [span.old for span in revision.spans], [span.new for span in revision.spans]
    return any((left[-1] + right[0]).isalnum() for side in sides for left, right in pairwise(filter(None, side)))


def _responses(dialogue: Dialogue) -> list[str | None]:
    """None for one that failed. One that was not logged is known from the revision that was made of it."""
    rounds = zip(dialogue.rounds, dialogue.revisions[1:], strict=True)
    return [_revised_text(revision) if revision and is_unlogged(past) else past.text for past, revision in rounds]


def _revised_text(revision: Revision) -> str:
    return "".join(span.new if span.old is None else span.old for span in revision.spans)


def _stops_early(asking: Round | None) -> bool:
    """Whether the editor left the text right of their last edit alone and sent only a prefix, so did not read on."""
    if asking is None or asking.revision is None or len(asking.template.kept) > 1:
        return False
    *before, last = asking.revision.spans or [Span("blank")]
    return last.op == "keep" and bool(before) and len(asking.revision.template.kept) > len(asking.template.kept)


def _reach(following: Round | None, text: str) -> int:
    """How many characters of a response are read: all, or up to the end of the word that is corrected."""
    if following is None or following.revision is None or not _stops_early(following):
        return len(text)
    rest = following.revision.spans[-1].new
    wrong = regex.match(r"\s*(?:\p{Han}|[^\s\p{Han}]*)", rest)
    return max(len(text) - len(rest) + (wrong.end() if wrong else 0), 0)


def _held_text(asking: Round) -> str:
    """What the editor kept and typed, as far as they had read."""
    spans = asking.revision.spans if asking.revision else ()
    return "".join(" " if span.op == "blank" else span.new for span in (spans[:-1] if _stops_early(asking) else spans))
