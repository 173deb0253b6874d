"""Which words that begin with some letters a model expects anywhere in its output, and how much.

A few weighted paths stand for all that the model might write (Fearnhead and Clifford 2003). Wherever one of them
could go on with the letters, a short branch spells the word out. Paths and branches share each decoder step.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from random import Random
from typing import NamedTuple, TypeVar

import torch
from torch import Tensor

from mtloop.harness.core.template import Kept
from mtloop.harness.core.words import RAW, ends_in_run
from mtloop.systems.model.vocabulary import Vocabulary
from mtloop.systems.search.next_words import Spellings, Tokens, spellings_of
from mtloop.systems.search.rule import Allowed
from mtloop.systems.search.stepper import Stepper, best_of

PATHS, BRANCHES = 6, 6
SHARPNESS = 1.4  # the power of a path's probabilities: a small model's own samples soon stop making sense
_CHOICES = 4  # tokens, for each path or branch
_LONGEST_WORD = 10  # tokens
_OTHER_CASE = 0.05  # what a word counts for if its first letter has the other case
_NEGLIGIBLE = 1e-3  # of the most that was found for one word


class Sighting(NamedTuple):
    word: str
    mass: float  # how often the word is expected there
    before: Tokens  # the output up to it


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


Row = TypeVar("Row", _Path, _Branch)


@dataclass(frozen=True)
class Places:
    """An output is fills, each ended by its closer. The word is looked for in the last."""

    closers: Sequence[int]
    limit: int  # of tokens
    opens_fill: bool = False  # the word is that fill's first


class WordSearch:
    def __init__(self, vocabulary: Vocabulary, masks: Tensor, letters: str, is_wanted: Callable[[str], bool]) -> None:
        """Words that are not wanted are found too, but do not end the search for others."""
        self.vocabulary, self.letters, self.is_wanted = vocabulary, letters, is_wanted
        self.text = masks[Allowed.TEXT]
        self.continuing = self.text.masked_fill(masks[Allowed.NEW_WORD] == 0, -torch.inf)
        cases = {letters[0].swapcase() + letters[1:]: _OTHER_CASE, letters: 1.0}
        self.openings = {
            glued: [(spellings_of(vocabulary, Kept(case, True), glued), share) for case, share in cases.items()]
            for glued in (False, True)
        }
        self.spelled = {token for each in self.openings.values() for one, _ in each for token in one.tokens}
        self._following: dict[tuple[Spellings, Tokens], Tensor] = {}

    @torch.inference_mode()
    def sightings(self, stepper: Stepper, places: Places) -> list[Sighting]:
        paths, branches, found = [_Path(1.0)], list[_Branch](), list[Sighting]()
        chance, most = Random(0), 0.0
        while rows := [*paths, *branches]:
            last = [one.tokens[-1] if one.tokens else self.vocabulary.start for one in rows]
            scores = stepper.step(self._tensor([last]), self._tensor([[one.row for one in rows]]))[0]
            further: list[_Branch] = []
            for row, path in enumerate(paths):
                if _may_hold_word(path, places):
                    further += self._branched(path, scores[row], row)
            for row, branch in enumerate(branches, len(paths)):
                ending, going_on = self._spelled_on(branch, scores[row], row)
                further += going_on
                if ending > 0:
                    found.append(Sighting(self._word(branch), ending, branch.tokens[: branch.start]))
                    most = max(most, ending * self.is_wanted(found[-1].word))
            paths = _resampled(list(self._extended(paths, scores, places)), PATHS, chance)
            branches = [one for one in _merged(further)[:BRANCHES] if one.mass > most * _NEGLIGIBLE]
        return found

    def _extended(self, paths: Sequence[_Path], scores: Tensor, places: Places) -> Iterator[_Path]:
        if not paths:
            return
        best, tokens = (part.tolist() for part in best_of(scores[: len(paths)] + self.text, _CHOICES))
        for row, path in enumerate(paths):
            closer, is_last = places.closers[path.fill], path.fill == len(places.closers) - 1
            if len(path.tokens) >= places.limit or (is_last and places.opens_fill):
                continue
            choices = dict(zip(tokens[row], best[row], strict=True)) | {closer: scores[row, closer].item()}
            shares = {token: math.exp(SHARPNESS * score) for token, score in choices.items()}
            total = sum(shares.values())
            for token, share in shares.items():
                if share > 0 and not (is_last and token == closer):
                    yield _Path(path.mass * share / total, (*path.tokens, token), path.fill + (token == closer), row)

    def _branched(self, path: _Path, scores: Tensor, row: int) -> Iterator[_Branch]:
        """A word is written against an opening quote or bracket, and against nothing else."""
        before = self.vocabulary.text(path.tokens[-1]) if path.tokens else ""
        may_glue = before[-1:] in tuple('([„“"«»‚/') if before else self.vocabulary.starts_glued
        for glued in {False, may_glue}:
            for spellings, share in self.openings[glued]:
                stem = _Branch(path.mass * share, path.tokens, len(path.tokens), spellings, None, row)
                yield from self._spelled_on(stem, scores, row)[1]

    def _spelled_on(self, branch: _Branch, scores: Tensor, row: int) -> tuple[float, list[_Branch]]:
        """The mass of the word if it ends here, and the ways for it to go on."""
        own = branch.tokens[branch.start :]
        if branch.spelled is None:
            key = branch.spellings, own
            if key not in self._following:
                self._following[key] = self._tensor(branch.spellings.following[own])
            best, places = scores[self._following[key]].topk(min(_CHOICES, len(self._following[key])))
            ending, tokens = 0.0, self._following[key][places]
        else:
            scores = scores + (self.text if own[-1] in self.vocabulary.unfinished else self.continuing)
            best, tokens = best_of(scores, _CHOICES)
            ending = max(1 - scores.exp().sum().item(), 0.0)
        going_on = []
        for score, token in zip(best.tolist(), tokens.tolist(), strict=True):
            is_spelled = branch.spelled is None and (*own, token) in branch.spellings.extras
            spelled = len(branch.tokens) + 1 if is_spelled else branch.spelled
            mass = branch.mass * math.exp(score)
            going_on.append(_Branch(mass, (*branch.tokens, token), branch.start, branch.spellings, spelled, row))
        return branch.mass * ending, going_on if len(own) < _LONGEST_WORD + len(self.letters) else []

    def _word(self, branch: _Branch) -> str:
        given, own = branch.tokens[: branch.spelled], branch.tokens[branch.spelled :]
        rest = branch.spellings.extras[given[branch.start :]] + self.vocabulary.decode(own, given)
        whole = RAW.split(self.letters + rest)[0] if ends_in_run(self.letters) else self.letters
        return max(whole, self.letters, key=len)

    def _tensor(self, numbers: Sequence[object]) -> Tensor:
        return torch.tensor(numbers, dtype=torch.long, device=self.text.device)


def _may_hold_word(path: _Path, places: Places) -> bool:
    return path.fill == len(places.closers) - 1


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
    kept, rest = [], sum(one.mass for one in left)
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
