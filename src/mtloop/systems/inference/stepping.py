"""An engine at work on one batch. B is the batch, W the beam's width, T and S are lengths."""

from collections.abc import Collection, Sequence

import torch
from torch import Tensor
from torch.nn import functional

from mtloop.systems.inference.cache import Cache, keep_rows
from mtloop.systems.inference.engine import Engine
from mtloop.systems.inference.output import Extras
from mtloop.systems.network.encoder_decoder import Padded, hiding
from mtloop.systems.network.layers import Memory
from mtloop.systems.search.stepper import Reading

Encoded = tuple[Tensor, Tensor]  # an encoder's states [B, S, D], and which of them are real [B, S]
_ROWS_SCORED_AT_ONCE = 256  # bounds memory


class EngineStepper:
    def __init__(self, engine: Engine, sources: Sequence[Encoded], wanted: Sequence[Collection[int]] = ()) -> None:
        """`wanted` holds each request's tokens that no shortlist may leave out."""
        self.engine, batch = engine, len(sources[0][0])
        self.sources = [
            (engine.memorize(index, states), hiding(real[:, None, None]))
            for index, (states, real) in enumerate(sources)
        ]
        self.memories = self._memories()
        self.extras = engine.output.extras(wanted or [()] * batch)
        self.cache = Cache(engine.shape, batch, engine.device)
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
