"""Moses tokens cut by byte-pair codes, as in fairseq's WMT models. "@@" marks a piece whose word goes on."""

import html
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise, takewhile
from operator import eq

from mtloop.harness.core.tokenization import respace
from mtloop.harness.core.words import RAW
from mtloop.systems.model.dictionary import Dictionaries, DictionaryVocabulary, Side

GOES_ON = "@@"
LEAST_COVERAGE = 0.9  # of a dictionary, by the subword model that it was made with
WORD_END = "</w>"

_HYPHEN = "@-@"
_ELIDING = ("fr", "it", "ga")  # the languages in which Moses writes l' against the next word


class MosesPieces(DictionaryVocabulary):
    marks_spaces = False

    def __init__(self, dictionaries: Dictionaries) -> None:
        from sacremoses import MosesDetokenizer

        self._symbols, language = dictionaries.target.symbols, dictionaries.target.language
        super().__init__(dictionaries, [_text(symbol, language) for symbol in self._symbols])
        self.unfinished = frozenset(token for token, symbol in enumerate(self._symbols) if _goes_on(symbol, language))
        self._reading, self._writing = _Cutter(dictionaries.source), _Cutter(dictionaries.target)
        self._moses = MosesDetokenizer(language)

    def encode(self, text: str, glued: bool = False) -> list[int]:
        return self.target_tokens(self._writing.pieces(text))

    def encode_half_typed(self, text: str, glued: bool) -> list[int]:
        """A dictionary may have the last piece only in the form whose word goes on."""
        pieces = self._writing.pieces(text)
        if pieces and self.target_tokens(pieces[-1:]) == [self.unknown]:
            pieces[-1] += GOES_ON
        return self.target_tokens(pieces)

    def encode_source(self, text: str, prompt: str = "") -> list[int]:
        return self.source_tokens(self._reading.pieces(text))

    def decode(self, tokens: Sequence[int], after: Sequence[int] = ()) -> str:
        if not tokens:
            return ""
        before, whole = (self._join([self._symbol(one) for one in some]) for some in (after, [*after, *tokens]))
        if after and after[-1] in self.unfinished:
            return whole[length_of(before, whole) :].lstrip()
        return whole[length_of(before, whole) :] if after else f" {whole}"

    def mask(self, text: str) -> tuple[list[int], list[str]]:
        """Whole words are hidden, as an <unk> does not say whether its word goes on."""
        tokens, hidden = [], []
        for word in self._writing.words(text):
            if self.unknown in (known := self.target_tokens(word)):
                hidden.append(" ".join(word).replace(f"{GOES_ON} ", ""))
                known = [self.unknown]
            tokens += known
        lossless = "".join(self.unmask(tokens, hidden, text).split()) == "".join(text.split())
        return (tokens, hidden) if lossless else ([self.unknown], [html.escape(text, quote=False)])

    def unmask(self, tokens: Sequence[int], hidden: Sequence[str], original: str) -> str:
        behind = iter(hidden)
        text = self._join([next(behind) if token == self.unknown else self._symbol(token) for token in tokens])
        for word in RAW.split(original):
            if len(word) > 1 and not word.isalnum():  # in most languages Moses never rejoins "geht 's"
                text = re.sub(rf"(?<!\w){' ?'.join(map(re.escape, word))}(?!\w)", word, text)
        return respace(text, like=original)

    def longer_spellings(self, tokens: Sequence[int], most: int | None) -> Iterator[tuple[tuple[int, ...], str]]:
        rest = ""
        for cut in reversed(range(len(tokens))):
            if not self.text(tokens[cut]).startswith(" ") or (rest and not self._symbol(tokens[cut]).endswith(GOES_ON)):
                break
            rest = self.text(tokens[cut]) + rest[1:]
            for token in self.completions(rest)[:most]:
                yield (*tokens[:cut], token), self.text(token).removeprefix(rest)

    def _symbol(self, token: int) -> str:
        """An unknown token stands for kept text, so it must space its neighbours as a word does."""
        return self._symbols[token] if self.text(token) else "x"

    def _join(self, symbols: Sequence[str]) -> str:
        words = f"{' '.join(symbols)} ".replace(f"{GOES_ON} ", "").split(" ")
        text: str = self._moses.detokenize(words)
        return text


class _Cutter:
    """A checkpoint does not record Moses' options, but its dictionary shows them."""

    def __init__(self, side: Side) -> None:
        from sacremoses import MosesTokenizer  # slow to import

        self._moses = MosesTokenizer(side.language)
        self._options = {
            "aggressive_dash_splits": _HYPHEN in side.symbols,
            "escape": not any(mark in symbol for symbol in side.symbols for mark in "\"'<>[]|"),
        }
        split = BytePairs(side.subwords.decode()).split if side.subwords else lambda word: [word]
        self._split = lru_cache(50_000)(split)

    def words(self, text: str) -> list[list[str]]:
        return [self._split(word) for word in self._moses.tokenize(text, **self._options)]

    def pieces(self, text: str) -> list[str]:
        return [piece for word in self.words(text) for piece in word]


class BytePairs:
    """Applies byte-pair codes (Sennrich et al. 2016), as subword-nmt or fastBPE wrote them."""

    def __init__(self, codes: str) -> None:
        lines = [line.strip("\r ").split(" ") for line in codes.split("\n") if line.strip("\r ")]
        header = lines.pop(0) if lines[0][0] == "#version:" else None
        if not lines or not all(len(line) == 2 or (len(line) == 3 and line[2].isdigit()) for line in lines):
            raise ValueError("not byte-pair codes")
        # In subword-nmt's first format the end of a word is a symbol of its own. fastBPE adds counts, and no header.
        self._end_apart = header[1] == "0.1" if header else len(lines[0]) == 2
        self._ranks = {(line[0], line[1]): rank for rank, line in reversed(list(enumerate(lines)))}

    @property
    def merged(self) -> set[str]:
        """Every piece that a merge makes."""
        return {_marked(left + right) for left, right in self._ranks}

    def split(self, word: str) -> list[str]:
        symbols = [*word, WORD_END] if self._end_apart else [*word[:-1], word[-1] + WORD_END]
        while known := [pair for pair in pairwise(symbols) if pair in self._ranks]:
            symbols = _merge(symbols, min(known, key=self._ranks.__getitem__))
        *first, last = symbols[:-1] if symbols[-1] == WORD_END else symbols
        return [*(symbol + GOES_ON for symbol in first), last.removesuffix(WORD_END)]


def coverage(symbols: Iterable[str], made: set[str]) -> tuple[int, int]:
    """How many of a dictionary's pieces of several characters a subword model makes, and how many there are."""
    longer = {symbol for symbol in symbols if len(symbol.removesuffix(GOES_ON)) > 1}
    return len(longer & made), len(longer)


def _marked(symbol: str) -> str:
    return symbol.removesuffix(WORD_END) if symbol.endswith(WORD_END) else symbol + GOES_ON


def _merge(symbols: list[str], pair: tuple[str, str]) -> list[str]:
    merged: list[str] = []
    for symbol in symbols:
        if merged and (merged[-1], symbol) == pair:
            merged[-1] += symbol
        else:
            merged.append(symbol)
    return merged


def _text(symbol: str, language: str) -> str:
    if symbol == _HYPHEN:
        return "-"
    piece = html.unescape(symbol) if symbol.startswith("&") or "&apos;" in symbol else symbol
    piece = piece.removesuffix(GOES_ON)
    return piece if not piece or (language == "en" and re.match(r"'[^\W\d]", piece)) else f" {piece}"


def _goes_on(symbol: str, language: str) -> bool:
    elided = language in _ELIDING and re.search(r"[^\W\d](&apos;|')$", symbol)
    return symbol.endswith(GOES_ON) or symbol == _HYPHEN or bool(elided)


def length_of(before: str, whole: str) -> int:
    """Where `before` ends in `whole`. What follows may have changed its spaces, or completed an escape."""
    shared = sum(takewhile(bool, map(eq, "".join(before.split()), "".join(whole.split()))))
    return [0, *(found.end() for found in re.finditer(r"\S", whole))][shared]
