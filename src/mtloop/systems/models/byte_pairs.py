"""Applies byte-pair codes (Sennrich et al. 2016), as subword-nmt or fastBPE wrote them."""

from itertools import pairwise

GOES_ON = "@@"
_END = "</w>"


class BytePairs:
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
        symbols = [*word, _END] if self._end_apart else [*word[:-1], word[-1] + _END]
        while known := [pair for pair in pairwise(symbols) if pair in self._ranks]:
            symbols = _merge(symbols, min(known, key=self._ranks.__getitem__))
        *first, last = symbols[:-1] if symbols[-1] == _END else symbols
        return [*(symbol + GOES_ON for symbol in first), last.removesuffix(_END)]


def _marked(symbol: str) -> str:
    return symbol.removesuffix(_END) if symbol.endswith(_END) else symbol + GOES_ON


def _merge(symbols: list[str], pair: tuple[str, str]) -> list[str]:
    merged: list[str] = []
    for symbol in symbols:
        if merged and (merged[-1], symbol) == pair:
            merged[-1] += symbol
        else:
            merged.append(symbol)
    return merged
