"""Runs the encoder, but not twice on one source in one dialogue."""

from collections import OrderedDict
from collections.abc import Sequence
from typing import NamedTuple

from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from mtloop.systems.inference.engine import Engine
from mtloop.systems.inference.stepping import Encoded
from mtloop.systems.network.encoder_decoder import Padded

_MOST_TOKENS = 16_384


class Turn(NamedTuple):
    dialogue: str
    first: bool


class Encodings:
    """Belongs to one system. Nothing passes between dialogues, and round 0 always pays in full."""

    def __init__(self, engine: Engine) -> None:
        self.engine, self._tokens = engine, 0
        self._known: OrderedDict[tuple[str, tuple[int, ...]], Tensor] = OrderedDict()

    def of(self, source: int, inputs: Sequence[list[int]], turns: Sequence[Turn | None]) -> Encoded:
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
