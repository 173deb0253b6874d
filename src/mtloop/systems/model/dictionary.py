"""Vocabularies of Marian and fairseq: text is cut into pieces, and a dictionary numbers the pieces.

Tokens are the target's dictionary, then our control tokens, then the source's dictionary if it is another.
So one encoder can read a source together with a template or a draft.
"""

import re
from collections.abc import Iterable
from typing import Any, Literal

import sentencepiece
from pydantic import BaseModel, ConfigDict

from mtloop.systems.model.files import Unsupported
from mtloop.systems.model.vocabulary import BLANK_NUMBERS, NEVER_IN_A_VOCABULARY, Specials, Vocabulary

CONTROL_ROWS = 1 + BLANK_NUMBERS

LANGUAGE_TAG = re.compile(r">>(\w+)<<")


def code_in(tag: str) -> str | None:
    """deu for >>deu<<, and None for any other text."""
    found = LANGUAGE_TAG.fullmatch(tag)
    return found[1] if found else None


class Side(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64")

    symbols: list[str]  # by their numbers; empty for those that are no text
    subwords: bytes  # a SentencePiece model, or byte-pair codes, or nothing if words are left whole
    language: str = ""  # for Moses


class Dictionaries(BaseModel):
    """A whole vocabulary, as a model folder stores it."""

    pieces: Literal["sentencepiece", "moses"]
    source: Side
    target: Side
    specials: Specials

    @property
    def joined(self) -> bool:
        return self.source.symbols == self.target.symbols


class DictionaryVocabulary(Vocabulary):
    def __init__(self, dictionaries: Dictionaries, texts: list[str]) -> None:
        super().__init__(dictionaries.model_dump_json().encode(), texts, dictionaries.specials, CONTROL_ROWS)
        self.dictionaries = dictionaries
        self.source_offset = 0 if dictionaries.joined else self.size
        self._target = _numbered(dictionaries.target.symbols, 0)
        self._source = _numbered(dictionaries.source.symbols, self.source_offset)

    def target_tokens(self, pieces: Iterable[str]) -> list[int]:
        return [self._target.get(piece, self.unknown) for piece in pieces]

    def source_tokens(self, pieces: Iterable[str]) -> list[int]:
        return [self._source.get(piece, self.unknown) for piece in pieces]


def _numbered(symbols: list[str], first: int) -> dict[str, int]:
    return {symbol: token for token, symbol in enumerate(symbols, first) if symbol}


class SentencePieces(DictionaryVocabulary):
    """SentencePiece cuts the text."""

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
