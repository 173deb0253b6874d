"""A network of transformers behind the `Stepper`, and what it remembers from one round of a dialogue to the next.

It takes one input at a time. So nothing is padded, and every way of counting positions works as in `generate`.
In shapes, W is the beam's width, T a length and V the vocabulary.
"""

import inspect
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from mtloop.systems.model.caches import DialogueCache, DialogueRound
from mtloop.systems.model.huggingface.model import TransformersModel
from mtloop.systems.model.network import Padded
from mtloop.systems.search.stepper import OutOfPositions, Reading, Stepper

_TOKENS_AT_ONCE = 256  # bounds memory
# No ban outright, so that kept text can still follow the end of a line.
_PAST_THE_LINE_NATS = 20.0

KeysAndValues = Sequence[Tensor]  # two for each layer, each [rows, heads, T, width]


class Past(NamedTuple):
    """One sequence that the decoder has read."""

    tokens: tuple[int, ...] = ()
    scores: tuple[float, ...] = ()  # the log-probability of each, or 0 for the prompt's
    own: KeysAndValues = ()
    encoded: Tensor | None = None
    cross: KeysAndValues = ()

    @property
    def bytes(self) -> int:
        return sum(one.nbytes for one in (*self.own, *self.cross, self.encoded) if one is not None)


class _Step(NamedTuple):
    """The last token of one hypothesis."""

    score: float
    own: KeysAndValues  # of all hypotheses, for that step alone
    row: int


class TransformersStepper(Stepper):
    def __init__(
        self,
        model: TransformersModel,
        source: Sequence[int],
        dialogues: DialogueCache[Past],
        turn: DialogueRound | None,
    ) -> None:
        self.network, self.reader, self.source, self.dialogues = model.network, model.reader, source, dialogues
        self.context = tuple(self.reader.opening or source)
        self.can_resume = _holds_only_attention(self.network.config)
        self.turn = turn if self.can_resume else None
        self.past = (self.turn and dialogues.take(self.turn, source)) or Past()
        self.cache: Any = None
        self.rows: list[tuple[int, ...]] = []  # for each row of the cache, its tokens after those of `past`
        self.steps: dict[tuple[int, ...], _Step] = {}
        self.following: Tensor | None = None  # [W, V], after each row
        self.cramped = False
        parameters = inspect.signature(self.network.forward).parameters
        self._skips_logits = "logits_to_keep" in parameters
        self._cache_name = "cache" if "cache" in parameters else "past_key_values"  # renamed within transformers 5

    def read(self, texts: Padded, start: int) -> Reading:
        [text] = texts.tokens.tolist()
        self._take_in((*self.context, *text))
        scores = torch.tensor([self.past.scores[len(self.context) :]], device=self.network.device)
        return Reading(scores, (-scores.exp()).log1p())

    def rewind(self, lengths: Tensor) -> None:
        self._take_in(self.past.tokens[: len(self.context) + int(lengths)])

    def step(self, tokens: Tensor, parents: Tensor) -> Tensor:
        if self.following is None:
            self._take_in(self.context)
        assert self.following is not None
        if not self.rows:  # the first step's token has been read with the text before it
            self.rows = [()]
        elif not self._has_room(len(self.past.tokens) + len(self.rows[0]) + 1):
            self.cramped = True
            return self.following.new_full((*tokens.shape, self.following.size(1)), -torch.inf)
        else:
            self.following = self._extended(tokens[0], parents[0], self.following)
        return self.following[None].clone()  # the search adds its masks in place

    def keep(self, rows: Sequence[int]) -> None:
        """With one input, the search is over when that is."""

    def conclude(self, chosen: Sequence[Sequence[int]]) -> None:
        [best], past = chosen, self.past
        if self.cramped and not best:
            raise OutOfPositions(self.reader.positions)
        if self.turn:
            written = tuple(best[len(past.tokens) - len(self.context) : -1])
            steps = [self.steps[written[:length]] for length in range(1, len(written) + 1)]
            own = [
                torch.cat([read, *(step.own[place][step.row, None] for step in steps)], dim=2)
                for place, read in enumerate(past.own)
            ]
            scores = (*past.scores, *(step.score for step in steps))
            self.dialogues.put(self.turn, self.source, Past(past.tokens + written, scores, own, *past[3:]))

    def _take_in(self, tokens: tuple[int, ...]) -> None:
        """Reads what `past` lacks of `tokens`, and one token more: only its output scores the first new one."""
        if not self._has_room(len(tokens)):
            raise OutOfPositions(self.reader.positions)
        past, prompt = self.past, len(self.context)
        shared = next((at for at, (old, new) in enumerate(zip(past.tokens, tokens, strict=False)) if old != new), None)
        known = max(0, (min(len(past.tokens), len(tokens)) if shared is None else shared) - 1) * self.can_resume
        if self.reader.opening and past.encoded is None:
            encoded = self.network.get_encoder()(input_ids=self._tensor([self.source])).last_hidden_state
            self.past = past._replace(encoded=encoded)
        self.cache = self._resumed(known)
        scores = list(past.scores[: known + 1] if known >= prompt else [0.0] * prompt)
        size = _TOKENS_AT_ONCE if self.can_resume else len(tokens)
        for start in range(known, len(tokens), size):
            stop = min(start + size, len(tokens))
            scored = max(start, prompt - 1)  # the first place whose output matters
            found = self._forward(self._tensor([tokens[start:stop]]), max(1, stop - scored))[0]
            wanted = self._tensor(tokens[scored + 1 : stop + 1])
            scores += found[torch.arange(len(wanted)), wanted].tolist()
            self.following = found[-1:]
        self.past = Past(tokens, tuple(scores), self._held(), self.past.encoded, self._held(cross=True))

    def _extended(self, tokens: Tensor, parents: Tensor, before: Tensor) -> Tensor:
        origins = parents.tolist()
        if origins != list(range(len(self.rows))):
            self.cache.reorder_cache(parents)
        self.rows = [(*self.rows[parent], token) for parent, token in zip(origins, tokens.tolist(), strict=True)]
        found = self._forward(tokens[:, None], 1)[:, 0]
        if self.turn:
            own, scores = [one[:, :, -1:].clone() for one in self._held()], before[parents, tokens].tolist()
            self.steps |= {written: _Step(scores[row], own, row) for row, written in enumerate(self.rows)}
        for row, written in enumerate(self.rows):
            if written[-1] in self.reader.vocabulary.last_in_line:
                found[row] -= _PAST_THE_LINE_NATS
                found[row, self.reader.vocabulary.end] = 0
        return found

    def _forward(self, tokens: Tensor, outputs: int) -> Tensor:
        """Log-probabilities [W, outputs, V] after the last few of `tokens` [W, T]."""
        given: dict[str, Any] = {"logits_to_keep": outputs} if self._skips_logits else {}
        if self.past.encoded is None:
            given["input_ids"] = tokens
        else:
            from transformers.modeling_outputs import BaseModelOutput

            encoded: Any = self.past.encoded.expand(len(tokens), -1, -1)
            given |= {"decoder_input_ids": tokens, "encoder_outputs": BaseModelOutput(encoded)}
        output = self.network(**given, **{self._cache_name: self.cache}, use_cache=True)
        self.cache = output[self._cache_name]
        found: Tensor = output.logits[:, -outputs:].float().log_softmax(dim=-1)
        found[..., self.reader.vocabulary.end] = found[..., self.reader.ends].amax(dim=-1)
        return found

    def _resumed(self, length: int) -> Any:
        """A cache of the first tokens of `past`. It keeps even what a sliding window hides, so that it can be cut."""
        from transformers import DynamicCache, EncoderDecoderCache

        if not self.can_resume:
            return None
        own = [one[:, :, :length] for one in self.past.own] if length else []
        pairs = [list(zip(held[::2], held[1::2], strict=True)) for held in (own, self.past.cross)]
        caches = [DynamicCache(layers or None) for layers in pairs]
        return EncoderDecoderCache(*caches) if self.reader.opening else caches[0]

    def _held(self, cross: bool = False) -> KeysAndValues:
        if not self.can_resume or (cross and not self.reader.opening):
            return []
        cache = self.cache
        if self.reader.opening:
            cache = cache.cross_attention_cache if cross else cache.self_attention_cache
        return [one for layer in cache.layers for one in (layer.keys, layer.values)]

    def _has_room(self, length: int) -> bool:
        return not self.reader.positions or length <= self.reader.positions

    def _tensor(self, numbers: Sequence[Any]) -> Tensor:
        return torch.tensor(numbers, dtype=torch.long, device=self.network.device)


def _holds_only_attention(config: Any) -> bool:
    """The state of a recurrent or convolutional layer cannot be cut back to an earlier token."""
    kinds = getattr(config.get_text_config(decoder=True), "layer_types", None) or ()
    return set(kinds) <= {"full_attention", "sliding_attention", "chunked_attention"}
