"""The int8 engine behind the `Stepper`, and what it remembers from one request of a dialogue to the next.

What it remembers changes no result, bit for bit: known text is always read in the same blocks, and a token's keys
depend only on the tokens before it. In shapes, W is the beam's width, T and S are lengths, D is the width, H the
number of heads and V the vocabulary.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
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
_NOTHING: Floats = np.empty(0, np.float32)


class Past(NamedTuple):
    """A dialogue's inputs, and the last text that was read for them."""

    memories: Sequence[Floats]  # of each source
    tokens: tuple[int, ...] = ()  # with the start token
    own: Floats = _NOTHING  # their keys and values [2 * blocks, 1, H, T, head width]
    states: Floats = _NOTHING  # after each [T, D]

    @property
    def bytes(self) -> int:
        return sum(one.nbytes for one in (*self.memories, self.own, self.states))


@dataclass(eq=False, slots=True)
class _Node:
    """A hypothesis, or a guess at how one goes on."""

    token: int  # its last
    slots: Integers  # where the cache has each of its tokens
    scores: Floats = field(default_factory=lambda: _NOTHING)  # of what may follow
    child: "_Node | None" = None  # the next token of a guess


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
        self.beam = [_Node(-1, np.arange(0))]
        self.guesses: Sequence[Sequence[int]] = ()
        self.used = self.swept = 0  # slots of the cache, now and after its last sweep
        self.masks: Floats | None = None

    def read(self, texts: Padded, start: int) -> Reading:
        text = texts.tokens[texts.real].tolist()
        self._take_in((start, *text))
        scores, rivals = np.empty((2, 1, len(text)), np.float32)
        for first in range(0, len(text) + 1, _ROWS_SCORED_AT_ONCE):
            part = slice(first, first + _ROWS_SCORED_AT_ONCE)
            found = self.engine.log_probabilities(self.past.states[: len(text) + 1][part], self.columns)
            columns = self.columns.of_token[text[part]]
            rows = np.flatnonzero(columns >= 0)
            scores[0, part] = -np.inf
            scores[0, first + rows] = found[rows, columns[rows]]
            found[rows, columns[rows]] = -np.inf
            rivals[0, part] = found[: len(columns)].max(axis=1)
        self._resume(len(text), found[-1])
        return Reading(torch.from_numpy(scores), torch.from_numpy(rivals))

    def skim(self, texts: Padded, start: int) -> None:
        text = texts.tokens[texts.real].tolist()
        self._take_in((start, *text))
        self._resume(len(text))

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

    def foresee(self, guesses: Sequence[Sequence[int]]) -> None:
        self.guesses = guesses

    def foresaw(self, parent: int, token: int) -> bool:
        child = self.beam[parent].child
        return child is not None and child.token == token

    def keep(self, rows: Sequence[int]) -> None:
        """With one input, the search is over when that is."""

    def conclude(self, chosen: Sequence[Sequence[int]]) -> None:
        if self.dialogues and self.turn:
            self.dialogues.put(self.turn, self.key, self.past)

    def _best(
        self, found: Sequence[Floats], options: Sequence[tuple[int, Sequence[int]]], masks: Tensor, count: int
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

    def _resume(self, length: int, scores: Floats | None = None) -> None:
        """The last token that counts as read is the first step's."""
        if scores is None:
            [scores] = self.engine.log_probabilities(self.past.states[length : length + 1], self.columns)
        self.beam = [_Node(-1, np.arange(length), child=_Node(self.past.tokens[length], np.arange(length + 1), scores))]
        self.used = self.swept = length + 1

    def _stepped(self, tokens: Sequence[int], parents: Sequence[int]) -> list[Floats]:
        """For each hypothesis, the log-probabilities of the columns."""
        origins, guesses, self.guesses = [self.beam[parent] for parent in parents], self.guesses, ()
        if self.used >= self.swept + _SLOTS_BETWEEN_SWEEPS:
            self._free_dead_slots(origins)
        new: list[_Node] = []

        def after(node: _Node, token: int) -> _Node:
            if node.child and node.child.token == token:
                return node.child
            new.append(_Node(token, np.concatenate([node.slots, [self.used + len(new)]])))
            return new[-1]

        self.beam = list(map(after, origins, tokens))
        for node, guess in zip(self.beam, guesses if new else (), strict=False):
            for token in guess:
                node.child = after(node, token)
                node = node.child
        if new:
            self._score(new)
        return [node.scores for node in self.beam]

    def _score(self, nodes: Sequence[_Node]) -> None:
        self._make_room(self.used + len(nodes), self.used)
        self.used += len(nodes)
        seen, order = np.full((len(nodes), self.used), HIDDEN, np.intp), np.arange(self.used)
        for row, node in zip(seen, nodes, strict=True):
            row[node.slots] = order[: len(node.slots)]
        states = self._forward([node.token for node in nodes], np.array([len(node.slots) - 1 for node in nodes]), seen)
        found: list[Floats] = list(self.engine.log_probabilities(states, self.columns))
        for node, scores in zip(nodes, found, strict=True):
            node.scores = scores

    def _free_dead_slots(self, beam: Sequence[_Node]) -> None:
        """Fills the gaps from the end, so that few keys move."""
        nodes, alive = set(beam), np.zeros(self.used, bool)
        for node in beam:
            while node.child:
                nodes.add(node := node.child)
            alive[node.slots] = True
        self.used = self.swept = count = int(alive.sum())
        gaps, moved, now = np.flatnonzero(~alive[:count]), count + np.flatnonzero(alive[count:]), np.arange(len(alive))
        self.cache[:, :, :, gaps] = self.cache[:, :, :, moved]
        now[moved] = gaps
        for node in nodes:
            node.slots = now[node.slots]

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
        states: Floats = np.empty_like(embedded[0])
        binding = self.binding
        self.lengths[:] = seen.shape[1] - 1, seen.shape[1]
        binding.bind_cpu_input("embedded", embedded)
        binding.bind_cpu_input("bias", bias)
        binding.bind_output("states", "cpu", 0, np.float32, embedded.shape, states.ctypes.data)
        self.engine.decoder.run_with_iobinding(binding)
        return states
