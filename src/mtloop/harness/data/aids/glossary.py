"""A glossary, and which of its terms a source holds."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence

import regex

from mtloop.harness.core.protocol import Term
from mtloop.harness.core.tags import without_placeholders
from mtloop.harness.core.words import HAN_OR_KANA, INVISIBLE, THAI_LETTER

# Korean writes its particles against the noun, so a term is found there as in scripts without spaces.
_UNSPACED = rf"[{HAN_OR_KANA}{THAI_LETTER}\p{{Hangul}}]"
_piece = regex.compile(rf"[0-9A-Za-z]++(?![^ ,.])|[[\p{{L}}\p{{N}}\p{{M}}]--{_UNSPACED}]+|\S\p{{M}}*", regex.V1)
_invisible = regex.compile(INVISIBLE)
_PLAIN = str.maketrans("’‐‑", "'--")
_ENGLISH_PLURAL = regex.compile(r"(?<=\p{L}[^aeiou])ies$|(?<=\p{L}(?:[sxzo]|[cs]h))es$|(?<=\p{L}\p{L}[^s])s$")

Pieces = tuple[str, ...]


class Glossary:
    """Terms are found as whole words, whatever their letter case, spacing and inline tags.

    A term in capitals, such as IT, is found only in capitals. In English, a term is also found in its regular plural.
    Of entries with one source, the first counts. `contradicted` has the later ones that give another target.
    """

    def __init__(self, terms: Iterable[Term] = (), language: str = "") -> None:
        """`language` is the code of the sources'."""
        self._english = language == "en"
        self._entries: dict[Pieces, dict[Pieces, Term]] = {}  # by the source in lower case, then as it is written
        self._beginnings: set[Pieces] = set()
        self.contradicted: list[Term] = []
        for term in terms:
            if not (written := _pieces(term.source)):
                continue
            key = _folded(written)
            if self._entries.setdefault(key, {}).setdefault(written, term).target != term.target:
                self.contradicted.append(term)
            self._beginnings.update(key[:length] for length in range(1, len(key)))

    def __iter__(self) -> Iterator[Term]:
        return (term for spellings in self._entries.values() for term in spellings.values())

    def __len__(self) -> int:
        return sum(map(len, self._entries.values()))

    def find(self, source: str) -> tuple[Term, ...]:
        """Each once, in the order of the source. Of terms that overlap the longer counts, and then the earlier."""
        if not self._entries:
            return ()
        written = _pieces(source)
        taken: set[int] = set()
        found = {}
        for span, term in sorted(self._occurrences(written), key=lambda one: -len(one[0])):
            if taken.isdisjoint(span):
                taken.update(span)
                found[span.start] = term
        return tuple(dict.fromkeys(found[start] for start in sorted(found)))

    def _occurrences(self, written: Pieces) -> Iterator[tuple[range, Term]]:
        folded = _folded(written)
        for start in range(len(folded)):
            for end in range(start + 1, len(folded) + 1):
                forms = ((*written[start : end - 1], last) for last in self._forms(written[end - 1]))
                if term := next(filter(None, map(self._entry, forms)), None):
                    yield range(start, end), term
                if folded[start:end] not in self._beginnings:
                    break

    def _forms(self, word: str) -> list[str]:
        """The word itself, then what it may be the plural of."""
        if not self._english or not (ending := _ENGLISH_PLURAL.search(word)):
            return [word]
        return [word, word[:-1], word[: ending.start()] + "y" * (ending[0] == "ies")]

    def _entry(self, written: Pieces) -> Term | None:
        spellings = self._entries.get(_folded(written), {})
        return spellings.get(written) or next((one for one in spellings.values() if not one.source.isupper()), None)


def own_terms(terms: Sequence[Term], source: str, language: str = "") -> tuple[Term, ...]:
    """Of the terms that the data lists for one segment, those in its source, in that order.

    Someone chose them for this source, so they may overlap, and may be part of a word, as in WMT25's scorer.
    """
    text = "".join(_folded(_pieces(source)))
    places = {}
    for term in Glossary(terms):
        spelled = "".join(_folded(_pieces(term.source)))
        singular = spelled.removesuffix("s") if language == "en" and len(spelled) > 3 else spelled
        if (place := text.find(singular)) >= 0:
            places[term] = place
        elif Glossary([term], language).find(source):
            places[term] = text.find(spelled[:-1])
    return tuple(sorted(places, key=places.__getitem__))


def merged(own: Sequence[Term], general: Sequence[Term], source: str) -> tuple[Term, ...]:
    """A segment's own terms, with those of the glossary that are no part of one and hold none."""
    if not own or not general:
        return (*own, *general)
    spelled = {term: "".join(_folded(_pieces(term.source))) for term in (*own, *general)}
    others = [
        one for one in general if not any(spelled[one] in spelled[it] or spelled[it] in spelled[one] for it in own)
    ]
    text = "".join(_folded(_pieces(source)))
    return tuple(sorted([*own, *others], key=lambda term: text.find(spelled[term][:-1] or spelled[term])))


def _pieces(text: str) -> Pieces:
    """Words, cut at hyphens and apostrophes too, so that `user` is found in `user's`."""
    seen = without_placeholders(text)
    seen = seen if seen.isascii() else unicodedata.normalize("NFC", _invisible.sub("", seen)).translate(_PLAIN)
    return tuple(_piece.findall(seen))


def _folded(pieces: Pieces) -> Pieces:
    return tuple(map(str.casefold, pieces))
