"""A tokenizer of transformers as the searches know a vocabulary. A token may hold only a part of a character."""

import codecs
import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from mtloop.systems.model.vocabulary import NEVER_IN_A_VOCABULARY, Specials, Vocabulary

_BYTE = re.compile(r"<0x([0-9A-F]{2})>")
_BREAK = re.compile(r"[\t\n\r\v\f]")
_FOLLOWING_BYTES = bytes(range(0x80, 0xC0))  # in UTF-8, all of a character but its first
# GPT-2's alphabet writes these bytes, which do not print, as the characters from U+0100 on.
_UNPRINTED = [*range(33), *range(127, 161), 173]
_FROM_ALPHABET = {256 + place: byte for place, byte in enumerate(_UNPRINTED)}
_SAMPLE = "The old house, a hospital."


class TokenizerVocabulary(Vocabulary):
    """Byte-level BPE, and SentencePiece with or without bytes for rare characters."""

    def __init__(
        self, tokenizer: Any, size: int, control: Collection[int], start: int, end: int, one_line: bool = False
    ) -> None:
        """`size` is that of the network's output. With `one_line`, a token's text stops at a line break."""
        self._tokenizer, self.control = tokenizer, frozenset(control)
        self._bytes = list(_token_bytes(tokenizer, size, self.control))
        breaks = [token for token, held in enumerate(self._bytes) if one_line and b"\n" in held]
        for token in breaks:
            self._bytes[token] = self._bytes[token].partition(b"\n")[0]
        self.line_ends = [token for token in breaks if not self._bytes[token]]
        self.last_in_line = frozenset(token for token in breaks if self._bytes[token])
        names = filter(None, tokenizer.convert_ids_to_tokens(sorted(self.control)))
        # Between the first character of a control token's name and the rest.
        self._inside_a_name = re.compile(
            "|".join(f"(?<={re.escape(name[0])})(?={re.escape(name[1:])})" for name in names if name[1:]) or "(?!)"
        )
        self._adds_space = self._joined(self._tokens("a")).startswith(b" ")
        self._anchor = self._tokens(NEVER_IN_A_VOCABULARY)
        unknown = self._tokens("?")[-1] if tokenizer.unk_token_id in (None, end) else tokenizer.unk_token_id
        super().__init__(b"", list(map(_shown, self._bytes)), Specials(start, end, unknown), control_rows=0)
        self.fragments = frozenset(token for token, held in enumerate(self._bytes) if not _is_whole(held))

    def agrees_with_tokenizer(self) -> bool:
        """It does not where words are marked in another way, as with WordPiece's ##."""
        tokens = [token for token in self._tokens(_SAMPLE) if token not in self.control]
        theirs = self._tokenizer.decode(tokens, clean_up_tokenization_spaces=False)
        return bool(tokens) and self.decode(tokens).split() == theirs.split()

    def encode(self, text: str, glued: bool = False) -> list[int]:
        return self.verbatim(_BREAK.sub(" ", text), glued)

    def encode_source(self, text: str, prompt: str = "") -> list[int]:
        return self.verbatim(prompt + text, glued=False)

    def verbatim(self, text: str, glued: bool) -> list[int]:
        """What looks like a control token is encoded in two parts, so that it stays text and gains no character."""
        tokens: list[int] = []
        for place, part in enumerate(self._inside_a_name.split(text)):
            tokens += (
                self.continuing(part) if glued or place else self._tokens(part if self._adds_space else f" {part}")
            )
        # A tokenizer's normalization may still make one, as of full-width brackets.
        return [self.unknown if token in self.control else token for token in tokens]

    def continuing(self, text: str) -> list[int]:
        """The tokens of `text` straight after other text. Here a control token's name does mean that token."""
        if not self._adds_space or not text:
            return self._tokens(text)
        # A character that is in no vocabulary takes the added space, and merges only with another such.
        tokens = self._tokens(NEVER_IN_A_VOCABULARY + text)
        if tokens[: len(self._anchor)] != self._anchor:
            return self._tokens(text)
        merged = self._anchor[-1:] == [self.unknown] and self.unknown in self._tokens(text[0])
        return tokens[len(self._anchor) - merged :]

    def decode(self, tokens: Sequence[int], after: Sequence[int] = ()) -> str:
        """Bytes that make no character are left out."""
        return _BREAK.sub(" ", self._joined(tokens).decode(errors="ignore"))

    def bytes_lacking(self, before: int, token: int) -> int:
        if token not in self.fragments:
            return 0
        held = self._bytes[token]
        head = held.rstrip(_FOLLOWING_BYTES)
        wanted = sum(head[-1] >= least for least in (0xC0, 0xE0, 0xF0)) if head else before
        return max(0, wanted - (len(held) - len(head)))

    def longer_spellings(self, tokens: Sequence[int], most: int | None) -> Iterator[tuple[tuple[int, ...], str]]:
        whole = max((place for place, token in enumerate(tokens, 1) if token in self.fragments), default=0)
        longer = super().longer_spellings(tokens[whole:], most)
        return (((*tokens[:whole], *others), extra) for others, extra in longer)

    def _tokens(self, text: str) -> list[int]:
        return list(self._tokenizer(text_target=text, add_special_tokens=False, verbose=False)["input_ids"])

    def _joined(self, tokens: Sequence[int]) -> bytes:
        return b"".join(self._bytes[token] for token in tokens)


def _token_bytes(tokenizer: Any, size: int, control: Collection[int]) -> Iterator[bytes]:
    added = tokenizer.added_tokens_decoder.keys()
    byte_level = tokenizer.convert_tokens_to_string(["Ã", "¤"]) == "ä"
    names = tokenizer.convert_ids_to_tokens(list(range(min(size, len(tokenizer)))))
    for token, name in enumerate([*names, *[None] * (size - len(names))]):
        if not name or token in control:
            yield b""
        elif byte := _BYTE.fullmatch(name):
            yield bytes.fromhex(byte[1])
        elif byte_level and token not in added:
            yield name.translate(_FROM_ALPHABET).encode("latin-1", errors="ignore")
        else:
            yield name.replace("▁", " ").encode()


def _is_whole(held: bytes) -> bool:
    return held.decode(errors="ignore").encode() == held


def _shown(held: bytes) -> str:
    """A character that is only begun is shown as one that begins so: it is of the same script, as a rule."""
    decoder = codecs.getincrementaldecoder("utf-8")(errors="ignore")
    text = decoder.decode(held)
    return _BREAK.sub(" ", text + decoder.decode(b"\xa4" * 3))
