"""The search for TER's edits (Snover et al. 2006), with exactly the result of sacrebleu's.

Each step makes the shift that lowers the edit distance most. That distance keeps to a beam round the diagonal, so it
is never below the plain one. rapidfuzz gives the plain distance of every shift, and only those that could still win
are measured within the beam. Each word is written as one character, so that a text is a string.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import ceil, floor
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

# All four are sacrebleu's.
_LONGEST_SHIFT = 10
_FARTHEST_MATCH = 50
_BEAM = 25
_MOST_TRIED = 1000  # shifts, in all steps together

_Shift = tuple[int, int, int]  # its length negated, its start and its target: of equal gains the least wins
# A row of the table of distances, in which bit j stands for the cell that ends with the goal's word j. It says which
# cells are one more than the cell before, which are one less, and to which a pairing or a deletion is a cheapest way.
_Row = tuple[int, int, int, int]


class Edits(NamedTuple):
    insertions: int
    deletions: int
    substitutions: int
    shifts: int


class _Alignment(NamedTuple):
    after: list[int]  # at j, how many of our words go with the goal's first j
    ours_right: list[int]  # for each word, how many in a row are matched from there on
    theirs_right: list[int]
    insertions: int


def operations(start: Sequence[str], goal: Sequence[str]) -> Edits:
    """TER's edits from `start` to `goal`, by kind."""
    if start == goal:
        return Edits(0, 0, 0, 0)
    if not (start and goal):
        return Edits(len(goal), len(start), 0, 0)
    letters = {word: chr(number) for number, word in enumerate(dict.fromkeys(goal), 1)}
    ours, theirs = ("".join([letters.get(word, "\0") for word in words]) for words in (start, goal))
    return _Search(ours, theirs).edits()


class _Search:
    def __init__(self, text: str, goal: str) -> None:
        self.text, self.goal, self.beams = text, goal, _beams(len(text), len(goal))
        self.places: dict[str, list[int]] = defaultdict(list)
        self.bits = dict.fromkeys(text + goal, 0)
        for place, word in enumerate(goal):
            self.places[word].append(place)
            self.bits[word] |= 1 << place
        self.distance, self.rows = self._measure(text, [((1 << len(goal)) - 1, 0, 0, 0)])

    def edits(self) -> Edits:
        made, allowed = 0, _MOST_TRIED
        while True:
            alignment = self._align()
            shifts: list[_Shift] = []
            for some in self._shifts(alignment):
                shifts += some
                if len(shifts) >= allowed:
                    break
            allowed -= len(shifts)
            if allowed <= 0 or not self._make_best(set(shifts)):
                deletions = alignment.insertions + len(self.text) - len(self.goal)
                return Edits(alignment.insertions, deletions, self.distance - alignment.insertions - deletions, made)
            made += 1

    def _measure(self, text: str, rows: list[_Row]) -> tuple[int, list[_Row]]:
        """Adds the rows that are missing, each in one go as the bits of an integer (Myers 1999, Hyyrö 2001).

        It is enough to hide the matches outside the beam, as without them no way outside is cheaper than one inside.
        """
        bits, done, everywhere = self.bits, len(rows) - 1, rows[0][0]
        rises, falls, _, _ = rows[-1]
        for word, (may_pair, may_delete) in zip(text[done:], self.beams[done:], strict=True):
            matches = bits[word] & may_pair
            level = (((matches & rises) + rises) ^ rises) | matches | falls  # equal to the cell diagonally before
            grown = falls | ~(level | rises)  # one more than the cell above
            carried = grown << 1 | 1
            rises = ((level & rises) << 1 | ~(level | carried)) & everywhere
            falls = level & carried & everywhere
            rows.append((rises, falls, matches | (may_pair & ~level), grown & may_delete))
        return len(text) + rises.bit_count() - falls.bit_count(), rows

    def _align(self) -> _Alignment:
        """The cheapest way, from its end. On a tie it pairs, or else deletes."""
        text, goal, rows = self.text, self.goal, self.rows
        our, their, insertions = len(text), len(goal), 0
        after, ours_right, theirs_right = [0] * (their + 1), [0] * (our + 1), [0] * (their + 1)
        while their:
            _, _, by_pairing, by_deleting = rows[our]
            after[their], bit = our, 1 << (their - 1)
            if by_pairing & bit:
                our, their = our - 1, their - 1
                if text[our] == goal[their]:
                    ours_right[our], theirs_right[their] = ours_right[our + 1] + 1, theirs_right[their + 1] + 1
            elif by_deleting & bit:
                our -= 1
            else:
                their, insertions = their - 1, insertions + 1
        return _Alignment(after, ours_right, theirs_right, insertions)

    def _shifts(self, alignment: _Alignment) -> Iterator[list[_Shift]]:
        """For each stretch that both texts have, and that holds an error in both, the places where it might go."""
        text, goal, places = self.text, self.goal, self.places
        after, ours_right, theirs_right, _ = alignment
        for our, word in enumerate(text):
            if (right := ours_right[our]) >= _LONGEST_SHIFT:
                continue
            for their in places.get(word, ()):
                paired = after[their + 1] - our
                if paired == 1 or not -_FARTHEST_MATCH <= our - their <= _FARTHEST_MATCH:
                    continue
                length = (right if right > theirs_right[their] else theirs_right[their]) + 1
                while (
                    text[our : our + length] == goal[their : their + length]
                    and length <= min(_LONGEST_SHIFT, len(text) - our)
                    and not 0 < paired <= length  # or it would move within itself
                ):
                    yield [(-length, our, target) for target in set(after[their : their + length + 1])]
                    length += 1

    def _make_best(self, shifts: set[_Shift]) -> bool:
        """Whether any of them lowers the distance."""
        text, goal, plain = self.text, self.goal, Levenshtein.distance
        hopes = [(bound, shift) for shift in shifts if (bound := plain(_shifted(text, shift), goal)) < self.distance]
        best, rows = (self.distance, (-_LONGEST_SHIFT - 1, 0, 0)), self.rows
        for bound, shift in sorted(hopes):
            if (bound, shift) > best:
                break
            shifted = _shifted(text, shift)
            distance, its_rows = self._measure(shifted, rows[: min(shift[1:]) + 1])
            if (distance, shift) < best:
                best, self.text, self.distance, self.rows = (distance, shift), shifted, distance, its_rows
        return self.rows is not rows


def _shifted(text: str, shift: _Shift) -> str:
    negated, start, target = shift
    end = start - negated
    if target < start:
        return f"{text[:target]}{text[start:end]}{text[target:start]}{text[end:]}"
    if target <= end:  # a target within the stretch says where the stretch will start
        target -= negated
    return f"{text[:start]}{text[end:target]}{text[start:end]}{text[target:]}"


def _beams(ours: int, theirs: int) -> list[tuple[int, int]]:
    """For each of our words, as bits, the cells that a pairing and a deletion may lead to within sacrebleu's beam."""
    if theirs < _BEAM:
        return [(-1, -1)] * ours
    ratio = theirs / ours
    width = ceil(ratio / 2 + _BEAM) if ratio / 2 > _BEAM else _BEAM
    beams, above = [], -1
    for done in range(1, ours + 1):
        middle = floor(done * ratio)
        cells = (1 << (middle + width)) - (1 << (middle - width) if middle > width else 1)  # bit j: the goal's first j
        beams.append((cells >> 1 & above, (cells & above) >> 1))
        above = cells
    return beams
