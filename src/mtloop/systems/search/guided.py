"""A search that is drawn towards given texts. It works round any stepper, and so with any model and any rule.

Each token of those texts is a place, and pulls on a hypothesis to write that token next. A place pulls harder the more
of the tokens before it the hypothesis has just written. If the model gives a token the probability p, and its places
have the pulls A and B in all, it gets p (1 + A) + B, normalized. So A chooses among what the model finds likely, and B
overrules the model. In shapes, W is the beam's width, P the number of places and K that of their distinct tokens.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from mtloop.systems.model.network import Padded
from mtloop.systems.model.vocabulary import Vocabulary
from mtloop.systems.search.rule import Unwritten
from mtloop.systems.search.stepper import Choices, Options, Reading, Stepper

Floats = NDArray[np.float32]
Integers = NDArray[np.intp]

# In nats, as are the settings in builtin/adaptation/examples.py, with which these were tuned.
_A_FOLLOWS, _A_DISTANCE = 2.6, -0.6
_B_FOLLOWS, _B_RUN, _B_DISTANCE, _B_WRITTEN = 3.0, 2.9, -1.3, -2.8
# Texts in hand offer likely short cuts, which a beam finds. So an end that comes early has a price.
_EARLY_END = 0.5

_CHARACTERS_TO_A_TOKEN = 4
_LONGEST_RUN = 8  # tokens, after which a run counts no more
_OPENING_RUN = 2  # what the start of the sentence counts as
_SPARE_TOKENS = 3  # that the model is asked for beyond the beam's width, as A may lift them into it
_LEAST_PULL = 1e-5


@dataclass(frozen=True)
class Guide:
    """Texts laid end to end, each closed by the end token. All arrays are [P]."""

    tokens: Integers
    texts: Integers  # the number of the text that a place belongs to
    a: Floats  # the logarithms of its pulls, before a hypothesis is looked at
    b: Floats
    similarity: Floats  # of its text's source
    where: Floats  # how far through the source, from 0 to 1, the text that it translates stands
    length: float  # the characters that the translation is expected to have
    vocabulary: Vocabulary
    reserved: Collection[int] = ()  # tokens that stand for other text, so the model's own wish for them is void


class GuidedStepper(Stepper):
    def __init__(self, inner: Stepper, guides: Sequence[Guide | None], unwritten: Sequence[Unwritten]) -> None:
        self.inner = inner
        self.beams = [_Beam(one, its) if one else None for one, its in zip(guides, unwritten, strict=True)]

    def read(self, texts: Padded, start: int) -> Reading:
        for beam, tokens, real in zip(self.beams, texts.tokens, texts.real, strict=True):
            if beam:
                beam.read(tokens[real].tolist())
        return self.inner.read(texts, start)

    def rewind(self, lengths: Tensor) -> None:
        raise NotImplementedError("A guided search reads its text once.")

    def step(self, tokens: Tensor, parents: Tensor) -> Tensor:
        raise NotImplementedError("A guided search goes by `choices`.")

    def choices(
        self, tokens: Sequence[list[int]], parents: Sequence[list[int]], options: Options, masks: Tensor, count: int
    ) -> Choices:
        chosen = self.inner.choices(tokens, parents, options, masks, count + _SPARE_TOKENS)
        for row, beam in enumerate(self.beams):
            if beam:
                beam.follow(tokens[row], parents[row])
                chosen[row] = beam.mixed(chosen[row], options[row], masks, count)
            chosen[row] = [_best(one, count, named) for one, (_, named) in zip(chosen[row], options[row], strict=True)]
        return chosen

    def foresee(self, guesses: Sequence[Sequence[int]]) -> None:
        self.inner.foresee(guesses)

    def foresaw(self, parent: int, token: int) -> bool:
        return self.inner.foresaw(parent, token)

    def keep(self, rows: Sequence[int]) -> None:
        self.inner.keep(rows)
        self.beams = [self.beams[row] for row in rows]

    def conclude(self, chosen: Sequence[Sequence[int]]) -> None:
        self.inner.conclude(chosen)


class _Beam:
    """Where each hypothesis of one input stands in the guide's texts."""

    def __init__(self, guide: Guide, unwritten: Unwritten) -> None:
        self.guide, self.stretches = guide, unwritten.stretches
        self.distinct: list[int] = sorted({*guide.tokens.tolist(), *(closer for closer, _ in self.stretches)})
        self.column_of = {token: column for column, token in enumerate(self.distinct)}
        self.columns = np.stack([*map(self._columns_before, self.stretches), self._columns_before(None)])
        self.inner = np.diff(guide.texts, prepend=-1) == 0
        self.earlier = _earlier_equals(guide.texts * len(self.distinct) + self.columns[-1])
        self.runs = np.where(self.inner, 0, _OPENING_RUN)[None]  # [W, P]: how many tokens before a place were written
        self.written = np.zeros_like(self.runs)  # [W, P]: how often a place's token was
        self.lengths, self.closed = np.zeros((2, 1), np.intp)  # [W]: characters so far, and stretches
        self.by_run = np.log1p(np.arange(_LONGEST_RUN + 1, dtype=np.float32)) * _B_RUN
        self.allowed: NDArray[np.bool_] | None = None  # [classes, K]
        self.due, self.sizes = guide.where * np.float32(guide.length), guide.vocabulary.text
        self.begun = False  # the first step's token is only the start, unless a text was read
        for token in unwritten.lead:
            self._write(slice(None), np.array([token]))

    def read(self, tokens: Sequence[int]) -> None:
        self.begun = bool(tokens)
        for token in tokens[:-1]:  # the first step brings the last
            self.follow([token], [0])

    def follow(self, tokens: Sequence[int], parents: Sequence[int]) -> None:
        self.runs, self.written, self.lengths, self.closed = (
            one.take(parents, 0) for one in (self.runs, self.written, self.lengths, self.closed)
        )
        begun, self.begun = self.begun, True
        if begun and not self.stretches:
            self._write(slice(None), np.array(tokens))
        for row, token in enumerate(tokens) if begun and self.stretches else ():
            closer, stretch = self.stretches[min(self.closed[row], len(self.stretches) - 1)]
            self.closed[row] += token == closer
            for one in stretch if token == closer else [token]:
                self._write(slice(row, row + 1), np.array([one]))

    def mixed(
        self, found: Sequence[dict[int, float]], options: Sequence[tuple[int, Sequence[int]]], masks: Tensor, count: int
    ) -> list[dict[int, float]]:
        """The log-probabilities of the tokens in `found`, and of the allowed ones that B pulls hardest."""
        if self.allowed is None:
            self.allowed = (masks[:, self.distinct] == 0).cpu().numpy()
        a, b = self._pulls()
        open_to = np.where(self.allowed[[allowed for allowed, _ in options]], b, 0)
        pulled = np.argsort(-open_to, axis=1, kind="stable")[:, :count].tolist()
        mixed = []
        for row, (scores, total) in enumerate(zip(found, b.sum(axis=1).tolist(), strict=True)):
            if not any(map(math.isfinite, scores.values())):  # the model is damaged, or has run out of positions
                mixed.append(scores)
                continue
            weights = {self.distinct[at]: pull for at in pulled[row] if (pull := open_to.item(row, at)) > _LEAST_PULL}
            for token, score in scores.items():
                p = math.exp(score) * (token not in self.guide.reserved or token in options[row][1])
                if (at := self.column_of.get(token)) is None:
                    weights[token] = p
                else:
                    total += (lift := p * a.item(row, at))
                    weights[token] = p + lift + b.item(row, at)
            norm = math.log1p(total)
            # A rule may force a token that is too unlikely for a float to hold its probability.
            mixed.append({one: (math.log(w) if w else min(scores[one], -700)) - norm for one, w in weights.items()})
            if (end := self.guide.vocabulary.end) in weights and not self.stretches:
                lacking = max(self.guide.length - self.lengths.item(row), 0)
                mixed[-1][end] -= _EARLY_END * lacking**2 / (self.guide.length + 1)
        return mixed

    def _pulls(self) -> tuple[NDArray[Any], NDArray[Any]]:
        """A and B, each [W, K]."""
        guide, runs, (width, size) = self.guide, self.runs, (len(self.runs), len(self.distinct))
        follows = (runs > 0).astype(np.float32)
        distance = np.log1p(np.abs(self.due - self.lengths[:, None].astype(np.float32)) / _CHARACTERS_TO_A_TOKEN)
        a = guide.a + _A_FOLLOWS * follows + _A_DISTANCE * distance
        b = guide.b + _B_FOLLOWS * follows + self.by_run[runs] * guide.similarity
        b += _B_DISTANCE * distance * (runs < 2) + np.float32(_B_WRITTEN) * (self.written > self.earlier)
        cells = (self.columns[self.closed] + size * np.arange(width)[:, None]).ravel()
        first, second = (np.bincount(cells, np.exp(one).ravel(), width * size).reshape(width, size) for one in (a, b))
        return first, second

    def _write(self, rows: slice, tokens: Integers) -> None:
        hits = self.guide.tokens == tokens[:, None]
        self.written[rows] += hits
        self.runs[rows, 1:] = np.minimum(self.runs[rows, :-1] + 1, _LONGEST_RUN) * (hits[:, :-1] & self.inner[1:])
        self.runs[rows, 0] = 0
        self.lengths[rows] += [len(self.sizes(token)) for token in tokens.tolist()]

    def _columns_before(self, stretch: tuple[int, Sequence[int]] | None) -> Integers:
        """What each place pulls for. Where a text goes on as the next unwritten stretch does, that is its closer."""
        tokens = self.guide.tokens
        if stretch and (text := stretch[1]):
            begins = np.logical_and.reduce([np.roll(tokens, -at) == token for at, token in enumerate(text[:2])])
            tokens = np.where(begins, stretch[0], tokens)
        return np.searchsorted(self.distinct, tokens)


def _earlier_equals(values: Integers) -> Integers:
    """For each value, how often it stands before that place."""
    order = values.argsort(kind="stable")
    counts = np.empty_like(values)
    counts[order] = np.arange(len(values)) - np.searchsorted(values[order], values[order])
    return counts


def _best(scores: dict[int, float], count: int, named: Sequence[int]) -> dict[int, float]:
    best = sorted(scores, key=scores.__getitem__, reverse=True)[:count]
    return {token: scores[token] for token in (*best, *named)}
