"""What decoding keeps to avoid repeating work: the decoder's keys and values, and a dialogue's encoded source.

In shapes, B is the batch, W the beam's width, S the number of tokens cached and T that of new ones.
"""

from collections import OrderedDict
from collections.abc import Sequence
from typing import Generic, NamedTuple, Protocol, TypeVar

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from mtloop.systems.model.engine import CacheSlot, Encoded, Engine
from mtloop.systems.model.network import Architecture, Padded

_SPARE_STEPS = 12

_MOST_TOKENS = 16_384


class DecoderCache:
    """The hypotheses of one input share a cache, and each is shown only its own ancestors in it.

    So a step reorders one small mask. Keys and values move only when the cache is full, and then the dead ones go.
    """

    def __init__(self, shape: Architecture, batch: int, device: torch.device) -> None:
        self.stored = torch.empty(2 * shape.decoder_layers, batch, 0, shape.heads, shape.head_width, device=device)
        self.ancestors = torch.zeros(batch, 1, 0, dtype=torch.bool, device=device)  # [B, W, S]
        self.positions = torch.zeros(batch, 0, dtype=torch.long, device=device)  # [B, S]

    def follow(self, parents: Tensor) -> None:
        self.ancestors = self.ancestors.take_along_dim(parents[:, :, None], dim=1)

    def extend(self, positions: Tensor, seen: Tensor) -> list[CacheSlot]:
        """Makes room for tokens at `positions` [B, T], of which each hypothesis sees those in `seen` [B, W, T]."""
        batch, count = positions.shape
        if self.positions.size(1) + count > self.stored.size(2):
            self._compact(count + _SPARE_STEPS * max(seen.size(1), 5))
        start = self.positions.size(1)
        self.positions = torch.cat([self.positions, positions], dim=1)
        self.ancestors = torch.cat([self.ancestors, seen], dim=2)
        used = self.stored[:, :batch, : start + count]
        new = used[:, :, start:].unflatten(0, (-1, 2)).permute(0, 2, 3, 1, 4, 5).unbind()
        whole = used.transpose(2, 3).unbind()
        return [CacheSlot(*room) for room in zip(new, whole[::2], whole[1::2], strict=True)]

    def hide_from(self, positions: Tensor) -> None:
        self.ancestors = self.ancestors & (self.positions < positions[:, None])[:, None]

    def keep(self, rows: Sequence[int]) -> None:
        self.ancestors, self.positions = keep_rows(self.ancestors, rows), keep_rows(self.positions, rows)
        keep_rows(self.stored[:, :, : self.positions.size(1)].transpose(0, 1), rows)

    def _compact(self, spare: int) -> None:
        alive, (layers, _, capacity, *sizes) = self.ancestors.any(dim=1), self.stored.shape
        batch, most = len(alive), int(alive.sum(dim=1).max())
        order = alive.argsort(dim=1, descending=True, stable=True)[:, :most]
        places = (order + capacity * torch.arange(batch, device=order.device)[:, None]).flatten()
        kept = self.stored.flatten(1, 2).index_select(1, places)
        self.stored = kept.new_empty(layers, batch, most + spare, *sizes)
        self.stored[:, :, :most] = kept.view(layers, batch, most, *sizes)
        self.ancestors = self.ancestors.take_along_dim(order[:, None], dim=2)
        self.positions = self.positions.take_along_dim(order, dim=1)


class DialogueRound(NamedTuple):
    dialogue: str
    first: bool


class _Sized(Protocol):
    @property
    def bytes(self) -> int: ...


Remembered = TypeVar("Remembered", bound=_Sized)


class DialogueCache(Generic[Remembered]):
    """It belongs to one system. Nothing passes between dialogues, and round 0 always pays in full."""

    def __init__(self, most_bytes: int) -> None:
        self._known: OrderedDict[tuple[str, tuple[int, ...]], Remembered] = OrderedDict()
        self._bytes, self._most_bytes = 0, most_bytes

    def take(self, turn: DialogueRound, source: Sequence[int]) -> Remembered | None:
        past = self._known.pop((turn.dialogue, tuple(source)), None)
        self._bytes -= past.bytes if past else 0
        return None if turn.first else past

    def put(self, turn: DialogueRound, source: Sequence[int], past: Remembered) -> None:
        self.take(turn, source)
        while self._known and self._bytes + past.bytes > self._most_bytes:
            self._bytes -= self._known.popitem(last=False)[1].bytes
        self._known[turn.dialogue, tuple(source)] = past
        self._bytes += past.bytes


class EncoderCache:
    """Runs the encoder, but not twice on one source in one dialogue.

    It belongs to one system. Nothing passes between dialogues, and round 0 always pays in full.
    """

    def __init__(self, engine: Engine) -> None:
        self.engine, self._tokens = engine, 0
        self._known: OrderedDict[tuple[str, tuple[int, ...]], Tensor] = OrderedDict()

    def of(self, source: int, inputs: Sequence[list[int]], turns: Sequence[DialogueRound | None]) -> Encoded:
        """An input with no turn is neither looked up nor remembered."""
        padded = Padded.of(inputs, self.engine.device)
        if not any(turns):
            return self.engine.encode(source, padded), padded.real
        keys = [turn and (turn.dialogue, tuple(tokens)) for turn, tokens in zip(turns, inputs, strict=True)]
        states = {
            row: self._known[key]
            for row, (key, turn) in enumerate(zip(keys, turns, strict=True))
            if key and turn and not turn.first and key in self._known
        }
        if new := [row for row in range(len(inputs)) if row not in states]:
            encoded = self.engine.encode(source, Padded.of([inputs[row] for row in new], self.engine.device))
            states |= {row: one[: len(inputs[row])].clone() for row, one in zip(new, encoded, strict=True)}
        for row, key in enumerate(keys):
            if key:
                self._remember(key, states[row])
        return pad_sequence([states[row] for row in range(len(inputs))], batch_first=True), padded.real

    def _remember(self, key: tuple[str, tuple[int, ...]], states: Tensor) -> None:
        self._tokens += len(states) - len(self._known.pop(key, ()))
        self._known[key] = states
        while self._tokens > _MOST_TOKENS:
            self._tokens -= len(self._known.popitem(last=False)[1])


def keep_rows(tensor: Tensor, rows: Sequence[int]) -> Tensor:
    """`tensor[rows]`, in place. A row that moves must come from beyond the new end, so that few are copied."""
    for place, row in enumerate(rows):
        if row != place:
            tensor[place] = tensor[row]
    return tensor[: len(rows)]
