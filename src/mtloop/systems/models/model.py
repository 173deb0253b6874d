"""A network with all that is needed to use it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from mtloop.systems.infill.confidence import Confidence
from mtloop.systems.models.vocabulary import Vocabulary
from mtloop.systems.network.encoder_decoder import EncoderDecoder


@dataclass(frozen=True, eq=False)
class Model:
    network: EncoderDecoder
    vocabulary: Vocabulary
    prompts: Mapping[str, str]  # for each language pair that it translates, the text before the source
    provenance: Mapping[str, Any] = field(default_factory=dict)
    margin: float = 0.0  # of a post-editor; see kinds/ape.py
    confidence: Confidence | None = None  # of infill
    first: str | None = None  # the model that makes infill's plain translations

    def source_tokens(self, source: str, pair: str) -> list[int]:
        return self.vocabulary.encode_source(source, self.prompts[pair])
