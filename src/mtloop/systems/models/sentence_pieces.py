"""SentencePiece with a dictionary."""

import re
from typing import Any

import sentencepiece

from mtloop.systems.models.dictionary import Dictionaries, DictionaryVocabulary
from mtloop.systems.models.unsupported import Unsupported
from mtloop.systems.models.vocabulary import NEVER_IN_A_VOCABULARY

LANGUAGE_TAG = re.compile(r">>(\w+)<<")


class SentencePieces(DictionaryVocabulary):
    def __init__(self, dictionaries: Dictionaries) -> None:
        symbols = dictionaries.target.symbols
        super().__init__(dictionaries, ["" if LANGUAGE_TAG.match(one) else one.replace("▁", " ") for one in symbols])
        self._reading, self._writing = (processor(side.subwords) for side in (dictionaries.source, dictionaries.target))

    def encode(self, text: str, glued: bool = False) -> list[int]:
        if not glued:
            return self.target_tokens(self._writing.encode(text, out_type=str))
        # SentencePiece always adds a first space. An unknown character takes it, and merges only with others.
        _, marked, *rest = self._writing.encode(NEVER_IN_A_VOCABULARY + text, out_type=str)
        return self.target_tokens(filter(None, [marked.removeprefix(NEVER_IN_A_VOCABULARY), *rest]))

    def encode_known(self, text: str) -> list[int]:
        """A dictionary may lack a piece and yet have its characters."""
        tokens = []
        for piece in self._writing.encode(text, out_type=str):
            is_lacking = NEVER_IN_A_VOCABULARY not in piece and self.target_tokens([piece]) == [self.unknown]
            tokens += self.target_tokens(piece if is_lacking else [piece])
        return tokens

    def encode_source(self, text: str, prompt: str = "") -> list[int]:
        """The prompt is a language tag, which is one token."""
        return self.source_tokens([*prompt.split(), *self._reading.encode(text, out_type=str)])


def processor(serialized: bytes) -> Any:
    if not serialized:
        raise ValueError("an empty SentencePiece model")
    loaded = sentencepiece.SentencePieceProcessor(model_proto=serialized)
    if loaded.encode(NEVER_IN_A_VOCABULARY, out_type=str) != ["▁", NEVER_IN_A_VOCABULARY]:
        raise Unsupported("SentencePiece with byte_fallback, or with no space before each word")
    return loaded
