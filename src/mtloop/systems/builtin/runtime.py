"""Where a built-in system's model runs: in our own network if that loads it, or else in transformers."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any, Protocol

import torch

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.harness.core.protocol import Numerics, Request, Response
from mtloop.systems.model.caches import DialogueCache, DialogueRound, EncoderCache
from mtloop.systems.model.engine import Engine
from mtloop.systems.model.huggingface.model import TransformersModel
from mtloop.systems.model.huggingface.snapshot import quietly, refusing
from mtloop.systems.model.loader import LoadedModel, load_for_decoding
from mtloop.systems.model.model import Model
from mtloop.systems.model.network import Padded
from mtloop.systems.model.vocabulary import Vocabulary
from mtloop.systems.search.guided import Guide
from mtloop.systems.search.int8_stepper import Int8Stepper
from mtloop.systems.search.rule import Hypothesis, Rule, length_limit
from mtloop.systems.search.stepper import EngineStepper, EnsembleStepper, Stepper
from mtloop.systems.search.transformers_stepper import Past, TransformersStepper

_ROUNDING = {torch.float32: 0.01, torch.bfloat16: 0.3}  # as a share of a log-probability
_INT8_BYTES, _TRANSFORMERS_BYTES = 2**27, 2**30  # of all the dialogues that a model remembers


@dataclass(frozen=True)
class Job:
    """A request that needs a search."""

    inputs: tuple[list[int], ...]
    rule: Rule[Any]
    answer: Callable[[list[Hypothesis]], Response]  # from the finished hypotheses, best first
    turn: DialogueRound | None = None  # if a later round may use what was read for it
    further: "Callable[[Job], Job | None] | None" = None  # after its search, the next one that the answer needs
    guide: Guide | None = None  # texts that the search is drawn towards


class Runtime(Protocol):
    """All that a system needs of a model to search with any rule."""

    device: torch.device
    vocabulary: Vocabulary
    outputs: int  # how many tokens a step scores
    max_tokens: int  # of an input
    batches: bool  # whether a stepper takes several jobs
    models: Sequence[Mapping[str, Any]]  # the provenance of each
    settings: Mapping[str, Any]  # what else identifies it

    def translates(self, pair: Pair) -> bool: ...

    def source_input(self, request: Request) -> list[int]: ...

    def limit(self, request: Request) -> int:
        """How many tokens the model may write of its own accord."""

    def stepper(self, jobs: Sequence[Job]) -> Stepper: ...


class EngineRuntime(Runtime):
    """One model in our network, or an ensemble."""

    def __init__(
        self,
        names: Sequence[str],
        kind: str,
        pair: Pair,
        device: torch.device,
        numerics: Numerics,
        target_code: str | None = None,
    ) -> None:
        wanted: Sequence[str | None] = names or [None]
        self.loaded = [load_for_decoding(name, kind, pair, device, numerics, target_code) for name in wanted]
        self.steppers = [_steppers_of(one) for one in self.loaded]
        self.batches = numerics.precision != "int8"
        self.members = [one.model for one in self.loaded]
        self.model = first = self.members[0]
        if any(_interface(other, pair) != _interface(first, pair) for other in self.members):
            raise InputError("The models of an ensemble must share one vocabulary: train them from one model.")
        self.averages_probabilities = len(self.members) > 1 and all(one.is_from_fairseq for one in self.members)
        self.device, self.vocabulary = device, first.vocabulary
        self.outputs, self.max_tokens = first.network.shape.vocabulary, first.network.shape.max_tokens
        self.models = [one.provenance for one in self.members]
        self.settings = {
            "precision": numerics.precision,
            **({"engine": "onnxruntime"} if numerics.precision == "int8" else {}),
            **({"shortlist": self.loaded[0].shortlist} if numerics.shortlist else {}),
            **({"averages": "probabilities"} if self.averages_probabilities else {}),
            **({"target_code": target_code} if target_code else {}),
        }

    def translates(self, pair: Pair) -> bool:
        return str(pair) in self.model.prompts

    def source_input(self, request: Request) -> list[int]:
        return [*self.model.source_tokens(request.source, str(request.pair)), self.vocabulary.end]

    def limit(self, request: Request) -> int:
        return length_limit(len(self.vocabulary.encode_source(request.source)))

    def stepper(self, jobs: Sequence[Job]) -> Stepper:
        wanted = [{*job.rule.spelled, *(token for side in job.inputs for token in side)} for job in jobs]
        for its, job in zip(wanted, jobs, strict=True):
            its.update(job.guide.tokens.tolist() if job.guide else ())
        members = [make(jobs, wanted) for make in self.steppers]
        return members[0] if len(members) == 1 else EnsembleStepper(members, self.averages_probabilities)


class TransformersRuntime(Runtime):
    batches = False

    def __init__(self, model: TransformersModel, pair: Pair, precision: str) -> None:
        self.model, self.pair, self.dialogues = model, pair, DialogueCache[Past](_TRANSFORMERS_BYTES)
        self.device, self.vocabulary = model.network.device, model.reader.vocabulary
        self.outputs, self.max_tokens = self.vocabulary.size, model.reader.max_tokens
        self.models, self.settings = [model.provenance], {"precision": precision}
        kind = "transformers" if model.reader.opening else "llm"
        with quietly(), refusing(f"Cannot search with {model.provenance['model']}", f"run it with the kind {kind}"):
            self._check_steps()

    def translates(self, pair: Pair) -> bool:
        return pair == self.pair

    def source_input(self, request: Request) -> list[int]:
        return self.model.reader.source_tokens(request.source)

    def limit(self, request: Request) -> int:
        reader = self.model.reader
        expected = ceil(reader.tokens_per_byte * len(request.source.encode()))
        return length_limit(max(expected, len(self.vocabulary.encode_source(request.source)))) + reader.spare_tokens

    def stepper(self, jobs: Sequence[Job]) -> Stepper:
        [job] = jobs
        return TransformersStepper(self.model, job.inputs[0], self.dialogues, job.turn)

    @torch.inference_mode()
    def _check_steps(self) -> None:
        """Not every architecture keeps a cache as the stepper expects, and one that differs might not fail loudly."""
        text = [token for token, text in enumerate(self.vocabulary.texts) if text.strip()][-3:]
        at_once, stepped = (TransformersStepper(self.model, text, self.dialogues, None) for _ in range(2))
        expected = at_once.read(Padded.of([text], self.device), self.vocabulary.start).scores
        zero = torch.zeros(1, 1, dtype=torch.long, device=self.device)
        before = [self.vocabulary.start, *text[:-1]]
        found = [stepped.step(zero + last, zero)[0, 0, token] for last, token in zip(before, text, strict=True)]
        if not torch.allclose(torch.stack(found), expected[0], _ROUNDING[self.model.network.dtype], atol=0.01):
            raise ValueError("it scores text differently at once and token by token")


def _steppers_of(loaded: LoadedModel) -> Callable[[Sequence[Job], Sequence[Collection[int]]], Stepper]:
    """Makes a stepper for some jobs and the tokens that each wants scored. They share what dialogues have read."""
    engine = loaded.engine
    if not isinstance(engine, Engine):
        dialogues: DialogueCache[Any] = DialogueCache(_INT8_BYTES)

        def alone(jobs: Sequence[Job], wanted: Sequence[Collection[int]]) -> Stepper:
            [job] = jobs
            return Int8Stepper(engine, job.inputs, wanted[0], dialogues, job.turn)

        return alone
    encodings = EncoderCache(engine)

    def together(jobs: Sequence[Job], wanted: Sequence[Collection[int]]) -> Stepper:
        sides, turns = zip(*(job.inputs for job in jobs), strict=True), [job.turn for job in jobs]
        return EngineStepper(engine, [encodings.of(source, side, turns) for source, side in enumerate(sides)], wanted)

    return together


def _interface(model: Model, pair: Pair) -> tuple[bytes, int, str]:
    return model.vocabulary.serialized, model.network.shape.vocabulary, model.prompts[str(pair)]
