"""A model: a network with its vocabulary, its prompts, and what was fitted for it after training."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, model_validator
from scipy.special import expit

from mtloop.systems.model.network import EncoderDecoder
from mtloop.systems.model.vocabulary import Vocabulary


class Confidence(BaseModel):
    """`infill`'s estimate of the chance that a word is right: a network with one small hidden layer."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    weights: dict[str, list[float]] = Field(min_length=1)  # for each feature: to each hidden unit, then to the output
    biases: list[float]  # in the same order
    output: list[float]  # from each hidden unit

    @model_validator(mode="after")
    def _of_one_size(self) -> Self:
        if {len(row) for row in [*self.weights.values(), self.biases]} != {len(self.output) + 1}:
            raise ValueError("the sizes of its layers differ")
        return self

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()

    def of(self, words: Sequence[Mapping[str, float]]) -> list[float]:
        if not words:
            return []
        sums = np.array([[word[name] for name in self.weights] for word in words], float) @ self._matrix + self.biases
        return list(expit(np.tanh(sums[:, :-1]) @ np.array(self.output) + sums[:, -1]).tolist())

    @cached_property
    def _matrix(self) -> NDArray[np.float64]:
        return np.array(list(self.weights.values()))


@dataclass(frozen=True, eq=False)
class Model:
    network: EncoderDecoder
    vocabulary: Vocabulary
    prompts: Mapping[str, str]  # for each language pair that it translates, the text before the source
    provenance: Mapping[str, Any] = field(default_factory=dict)
    margin: float = 0.0  # of a post-editor; see builtin/ape.py
    confidence: Confidence | None = None  # of infill
    first: str | None = None  # the model that makes infill's plain translations
    is_from_fairseq: bool = False  # a checkpoint as fairseq wrote it

    def source_tokens(self, source: str, pair: str) -> list[int]:
        return self.vocabulary.encode_source(source, self.prompts[pair])
