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

_ZIPF_OFFSET = 10  # flattens the law among the commonest tokens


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


@dataclass(frozen=True)
class Domain:
    """The sources that a post-editor knows: those whose tokens are commoner in its training text than elsewhere.

    This is Moore and Lewis's (2010) score with unigrams. A vocabulary lists its tokens from common to rare, so Zipf's
    law over their numbers stands for text in general, and no text from other domains is needed.
    """

    counts: tuple[int, ...]  # of each token in the training sources
    threshold: float

    def __contains__(self, tokens: Sequence[int]) -> bool:
        return self.score(tokens) >= self.threshold

    def score(self, tokens: Sequence[int]) -> float:
        """In nats for each token."""
        return float(self._log_ratios[list(tokens)].mean()) if tokens else 0.0

    @property
    def sha256(self) -> str:
        return hashlib.sha256(repr((self.counts, self.threshold)).encode()).hexdigest()

    @cached_property
    def _log_ratios(self) -> NDArray[np.float64]:
        counts = np.array(self.counts, float)
        general = 1 / (np.arange(len(counts)) + _ZIPF_OFFSET)
        expected = counts.sum() * general / general.sum()
        ratios: NDArray[np.float64] = np.log1p(counts) - np.log1p(expected)
        return ratios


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
    max_changes: int | None = None  # of a post-editor, in words
    domain: Domain | None = None  # of a post-editor

    def source_tokens(self, source: str, pair: str) -> list[int]:
        return self.vocabulary.encode_source(source, self.prompts[pair])
