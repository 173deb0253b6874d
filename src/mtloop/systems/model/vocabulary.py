"""What searches know of a vocabulary: the tokens of the target's text, then our control tokens. And T5's vocabulary."""

from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import sentencepiece

# Blanks are numbered round and round, so that no number is rare in training.
BLANK_NUMBERS = 8
NEVER_IN_A_VOCABULARY = "\U0010fffd"
_SENTINELS = 100


class Specials(NamedTuple):
    start: int  # what the decoder reads first
    end: int
    unknown: int


SPECIALS = Specials(start=0, end=1, unknown=2)


class Vocabulary(ABC):
    # Whether tokens say where spaces go. After Moses tokenization they do not, and punctuation decides.
    marks_spaces = True
    # Tokens whose word must go on, as "Haus@@". The token after one loses its space.
    unfinished: frozenset[int] = frozenset()
    # Tokens that hold a part of a character. Their text only stands for its script, and is empty if it began earlier.
    fragments: frozenset[int] = frozenset()
    starts_glued = False  # the first word of a translation has no space before it

    def __init__(self, serialized: bytes, texts: list[str], specials: Specials, control_rows: int) -> None:
        self.serialized = serialized
        # The text of each token, with a real space where it starts a word; empty for those that are no text.
        self.texts = texts
        self.start, self.end, self.unknown = specials
        self.size = len(texts) + control_rows
        self.separator = len(texts)
        self._spelled = {" ": True}
        self._alphabetical = sorted(range(len(texts)), key=self.text)
        self._completions: dict[str, list[int]] = {}  # only of starts that a token has, so it is bounded

    @abstractmethod
    def encode(self, text: str, glued: bool = False) -> list[int]:
        """Tokens of text only: nothing a user types becomes a control token. `glued` leaves out the first space."""

    @abstractmethod
    def encode_source(self, text: str, prompt: str = "") -> list[int]: ...

    def blank(self, number: int) -> int:
        return self.size - 1 - number % BLANK_NUMBERS

    @property
    def control_tokens(self) -> list[int]:
        return [self.unknown, self.separator, *(self.blank(number) for number in range(BLANK_NUMBERS))]

    def decode(self, tokens: Sequence[int], after: Sequence[int] = ()) -> str:
        """The text that `tokens` add to those before them, with the space before the first if it has one."""
        return "".join(self.text(token) for token in tokens)

    def text(self, token: int) -> str:
        return self.texts[token] if token < len(self.texts) else ""

    def bytes_lacking(self, before: int, token: int) -> int:
        """How many bytes the last character still lacks after `token`, if it lacked `before`."""
        return 0

    def spells(self, character: str) -> bool:
        """Whether `character` survives encoding and decoding."""
        if character not in self._spelled:
            self._spelled[character] = self.decode(self.encode(character, glued=True)) == character
        return self._spelled[character]

    def mask(self, text: str) -> tuple[list[int], list[str]]:
        """The tokens of `text`, and the text behind each <unk> among them."""
        runs = [(spelled, "".join(run)) for spelled, run in groupby(text, self.spells)]
        shown = "".join(run if spelled else NEVER_IN_A_VOCABULARY for spelled, run in runs)
        return self.encode_known(shown), [run for spelled, run in runs if not spelled]

    def encode_known(self, text: str) -> list[int]:
        """As `encode`, with an <unk> only for characters that cannot be spelled."""
        return self.encode(text)

    def encode_half_typed(self, text: str, glued: bool) -> list[int]:
        """As `encode`, where the last word may go on."""
        return self.encode(text, glued)

    def unmask(self, tokens: Sequence[int], hidden: Sequence[str], original: str) -> str:
        """The text of `tokens`, an edit of the masked `original`."""
        behind = iter(hidden)
        return "".join(next(behind) if token == self.unknown else self.text(token) for token in tokens)

    def longer_spellings(self, tokens: Sequence[int], most: int | None) -> Iterator[tuple[tuple[int, ...], str]]:
        """Ways to write `tokens` whose last token carries the word further, each with the text that it adds."""
        rest = ""
        for cut in reversed(range(len(tokens))):
            if tokens[cut] == self.unknown or rest.startswith(" "):
                break
            rest = self.text(tokens[cut]) + rest
            for token in self.completions(rest)[:most]:
                yield (*tokens[:cut], token), self.text(token).removeprefix(rest)

    def completions(self, start: str) -> list[int]:
        """The tokens that carry `start` further within its word, the commonest first."""
        if start in self._completions:
            return self._completions[start]
        first, last = (bisect_left(self._alphabetical, key, key=self.text) for key in (start, start + "\U0010ffff"))
        added = ((token, self.text(token)[len(start) :]) for token in self._alphabetical[first:last])
        added = ((token, extra) for token, extra in added if token not in self.fragments)
        longer = (token for token, extra in added if extra.isalnum() or (not extra and token in self.unfinished))
        if found := sorted(longer):
            self._completions[start] = found
        return found


class SentinelVocabulary(Vocabulary):
    """T5's, and that of models trained here: SentencePiece pieces, then a hundred sentinels counting down."""

    def __init__(self, serialized: bytes) -> None:
        self._processor = sentencepiece.SentencePieceProcessor(model_proto=serialized)
        pieces: list[str] = self._processor.id_to_piece(list(range(self._processor.get_piece_size())))
        texts = ["", "", "", *(piece.replace("▁", " ") for piece in pieces[3:])]
        super().__init__(serialized, texts, SPECIALS, _SENTINELS)

    def encode(self, text: str, glued: bool = False) -> list[int]:
        if not glued or self.unknown in self.encode(text[:1]):
            tokens: list[int] = self._processor.encode(text)
            return tokens[tokens.index(self.unknown) :] if glued else tokens
        # SentencePiece always adds a first space. An unknown character takes it, and merges with nothing.
        tokens = self.encode(NEVER_IN_A_VOCABULARY + text)
        return tokens[tokens.index(self.unknown) + 1 :]

    def encode_source(self, text: str, prompt: str = "") -> list[int]:
        return self.encode(prompt + text)
