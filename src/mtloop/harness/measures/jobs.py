"""What a job asks of a translation beside its quality: its terms, its tags, and the words that it has just taught."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from importlib.metadata import version
from math import nan

from mtloop.harness.core.aids import offer_of
from mtloop.harness.core.dialogue import Dialogue, Segment
from mtloop.harness.core.languages import standard_code
from mtloop.harness.core.protocol import Term
from mtloop.harness.core.tags import are_intact, placeholders, without_placeholders
from mtloop.harness.core.words import RAW, WordRule


@dataclass(frozen=True)
class TermsUsed:
    """Beside round 0: how many of the segment's terms its first response has, and how many there are.

    As in WMT25's terminology task, a term is there if it is a part of the text, letter case aside, or if its lemmas
    are a part of the text's. The lemmas are simplemma's, where the task had Stanza's.
    """

    language: str
    tagged: bool = False
    width = 2

    @property
    def published_signature(self) -> str:
        return f"terms|match:substring+lemma|lang:{self.language}|simplemma:{version('simplemma')}|version:1"

    @property
    def signature(self) -> str:
        return self.published_signature + "|tags:word" * self.tagged

    def of(self, dialogue: Dialogue) -> Iterator[Sequence[float]]:
        return _beside_first(dialogue, self.count(dialogue.rounds[0].text or "", offer_of(dialogue).terms))

    def count(self, text: str, terms: Sequence[Term]) -> tuple[int, int]:
        text = _plain(without_placeholders(text) if self.tagged else text)
        return sum(self._holds(text, _plain(term.target)) for term in terms), len(terms)

    def _holds(self, text: str, term: str) -> bool:
        return term.lower() in text.lower() or _lemmas(term, self.language) in _lemmas(text, self.language)


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


@lru_cache(maxsize=1024)
def _lemmas(text: str, language: str) -> str:
    from simplemma import lemmatize

    try:
        return " ".join(lemmatize(word, standard_code(language)) for word in RAW.split(text)).lower()
    except ValueError:  # it has no dictionary of this language
        return text.lower()


class IntactTags:
    """For each response to a source with placeholders: whether it has them intact, and 1."""

    signature = "tags|version:1"
    width = 2

    def of(self, dialogue: Dialogue) -> Iterator[Sequence[float]]:
        for text in dialogue.scored_texts():
            yield self.count(text, dialogue.segment.source)
        yield 0, 0

    def count(self, text: str, source: str) -> tuple[int, int]:
        return (are_intact(text, source), 1) if placeholders(source) else (0, 0)


@dataclass(frozen=True)
class Recall:
    """Simianer, Wuebker and DeNero 2019: of the content words that a job's references have for the first time, and of
    those that they have for the second, how many the first response has.

    Beside round 0: those found and all, for the first time and then for the second. A segment has a word once or not.
    """

    segments: Callable[[], Iterable[Segment]]  # the whole job, in order
    language: str
    words: WordRule
    width = 4

    @property
    def signature(self) -> str:
        return f"recall|words:{self.words.name}|lang:{self.language}|stopwordsiso:{version('stopwordsiso')}|version:1"

    def of(self, dialogue: Dialogue) -> Iterator[Sequence[float]]:
        found = self._content_words(dialogue.rounds[0].text or "")
        first, second = self._new_words[dialogue.segment.position]
        return _beside_first(dialogue, (len(found & first), len(first), len(found & second), len(second)))

    @cached_property
    def _new_words(self) -> dict[int, tuple[set[str], set[str]]]:
        met: Counter[str] = Counter()
        new: dict[int, tuple[set[str], set[str]]] = defaultdict(lambda: (set(), set()))
        for segment in self.segments():
            for word in self._content_words(segment.reference):
                if met[word] < 2:
                    new[segment.position][met[word]].add(word)
                met[word] += 1
        return new

    def _content_words(self, text: str) -> set[str]:
        words = {word.lower() for word in self.words.split(text) if any(map(str.isalpha, word))}
        return words - _stop_words(self.language)


@cache
def _stop_words(language: str) -> frozenset[str]:
    from stopwordsiso import stopwords

    return frozenset(stopwords(standard_code(language)))


class BestMatch:
    """Beside round 0, the similarity of the memory's best match, or NaN if it had none."""

    signature = "best-match|version:1"
    width = 1

    def of(self, dialogue: Dialogue) -> Iterator[Sequence[float]]:
        similarity = offer_of(dialogue).similarity
        return _beside_first(dialogue, [nan if similarity is None else similarity])


def _beside_first(dialogue: Dialogue, numbers: Sequence[float]) -> Iterator[Sequence[float]]:
    yield numbers
    yield from [[0] * len(numbers)] * len(dialogue.rounds)
