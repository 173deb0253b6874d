"""All that a search knows of a network: it reads known text, and steps. One engine does so, or an ensemble.

In shapes, B is the batch, W the beam's width, T a length and V the vocabulary.
"""

import math
from collections.abc import Collection, Sequence
from functools import partial
from typing import NamedTuple, Protocol

import torch
from torch import Tensor
from torch.nn import functional

from mtloop.systems.model.caches import DecoderCache, keep_rows
from mtloop.systems.model.engine import Encoded, Engine, Extras
from mtloop.systems.model.network import Memory, Padded, hiding

_ROWS_SCORED_AT_ONCE = 256  # bounds memory
_BLOCK = 64  # tokens

Options = Sequence[Sequence[tuple[int, Sequence[int]]]]  # for each input and hypothesis: a class, and named tokens
Choices = list[list[dict[int, float]]]  # for each input and hypothesis: the log-probabilities of some next tokens


class Reading(NamedTuple):
    scores: Tensor  # [B, T], the log-probability of each token of a text
    rivals: Tensor  # [B, T], which no other token in its place exceeds


class OutOfPositions(Exception):
    """A text has outgrown the decoder's positions, whose number is the argument."""


class Stepper(Protocol):
    """Encoded inputs, B of them, each with W hypotheses. W may change from step to step."""

    def read(self, texts: Padded, start: int) -> Reading:
        """Before any step, takes in one hypothesis for each input, in one pass. A step then gets its last token."""

    def skim(self, texts: Padded, start: int) -> None:
        """As `read`, where no scores are wanted."""
        self.read(texts, start)

    def rewind(self, lengths: Tensor) -> None:
        """As if the texts that were read had been only so long."""

    def step(self, tokens: Tensor, parents: Tensor) -> Tensor:
        """Log-probabilities [B, W, V] after each of `tokens` [B, W] is appended to the hypothesis in `parents`."""

    def choices(
        self, tokens: Sequence[list[int]], parents: Sequence[list[int]], options: Options, masks: Tensor, count: int
    ) -> Choices:
        """A step, of which only the `count` best tokens of each hypothesis's class are wanted, and the named ones."""
        tensor = partial(torch.tensor, dtype=torch.long, device=masks.device)
        found = self.step(tensor(tokens), tensor(parents))
        most = max(len(named) for row in options for _, named in row)
        named_tokens = tensor([[[*named, *[0] * (most - len(named))] for _, named in row] for row in options])
        named_scores = found.gather(2, named_tokens).tolist()
        classes = [[int(allowed) for allowed, _ in row] for row in options]
        alike = len({allowed for row in classes for allowed in row}) == 1
        found += masks[classes[0][0]] if alike else torch.embedding(masks, tensor(classes))
        best_scores, best_tokens = (part.tolist() for part in best_of(found, count))
        return [
            [
                dict(zip(best, scores, strict=True)) | dict(zip(named, theirs, strict=False))
                for best, scores, (_, named), theirs in zip(*of_input, strict=True)
            ]
            for of_input in zip(best_tokens, best_scores, options, named_scores, strict=True)
        ]

    def foresee(self, guesses: Sequence[Sequence[int]]) -> None:
        """With one input: for each hypothesis of the next step, tokens that the same pass may read after it."""
        return

    def foresaw(self, parent: int, token: int) -> bool:
        """Whether a step to this hypothesis needs no pass."""
        return False

    def keep(self, rows: Sequence[int]) -> None:
        """Forget all inputs but these, which are in the order that `survivors` gives."""

    def conclude(self, chosen: Sequence[Sequence[int]]) -> None:
        """The search is over, and these are each input's best tokens, if it has any. A later round may start so."""
        return


class EngineStepper(Stepper):
    """An engine at work on one batch."""

    def __init__(self, engine: Engine, sources: Sequence[Encoded], wanted: Sequence[Collection[int]] = ()) -> None:
        """`wanted` holds each request's tokens that no shortlist may leave out."""
        self.engine, batch = engine, len(sources[0][0])
        self.sources = [
            (engine.memorize(index, states), hiding(real[:, None, None]))
            for index, (states, real) in enumerate(sources)
        ]
        self.memories = self._memories()
        self.extras = engine.output.extras(wanted or [()] * batch)
        self.cache = DecoderCache(engine.shape, batch, engine.device)
        self.position = torch.zeros(batch, 1, dtype=torch.long, device=engine.device)

    def read(self, texts: Padded, start: int) -> Reading:
        batch, length = texts.tokens.shape
        positions = torch.arange(length, device=self.engine.device)[None]
        rooms = self.cache.extend(positions.expand(batch, -1), texts.real[:, None])
        embedded = self.engine.embed_target(functional.pad(texts.tokens[:, :-1], (1, 0), value=start))
        earlier = (positions <= positions.T)[None, None]
        states = self.engine.decoder(embedded, positions, positions, earlier, self.memories, rooms)
        self.position = texts.real.sum(dim=1, keepdim=True)
        size = max(1, _ROWS_SCORED_AT_ONCE // batch)
        parts = [self._scored(*part) for part in zip(states.split(size, 1), texts.tokens.split(size, 1), strict=True)]
        return Reading(*(torch.cat(side, dim=1) for side in zip(*parts, strict=True)))

    def rewind(self, lengths: Tensor) -> None:
        self.position = lengths[:, None].clone()
        self.cache.hide_from(lengths)

    def step(self, tokens: Tensor, parents: Tensor) -> Tensor:
        (batch, width), cache = tokens.shape, self.cache
        cache.follow(parents)
        itself = torch.eye(width, dtype=torch.bool, device=tokens.device).expand(batch, -1, -1)
        rooms = cache.extend(self.position.expand(-1, width), itself)
        embedded, visible = self.engine.embed_target(tokens), cache.ancestors[:, None]
        states = self.engine.decoder(embedded, self.position, cache.positions, visible, self.memories, rooms)
        self.position = self.position + 1
        return self.engine.output.log_probabilities(states, self.extras)

    def keep(self, rows: Sequence[int]) -> None:
        self.cache.keep(rows)
        self.position = keep_rows(self.position, rows)
        self.sources = [(keep_rows(memory, rows), keep_rows(bias, rows)) for memory, bias in self.sources]
        self.memories = self._memories()
        self.extras = self.extras and Extras(*(keep_rows(part, rows) for part in self.extras))

    def _memories(self) -> list[list[Memory]]:
        each = [[Memory(block[:, 0], block[:, 1], bias) for block in memory.unbind(1)] for memory, bias in self.sources]
        return [list(of_block) for of_block in zip(*each, strict=True)]

    def _scored(self, states: Tensor, tokens: Tensor) -> Reading:
        found = self.engine.output.log_probabilities(states, self.extras)
        scores = found.gather(2, tokens[:, :, None])[:, :, 0]
        return Reading(scores, found.scatter_(2, tokens[:, :, None], -torch.inf).amax(dim=2))


class EnsembleStepper(Stepper):
    """Several networks with one vocabulary. Marian averages their log-probabilities, fairseq their probabilities."""

    def __init__(self, members: Sequence[Stepper], averages_probabilities: bool = False) -> None:
        self.members, self.averages_probabilities = members, averages_probabilities

    def read(self, texts: Padded, start: int) -> Reading:
        readings = [member.read(texts, start) for member in self.members]
        return Reading(*(self._mean(side) for side in zip(*readings, strict=True)))

    def rewind(self, lengths: Tensor) -> None:
        for member in self.members:
            member.rewind(lengths)

    def step(self, tokens: Tensor, parents: Tensor) -> Tensor:
        return self._mean([member.step(tokens, parents) for member in self.members])

    def keep(self, rows: Sequence[int]) -> None:
        for member in self.members:
            member.keep(rows)

    def foresee(self, guesses: Sequence[Sequence[int]]) -> None:
        for member in self.members:
            member.foresee(guesses)

    def foresaw(self, parent: int, token: int) -> bool:
        return self.members[0].foresaw(parent, token)

    def conclude(self, chosen: Sequence[Sequence[int]]) -> None:
        for member in self.members:
            member.conclude(chosen)

    def _mean(self, log_probabilities: Sequence[Tensor]) -> Tensor:
        each = torch.stack(list(log_probabilities))
        return each.logsumexp(dim=0) - math.log(len(each)) if self.averages_probabilities else each.mean(dim=0)


def best_of(scores: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """As `topk`, which on a CPU looks at one number at a time. The best lie in the blocks with the best maxima."""
    blocks, rest = divmod(scores.size(-1), _BLOCK)
    if blocks <= 4 * count:
        return scores.topk(min(count, scores.size(-1)))
    maxima = scores[..., : blocks * _BLOCK].unflatten(-1, (blocks, _BLOCK)).amax(dim=-1)
    within = torch.arange(_BLOCK, device=scores.device)
    tokens = (maxima.topk(count).indices[..., None] * _BLOCK + within).flatten(-2)
    if rest:
        tokens = torch.cat([tokens, (blocks * _BLOCK + within[:rest]).expand(*tokens.shape[:-1], -1)], dim=-1)
    best = scores.gather(-1, tokens).topk(count)
    return best.values, tokens.gather(-1, best.indices)


def survivors(going: Sequence[bool]) -> list[int]:
    """The rows that go on, the last of them moved into the gaps, so that the others' caches stay where they are."""
    count = sum(going)
    beyond = (row for row in range(count, len(going)) if going[row])
    return [row if going[row] else next(beyond) for row in range(count)]
