"""Subword vocabularies, laid out as T5's is: SentencePiece pieces, then a hundred sentinels counting down."""

from bisect import bisect_right
from collections.abc import Iterable

import sentencepiece

SENTINELS = 100
# Blanks are numbered round and round, so that no number is rare in training.
BLANK_NUMBERS = 8
_MOST_COMPLETIONS = 64
NEVER_IN_A_VOCABULARY = "\U0010fffd"


class Vocabulary:
    start = 0
    end = 1
    unknown = 2

    def __init__(self, serialized: bytes) -> None:
        self.serialized = serialized
        self._processor = sentencepiece.SentencePieceProcessor(model_proto=serialized)
        pieces: list[str] = self._processor.id_to_piece(list(range(self._processor.get_piece_size())))
        # The text of each token, with a real space where it starts a word; empty for those that are no text.
        self.texts = ["", "", "", *(piece.replace("▁", " ") for piece in pieces[3:])]
        self.size = len(pieces) + SENTINELS
        self.separator = len(pieces)
        self._spelled = {" ": True}
        self._alphabetical = sorted(range(len(self.texts)), key=self.text)

    def blank(self, number: int) -> int:
        return self.size - 1 - number % BLANK_NUMBERS

    @property
    def control_tokens(self) -> list[int]:
        return [self.unknown, self.separator, *(self.blank(number) for number in range(BLANK_NUMBERS))]

    def encode(self, text: str, glued: bool = False) -> list[int]:
        """Tokens of text only: nothing a user types becomes a control token. `glued` leaves out the first space."""
        if not glued or self.unknown in self.encode(text[:1]):
            tokens: list[int] = self._processor.encode(text)
            return tokens[tokens.index(self.unknown) :] if glued else tokens
        # SentencePiece always adds a first space. An unknown character takes it, and merges with nothing.
        tokens = self.encode(NEVER_IN_A_VOCABULARY + text)
        return tokens[tokens.index(self.unknown) + 1 :]

    def decode(self, tokens: Iterable[int]) -> str:
        """The text of `tokens`, with the space before the first if it has one."""
        return "".join(self.text(token) for token in tokens)

    def text(self, token: int) -> str:
        return self.texts[token] if token < len(self.texts) else ""

    def spells(self, character: str) -> bool:
        """Whether `character` survives encoding and decoding."""
        if character not in self._spelled:
            self._spelled[character] = self.decode(self.encode(character, glued=True)) == character
        return self._spelled[character]

    def completions(self, start: str) -> list[int]:
        """The commonest tokens that carry `start` further within its word."""
        first, last = (bisect_right(self._alphabetical, key, key=self.text) for key in (start, start + "\U0010ffff"))
        longer = (token for token in self._alphabetical[first:last] if self.text(token)[len(start) :].isalnum())
        return sorted(longer)[:_MOST_COMPLETIONS]
