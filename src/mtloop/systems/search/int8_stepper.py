"""The int8 engine behind the `Stepper`, and what it remembers from one request of a dialogue to the next.

What it remembers changes no result, bit for bit: known text is always read in the same blocks, and a token's keys
depend only on the tokens before it. In shapes, W is the beam's width, T and S are lengths, D is the width, H the
number of heads and V the vocabulary.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from mtloop.systems.model.caches import DialogueCache, DialogueRound
from mtloop.systems.model.int8_engine import HIDDEN, Floats, Int8Engine, Integers
from mtloop.systems.model.network import Padded
from mtloop.systems.search.stepper import Choices, Options, Reading, Stepper

_BLOCK = 12  # tokens that are read in one pass
_ROWS_SCORED_AT_ONCE = 256  # bounds memory
_SPARE_SLOTS = 64
_SLOTS_BETWEEN_SWEEPS = 20


class Past(NamedTuple):
    """A dialogue's inputs, and the last text that was read for them."""

    memories: Sequence[Floats]  # of each source
    tokens: tuple[int, ...] = ()  # with the start token
    own: Floats = np.empty(0, np.float32)  # their keys and values [2 * blocks, 1, H, T, head width]
    states: Floats = np.empty(0, np.float32)  # after each [T, D]

    @property
    def bytes(self) -> int:
        return sum(one.nbytes for one in (*self.memories, self.own, self.states))


class Int8Stepper(Stepper):
    """The hypotheses share one cache of keys and values, and each is shown only its own ancestors in it."""

    def __init__(
        self,
        engine: Int8Engine,
        inputs: Sequence[Sequence[int]],
        wanted: Collection[int] = (),
        dialogues: DialogueCache[Past] | None = None,
        turn: DialogueRound | None = None,
    ) -> None:
        """`wanted` holds the tokens that no shortlist may leave out."""
        self.engine, self.columns = engine, engine.columns(wanted)
        self.dialogues, self.turn, self.key = dialogues, turn, [token for side in inputs for token in (*side, -1)]
        past = dialogues.take(turn, self.key) if dialogues and turn else None
        self.past = past or Past([engine.memorize(source, tokens) for source, tokens in enumerate(inputs)])
        self.binding = engine.decoder.io_binding()
        for source, memory in enumerate(self.past.memories):
            for index, one in enumerate(memory):
                self.binding.bind_cpu_input(f"memory{source}.{index}", one)
        self.lengths = np.zeros(2, np.int32)
        self.binding.bind_cpu_input("last", self.lengths[:1])
        self.binding.bind_cpu_input("total", self.lengths[1:])
        shape = engine.shape
        self.cache: Floats = np.empty((2 * shape.decoder_layers, 1, shape.heads, 0, engine.head_width), np.float32)
        self.seen: Integers = np.empty((1, 0), np.intp)  # [W, S]: the position in each slot, or HIDDEN
        self.position = self.swept = 0
        self.ahead: Floats | None = None  # the state after the first step's token, if that has been read
        self.masks: Floats | None = None

    def read(self, texts: Padded, start: int) -> Reading:
        text = texts.tokens[texts.real].tolist()
        self._take_in((start, *text))
        self._resume(len(text))
        return self._scored(self.past.states[: len(text)], text)

    def rewind(self, lengths: Tensor) -> None:
        self._resume(int(lengths))

    def step(self, tokens: Tensor, parents: Tensor) -> Tensor:
        found = self._stepped(tokens[0].tolist(), parents[0].tolist())
        spread = np.full((1, len(found), self.engine.shape.vocabulary), -np.inf, np.float32)
        spread[0][:, self.columns.tokens] = found
        return torch.from_numpy(spread)

    def choices(
        self, tokens: Sequence[list[int]], parents: Sequence[list[int]], options: Options, masks: Tensor, count: int
    ) -> Choices:
        """Among the scored tokens alone, and without torch, whose small operations would take a fifth of the time."""
        return [self._best(self._stepped(tokens[0], parents[0]), options[0], masks, count)]

    def keep(self, rows: Sequence[int]) -> None:
        """With one input, the search is over when that is."""

    def conclude(self, chosen: Sequence[Sequence[int]]) -> None:
        if self.dialogues and self.turn:
            self.dialogues.put(self.turn, self.key, self.past)

    def _best(
        self, found: Floats, options: Sequence[tuple[int, Sequence[int]]], masks: Tensor, count: int
    ) -> list[dict[int, float]]:
        if self.masks is None:
            self.masks = masks.numpy().take(self.columns.tokens, 1)
        column_of, token_in, chosen = self.columns.of_token.item, self.columns.tokens.item, []
        for row, (allowed, named) in zip(found, options, strict=True):
            scores, masked = {}, row + self.masks[allowed]
            for _ in range(count):  # a few passes of argmax are quicker than any partial sort
                column = masked.argmax()
                if (score := masked.item(column)) == -np.inf:
                    break
                scores[token_in(column)] = score
                masked[column] = -np.inf
            for token in named:
                scores[token] = row.item(column) if (column := column_of(token)) >= 0 else -np.inf
            chosen.append(scores)
        return chosen

    def _scored(self, states: Floats, text: Sequence[int]) -> Reading:
        scores, rivals = np.empty((2, 1, len(text)), np.float32)
        for first in range(0, len(text), _ROWS_SCORED_AT_ONCE):
            part = slice(first, first + _ROWS_SCORED_AT_ONCE)
            found, columns = (
                self.engine.log_probabilities(states[part], self.columns),
                self.columns.of_token[text[part]],
            )
            rows = np.flatnonzero(columns >= 0)
            scores[0, part] = -np.inf
            scores[0, first + rows] = found[rows, columns[rows]]
            found[rows, columns[rows]] = -np.inf
            rivals[0, part] = found.max(axis=1)
        return Reading(torch.from_numpy(scores), torch.from_numpy(rivals))

    def _take_in(self, tokens: tuple[int, ...]) -> None:
        """Leaves the keys of `tokens` at the start of the cache, and reads only the blocks that are not known."""
        past = self.past
        differing = (at for at, (old, new) in enumerate(zip(past.tokens, tokens, strict=False)) if old != new)
        shared = next(differing, min(len(past.tokens), len(tokens)))
        known = shared if shared == len(tokens) else shared - shared % _BLOCK
        self._make_room(len(tokens) + _BLOCK, 0)
        if known:
            self.cache[:, :, :, :known] = past.own[:, :, :, :known]
        if known == len(tokens):
            return
        states = [past.states[:known]] if known else []
        for first in range(known, len(tokens), _BLOCK):
            keys = np.arange(first + _BLOCK)
            block = (*tokens[first : first + _BLOCK], *[tokens[0]] * _BLOCK)[:_BLOCK]
            states.append(self._forward(block, keys[first:], np.where(keys <= keys[first:, None], keys, HIDDEN)))
        self.past = Past(past.memories, tokens, self.cache[:, :, :, : len(tokens)].copy(), np.concatenate(states))

    def _resume(self, length: int) -> None:
        self.seen, self.ahead = np.arange(length + 1)[None], self.past.states[length : length + 1]
        self.position = self.swept = length + 1

    def _stepped(self, tokens: Sequence[int], parents: Sequence[int]) -> Floats:
        """Log-probabilities [W, columns]."""
        if self.ahead is not None:
            states, self.ahead = self.ahead.repeat(len(tokens), axis=0), None
            self.seen = self.seen.take(parents, 0)
            return self.engine.log_probabilities(states, self.columns)
        seen, width = self.seen.take(parents, 0), len(tokens)
        if seen.shape[1] >= self.swept + _SLOTS_BETWEEN_SWEEPS:
            seen = self._without_dead_slots(seen)
        used = seen.shape[1]
        self._make_room(used + width, used)
        self.seen = np.full((width, used + width), HIDDEN, np.intp)
        self.seen[:, :used] = seen
        self.seen.reshape(-1)[used :: used + width + 1] = self.position
        states = self._forward(tokens, np.array([self.position]), self.seen)
        self.position += 1
        return self.engine.log_probabilities(states, self.columns)

    def _without_dead_slots(self, seen: Integers) -> Integers:
        """Fills the gaps from the end, so that few keys move."""
        alive = seen.min(axis=0) < HIDDEN
        self.swept = count = int(alive.sum())
        gaps, moved = np.flatnonzero(~alive[:count]), count + np.flatnonzero(alive[count:])
        self.cache[:, :, :, gaps] = self.cache[:, :, :, moved]
        seen[:, gaps] = seen[:, moved]
        return seen[:, :count]

    def _make_room(self, slots: int, used: int) -> None:
        if slots <= self.cache.shape[3]:
            return
        old = self.cache
        self.cache = np.empty((*old.shape[:3], slots + max(_SPARE_SLOTS, slots // 2), old.shape[4]), np.float32)
        self.cache[:, :, :, :used] = old[:, :, :, :used]
        for index, one in enumerate(self.cache):
            place = "cpu", 0, np.float32, one.shape, one.ctypes.data
            self.binding.bind_input(f"past{index}", *place)
            self.binding.bind_output(f"present{index}", *place)

    def _forward(self, tokens: Sequence[int], positions: Integers, seen: Integers) -> Floats:
        """The states [T, D] after `tokens`, whose keys take the last T of the slots in `seen` [T, S]."""
        embedded, bias = self.engine.decoder_inputs(tokens, positions, seen)
        states, binding = np.empty_like(embedded), self.binding
        self.lengths[:] = seen.shape[1] - 1, seen.shape[1]
        binding.bind_cpu_input("embedded", embedded)
        binding.bind_cpu_input("bias", bias)
        binding.bind_output("states", "cpu", 0, np.float32, states.shape, states.ctypes.data)
        self.engine.decoder.run_with_iobinding(binding)
        return states[0]
