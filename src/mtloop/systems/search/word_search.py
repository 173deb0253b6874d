"""Which words that begin with some letters a model expects anywhere in its output, and how much.

A few weighted paths stand for all that the model might write (Fearnhead and Clifford 2003). Wherever one of them
could go on with the letters, a short branch spells the word out. Paths and branches share each decoder step.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from mtloop.harness.core.template import Kept
from mtloop.harness.core.words import RAW
from mtloop.systems.model.vocabulary import Vocabulary
from mtloop.systems.search.next_words import Spellings, Tokens, spellings_of
from mtloop.systems.search.rule import Allowed
from mtloop.systems.search.stepper import Stepper

_PATHS, _BRANCHES = 5, 4
_SHARPNESS = 1.4  # the power of a path's probabilities: a small model's own samples soon stop making sense
_CHOICES = 4  # tokens, for each path or branch
_LONGEST_WORD = 10  # tokens
_OTHER_CASE = 0.05  # what a word counts for if its first letter has the other case
_NEGLIGIBLE = 0.01  # of all paths, and of the most that was found for one word

Scores = NDArray[np.float32]  # in NumPy, as torch's small operations would take as long as the decoder


class _Path(NamedTuple):
    mass: float
    tokens: Tokens = ()
    fill: int = 0
    row: int = 0  # of its parent, in the last step


class _Branch(NamedTuple):
    mass: float
    tokens: Tokens
    start: int  # of the word, in `tokens`
    spellings: Spellings
    spelled: int | None  # how many of `tokens` it took to write the letters
    row: int


class WordSearch:
    def __init__(self, vocabulary: Vocabulary, masks: Tensor, letters: str, is_wanted: Callable[[str], bool]) -> None:
        """Words that are not wanted are found too, but do not end the search for others."""
        self.vocabulary, self.letters, self.is_wanted = vocabulary, letters, is_wanted
        self.device, self.text = masks.device, masks[Allowed.TEXT].cpu().numpy()
        self.any_text = np.flatnonzero(self.text == 0)
        self.continuing = np.flatnonzero((self.text == 0) & (masks[Allowed.NEW_WORD].cpu().numpy() != 0))
        cases = {letters[0].swapcase() + letters[1:]: _OTHER_CASE, letters: 1.0}
        self.openings = {
            glued: [(spellings_of(vocabulary, Kept(case, True), glued), share) for case, share in cases.items()]
            for glued in (False, True)
        }
        self.spelled = {token for each in self.openings.values() for one, _ in each for token in one.tokens}
        self._following: dict[tuple[Spellings, Tokens], NDArray[np.intp]] = {}

    @torch.inference_mode()
    def expected(self, stepper: Stepper, closers: Sequence[int], limit: int) -> dict[str, float]:
        """How often each word is expected in the last fill. Each ends in its closer, and all within `limit`."""
        paths, branches, found = [_Path(1.0)], list[_Branch](), defaultdict[str, float](float)
        chance, most = Random(0), 0.0
        while paths or branches:
            rows: list[_Path | _Branch] = [*paths, *branches]
            last = [one.tokens[-1] if one.tokens else self.vocabulary.start for one in rows]
            tokens, parents = torch.tensor([[last], [[one.row for one in rows]]], device=self.device)
            scores = stepper.step(tokens, parents)[0].float().cpu().numpy()
            further: list[_Branch] = []
            for row, path in enumerate(paths):
                if path.fill == len(closers) - 1:
                    further += self._branched(path, scores[row], row)
            for row, branch in enumerate(branches, len(paths)):
                ending, going_on = self._spelled_on(branch, scores[row], row)
                further += going_on
                if ending > 0:
                    found[word := self._word(branch)] += ending
                    most = max(most, ending * self.is_wanted(word))
            going = (self._extended(one, scores[row], row, closers) for row, one in enumerate(paths))
            paths = _resampled([one for each in going for one in each if len(one.tokens) < limit], _PATHS, chance)
            branches = [one for one in _merged(further)[:_BRANCHES] if one.mass > most * _NEGLIGIBLE]
        return found

    def _extended(self, path: _Path, scores: Scores, row: int, closers: Sequence[int]) -> Iterator[_Path]:
        closer = closers[path.fill]
        choices = dict(_best(scores + self.text)) | {closer: scores.item(closer)}
        shares = {token: math.exp(_SHARPNESS * score) for token, score in choices.items()}
        total = sum(shares.values())
        for token, share in shares.items():
            if share > 0 and (fill := path.fill + (token == closer)) < len(closers):
                yield _Path(path.mass * share / total, (*path.tokens, token), fill, row)

    def _branched(self, path: _Path, scores: Scores, row: int) -> Iterator[_Branch]:
        """A word is written against an opening quote or bracket, and against nothing else."""
        before = self.vocabulary.text(path.tokens[-1]) if path.tokens else ""
        may_glue = before[-1:] in tuple('([„“"«»‚/') if before else self.vocabulary.starts_glued
        for glued in {False, may_glue}:
            for spellings, share in self.openings[glued]:
                stem = _Branch(path.mass * share, path.tokens, len(path.tokens), spellings, None, row)
                yield from self._spelled_on(stem, scores, row)[1]

    def _spelled_on(self, branch: _Branch, scores: Scores, row: int) -> tuple[float, list[_Branch]]:
        """The mass of the word if it ends here, and the ways for it to go on."""
        own = branch.tokens[branch.start :]
        if branch.spelled is None:
            key = branch.spellings, own
            if key not in self._following:
                self._following[key] = np.array(branch.spellings.following[own])
            ending, tokens = 0.0, self._following[key]
        else:
            tokens = self.any_text if own[-1] in self.vocabulary.unfinished else self.continuing
            ending = max(1 - float(np.exp(scores[tokens]).sum()), 0.0)
        going_on = []
        for place, score in _best(scores[tokens]):
            token = tokens.item(place)
            is_spelled = branch.spelled is None and (*own, token) in branch.spellings.extras
            spelled = len(branch.tokens) + 1 if is_spelled else branch.spelled
            mass = branch.mass * math.exp(score)
            going_on.append(_Branch(mass, (*branch.tokens, token), branch.start, branch.spellings, spelled, row))
        return branch.mass * ending, going_on if len(own) < _LONGEST_WORD + len(self.letters) else []

    def _word(self, branch: _Branch) -> str:
        given, own = branch.tokens[: branch.spelled], branch.tokens[branch.spelled :]
        rest = branch.spellings.extras[given[branch.start :]] + self.vocabulary.decode(own, given)
        return max(RAW.split(self.letters + rest)[0], self.letters, key=len)


def _best(scores: Scores) -> Iterator[tuple[int, float]]:
    """The best places, with their scores, which it overwrites."""
    for _ in range(_CHOICES):
        place = int(scores.argmax())
        if not scores[place] > -np.inf:
            return
        yield place, scores.item(place)
        scores[place] = -np.inf


def _merged(branches: Sequence[_Branch]) -> list[_Branch]:
    """The heaviest first. Of those that spell the same, the heaviest goes on for all."""
    by_spelling: dict[Tokens, _Branch] = {}
    for branch in sorted(branches, key=lambda one: -one.mass):
        known = by_spelling.get(own := branch.tokens[branch.start :])
        by_spelling[own] = known._replace(mass=known.mass + branch.mass) if known else branch
    return sorted(by_spelling.values(), key=lambda one: -one.mass)


def _resampled(paths: Sequence[_Path], count: int, chance: Random) -> list[_Path]:
    """The heavy ones as they are, and an even draw of the others, which then share their mass."""
    left = sorted((one for one in paths if one.mass > _NEGLIGIBLE), key=lambda one: -one.mass)
    kept, rest = list[_Path](), sum(one.mass for one in left)
    while left and len(kept) < count and (len(left) + len(kept) <= count or left[0].mass * (count - len(kept)) >= rest):
        kept.append(left.pop(0))
        rest -= kept[-1].mass
    share = rest / max(count - len(kept), 1)
    due = chance.random() * share
    for path in left:
        if (due := due - path.mass) < 0 and len(kept) < count:
            kept.append(path._replace(mass=share))
            due += share
    return kept
