"""sacrebleu's search for TER's edits, with all the shifts that a step tries measured at once.

sacrebleu still proposes and chooses the shifts, so the result is its own. It measures them one by one, which takes
seconds for each sentence where letters are the words.
"""

from collections.abc import Iterator, Sequence
from math import ceil, floor
from typing import NamedTuple

import numpy as np
from sacrebleu.metrics import lib_ter

_UNREACHED = 2**30


class Edits(NamedTuple):
    insertions: int
    deletions: int
    substitutions: int
    shifts: int


def operations(start: list[str], goal: list[str]) -> Edits:
    """TER's edits from `start` to `goal`, by kind."""
    if not goal:
        return Edits(0, len(start), 0, 0)
    distance = lib_ter.BeamEditDistance(goal)
    shifts = candidates = 0
    while True:
        _, trace = distance(start)
        shifted, candidates = _best_shift(start, goal, trace, candidates)
        if shifted is None:
            return Edits(trace.count("i"), trace.count("d"), trace.count("s"), shifts)
        start, shifts = shifted, shifts + 1


def _best_shift(start: list[str], goal: list[str], trace: str, tried_before: int) -> tuple[list[str] | None, int]:
    """None if no shift helps, or the search has tried all that it may. Also how many it has tried in all."""
    asked: list[list[str]] = []  # `start` itself, and then each shift of it

    def note(words: list[str]) -> tuple[int, str]:
        asked.append(words)
        return 0, trace

    *_, tried = lib_ter._shift(start, goal, note, tried_before)
    if tried == tried_before or tried >= lib_ter._MAX_SHIFT_CANDIDATES:
        return None, tried
    distances = iter(_distances(asked, goal))
    gain, shifted, _ = lib_ter._shift(start, goal, lambda _: (next(distances), trace), tried_before)
    return (shifted if gain > 0 else None), tried


def _distances(texts: Sequence[list[str]], goal: list[str]) -> list[int]:
    """The edit distance of each to `goal`, within sacrebleu's beam. The texts are of one length."""
    numbers = {word: number for number, word in enumerate(goal)}
    ours = np.array([[numbers.get(word, -1) for word in text] for text in texts]).T  # [words, texts]
    theirs = np.array([-2, *(numbers[word] for word in goal)])[:, None]  # at j, the word that ends goal[:j]
    lengths = np.arange(len(goal) + 1, dtype=np.int32)[:, None]
    costs = np.full((len(goal) + 2, len(texts)), _UNREACHED, np.int32)  # at j + 1, of getting to goal[:j]
    costs[1:] = lengths
    filled = slice(None)
    for words, beam in zip(ours, _beams(len(ours), len(goal)), strict=True):
        cells = slice(beam.start + 1, beam.stop + 1)
        row = np.minimum(costs[beam] + (theirs[beam] != words), costs[cells] + 1)
        costs[filled] = _UNREACHED
        costs[cells] = np.minimum.accumulate(row - lengths[beam]) + lengths[beam]  # insertions
        filled = cells
    return [int(cost) for cost in costs[-1]]


def _beams(ours: int, theirs: int) -> Iterator[slice]:
    """For each of our words, the lengths of the goal's beginnings that sacrebleu tries to reach with it."""
    ratio = theirs / ours
    width = ceil(ratio / 2 + lib_ter._BEAM_WIDTH) if ratio / 2 > lib_ter._BEAM_WIDTH else lib_ter._BEAM_WIDTH
    for done in range(1, ours + 1):
        middle = floor(done * ratio)
        yield slice(max(0, middle - width), theirs + 1 if done == ours else min(theirs + 1, middle + width))
