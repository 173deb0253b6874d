"""Vocabularies of Marian and fairseq: text is cut into pieces, and a dictionary numbers the pieces.

Tokens are the target's dictionary, then our control tokens, then the source's dictionary if it is another.
So one encoder can read a source together with a template or a draft.
"""

from collections.abc import Iterable
from typing import Literal

from pydantic import BaseModel, ConfigDict

from mtloop.systems.models.vocabulary import BLANK_NUMBERS, Specials, Vocabulary

CONTROL_ROWS = 1 + BLANK_NUMBERS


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
