"""BLEU, chrF and TER, each as statistics for one segment and a way to add them up.

sacrebleu finds the words and gives the signature. The counting is ours, for speed, and comes to the same numbers.
"""

import hashlib
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, overload

import numpy as np
import pyter
import regex
import sacrebleu
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF
from sacrebleu.metrics.ter import TER
from sacrebleu.tokenizers.tokenizer_base import BaseTokenizer

from mtloop.harness.core.dialogue import Dialogue, Segment
from mtloop.harness.core.errors import InputError
from mtloop.harness.core.tags import as_signs
from mtloop.harness.core.words import HAN_OR_KANA, RAW_1, THAI_LETTER, TOKENIZED, WordRule, letters_apart
from mtloop.harness.measures.ngrams import bleu_of, bleu_statistics, chrf_of, chrf_statistics
from mtloop.harness.measures.statistics import Floats
from mtloop.harness.measures.ter_search import operations

SCRIPT_SAMPLE = 1000  # the references that the script is told from
MAX_PYTER_WORDS = 150  # pyter3 tries every shift, so twice the words take it about thirty times as long
_CHARACTERS_AT_ONCE = 30_000  # more would be slower, as the arrays would leave the processor's cache
_REFERENCES_KEPT = 4096  # with their words found, for the next system
_SCORING_FILES = (
    *(f"metrics/{name}.py" for name in ("bleu", "chrf", "ter")),
    *(f"tokenizers/tokenizer_{name}.py" for name in ("13a", "char", "none", "re", "ter", "zh")),
)
_STORED_AS = {"d16b0c4f96a3": "2.6.0"}  # measures were once stored under sacrebleu's version
_WRITTEN_LIKE_THAI = {"th", "tha", "lo", "lao", "km", "khm", "my", "mya", "shn", "bo", "bod", "dz", "dzo"}


Texts = tuple[str, ...]  # a hypothesis, and then its references


class Score(ABC):
    """As a measure, it has the statistics of every round's response."""

    width: int

    def __init__(self, name: str, metric: Any, references: int = 1, tagged: bool = False) -> None:
        self.metric, self._tagged = metric, tagged
        # One response is often asked for by several measures.
        self.statistics = lru_cache(maxsize=256)(lambda *texts: self._statistics(*self._as_scored(texts)))
        self._tokenized_reference = lru_cache(maxsize=_REFERENCES_KEPT)(metric._preprocess_segment)
        metric.num_refs = references  # sacrebleu signs with the number that it saw last
        self.published_signature = f"{name}|{self._signature()}" + "|tags:word" * tagged
        self.signature = self.published_signature.replace(
            f"|version:{version('sacrebleu')}", f"|version:{_scoring_code()}"
        )

    def of(self, dialogue: Dialogue) -> Iterable[Sequence[float]]:
        return list(self.of_all([dialogue]))

    def of_all(self, dialogues: Iterable[Dialogue]) -> Floats:
        return self.table(
            None if text is None else (text, *one.segment.references)
            for one in dialogues
            for text in (*one.scored_texts(), None)
        )

    def table(self, rows: Iterable[Texts | None]) -> Floats:
        """The statistics of each, or zeros for None. Responses often stay the same, and are then scored once."""
        asked = [texts and self._as_scored(texts) for texts in rows]
        distinct = sorted(filter(None, dict.fromkeys(asked)), key=len)
        places = {texts: place for place, texts in enumerate([None, *distinct])}
        found = np.vstack([np.zeros(self.width), *map(self._of_batch, _batches(distinct))])
        return found[[places[texts] for texts in asked]]

    @overload
    def total(self, sums: Sequence[float]) -> float: ...
    @overload
    def total(self, sums: Floats) -> Floats: ...
    def total(self, sums: Sequence[float] | Floats) -> float | Floats:
        """The score, on a scale of 100, of statistics that have been added up. A table gives one for each row."""
        table = np.asarray(sums, float)
        return self._totals(table) if table.ndim > 1 else float(self._totals(table[None])[0])

    def words(self, text: str) -> list[str]:
        return list(self.metric._preprocess_segment(as_signs(text) if self._tagged else text).split())

    def _as_scored(self, texts: Texts) -> Texts:
        return tuple(map(as_signs, texts)) if self._tagged else texts

    def _all_words(self, texts: Texts) -> list[list[str]]:
        return [self.words(texts[0]), *(self._tokenized_reference(text).split() for text in texts[1:])]

    @abstractmethod
    def _of_batch(self, batch: Sequence[Texts]) -> Floats:
        """All have equally many references."""

    @abstractmethod
    def _totals(self, sums: Floats) -> Floats: ...

    def _statistics(self, *texts: str) -> Sequence[float]:
        return tuple(self._of_batch([texts])[0].tolist())

    def _signature(self) -> str:
        return str(self.metric.get_signature())


class BleuScore(Score):
    width = 10

    def __init__(self, tokenize: str, references: int, tagged: bool = False) -> None:
        metric = BLEU(tokenize=tokenize, force=True)
        if rules := getattr(getattr(metric.tokenizer, "_post_tokenizer", None), "_re", None):
            # The first rule puts spaces round each space too, which changes no word and takes most of the time.
            rules[0] = re.compile(rules[0][0].pattern.replace(" -", "!-")), rules[0][1]
        super().__init__("BLEU", metric, references, tagged)

    def _of_batch(self, batch: Sequence[Texts]) -> Floats:
        return bleu_statistics(list(map(self._all_words, batch)))

    def _totals(self, sums: Floats) -> Floats:
        return bleu_of(sums)


class ChrfScore(Score):
    width = 18

    def _of_batch(self, batch: Sequence[Texts]) -> Floats:
        return chrf_statistics(batch)

    def _totals(self, sums: Floats) -> Floats:
        return chrf_of(sums)


class TerScore(Score):
    """The fewest edits that lead to one of the references, and their mean length."""

    width = 2

    def _edits(self, ours: list[str], theirs: list[str]) -> int:
        return sum(operations(ours, theirs))

    def _statistics(self, *texts: str) -> Sequence[float]:
        ours, *references = self._all_words(texts)
        return min(self._edits(ours, one) for one in references), sum(map(len, references)) / len(references)

    def _of_batch(self, batch: Sequence[Texts]) -> Floats:
        return np.array([self.statistics(*texts) for texts in batch], float)

    def _totals(self, sums: Floats) -> Floats:
        edits, words = sums.T
        return np.asarray(100 * np.where(words > 0, edits / np.where(words > 0, words, 1), edits > 0))


class PyterScore(TerScore):
    """pyter3 counts the edits, on the words that sacrebleu's TER sees."""

    def _edits(self, ours: list[str], theirs: list[str]) -> int:
        # pyter3 divides by the reference's length.
        return round(pyter.ter(ours, theirs) * len(theirs)) if ours and theirs else len(ours + theirs)

    def _signature(self) -> str:
        return f"{super()._signature()}|edits:pyter3-{version('pyter3')}"


@dataclass(frozen=True)
class OfLastResponse:
    """A score's statistics beside the last round alone, as a long dialogue has hundreds that no figure needs."""

    score: Score

    @property
    def signature(self) -> str:
        return f"last|{self.score.signature}"

    @property
    def width(self) -> int:
        return self.score.width

    def of(self, dialogue: Dialogue) -> Iterable[Sequence[float]]:
        return list(self.of_all([dialogue]))

    def of_all(self, dialogues: Iterable[Dialogue]) -> Floats:
        rows: list[Texts | None] = []
        for one in dialogues:
            *earlier, last = one.scored_texts()
            rows += [*[None] * len(earlier), (last, *one.segment.references), None]
        return self.score.table(rows)


class JapaneseTer(TER):
    """sacrebleu splits off each kanji but leaves a run of kana whole, so one wrong kana might count as a sentence."""

    def _preprocess_segment(self, sent: str) -> str:
        return super()._preprocess_segment(regex.sub(HAN_OR_KANA, r" \g<0> ", sent))

    def get_signature(self) -> Any:
        return f"{super().get_signature()}|kana:split"


class LetterTer(TER):
    """sacrebleu would take a whole phrase of Thai or Burmese for one word. Here a letter with its marks is one."""

    def _preprocess_segment(self, sent: str) -> str:
        return super()._preprocess_segment(letters_apart(sent))

    def get_signature(self) -> Any:
        return f"{super().get_signature()}|letters:split"


# For each result of `unspaced_script`: BLEU's tokenizer, and the kind of TER.
_BY_SCRIPT: dict[str | None, tuple[str, type[TER]]] = {
    None: ("13a", TER),
    "zh": ("zh", TER),
    "ja": ("char", JapaneseTer),
    "letters": ("char", LetterTer),
}


@dataclass(frozen=True)
class Scoring:
    tokenized: bool = False
    script: str | None = None  # see unspaced_script
    ter: str = "sacrebleu"
    ignore_case: bool = False
    references: int = 1  # see count_references
    tagged: bool = False  # a placeholder is one word, and one character

    def scores(self) -> dict[str, Score]:
        script = None if self.tokenized else self.script
        tokenize, kind = ("none", TER) if self.tokenized else _BY_SCRIPT[script]
        ter = kind(case_sensitive=not self.ignore_case, normalized=bool(script), asian_support=bool(script))
        return {
            "bleu": BleuScore(tokenize, self.references, self.tagged),
            "chrf": ChrfScore("chrF2", CHRF(), self.references, self.tagged),
            "ter": (PyterScore if self.ter == "pyter3" else TerScore)("TER", ter, self.references, self.tagged),
        }

    def too_long_for_pyter(self, answered: Iterable[tuple[Segment, Iterable[str]]]) -> str | None:
        """Names the first segment in which a reference, the draft or one of the hypotheses beside it is too long."""
        ter = self.scores()["ter"]
        for segment, hypotheses in answered:
            texts = *segment.references, segment.draft or "", *hypotheses
            if any(len(text) > MAX_PYTER_WORDS and len(ter.words(text)) > MAX_PYTER_WORDS for text in texts):
                return f"Segment {segment.position + 1} has a text of over {MAX_PYTER_WORDS} words, too many for pyter3"
        return None

    def refuse_long_for_pyter(self, answered: Iterable[tuple[Segment, Iterable[str]]]) -> None:
        if found := self.too_long_for_pyter(answered):
            raise InputError(f"{found}: give --ter sacrebleu.")


def ter_counts(edits: float, words: float) -> dict[str, float]:
    """With several references, the words are their mean."""
    return {"ter_edits": int(edits), "ter_words": int(words) if float(words).is_integer() else float(words)}


def count_references(counts: Iterable[int]) -> int:
    """How many references each segment has or, as sacrebleu has it, -1 if that varies."""
    return different.pop() if len(different := set(counts)) == 1 else -1


def unspaced_script(language: str, references: Sequence[str]) -> str | None:
    """ "zh", "ja", or "letters" for Thai and the like: by the language, or by most of the text whatever --pair says."""
    sample = "".join(references[:SCRIPT_SAMPLE])
    like_thai = len(regex.findall(THAI_LETTER, sample, regex.V1))
    if like_thai and (language in _WRITTEN_LIKE_THAI or 2 * like_thai > len(regex.findall(r"[\p{L}\p{M}]", sample))):
        return "letters"
    if language in ("zh", "ja"):
        return language
    han, kana, letters = (len(regex.findall(kind, sample)) for kind in (r"\p{Han}", r"[\p{Hira}\p{Kana}]", r"\p{L}"))
    if 2 * (han + kana) <= letters:
        return None
    return "ja" if 10 * kana > han else "zh"


def _batches(segments: Iterable[Texts]) -> Iterator[list[Texts]]:
    batch: list[Texts] = []
    size = 0
    for texts in segments:
        if batch and (size > _CHARACTERS_AT_ONCE or len(texts) != len(batch[0])):
            yield batch
            batch, size = [], 0
        batch.append(texts)
        size += sum(map(len, texts))
    if batch:
        yield batch


@cache
def _scoring_code() -> str:
    """Stands for sacrebleu's version in the store. Most of its releases add test sets, and leave these files alone."""
    folder = Path(sacrebleu.__file__).parent
    digest = hashlib.sha256(b"".join((folder / name).read_bytes() for name in _SCORING_FILES)).hexdigest()[:12]
    return _STORED_AS.get(digest, digest)


def forget_tokens(tokenizer: type[BaseTokenizer] = BaseTokenizer) -> None:
    if clear := getattr(vars(tokenizer).get("__call__"), "cache_clear", None):
        clear()
    for kind in tokenizer.__subclasses__():
        forget_tokens(kind)


@dataclass(frozen=True)
class Traits:
    """Beside round 0: the source's words, and TER's edits and words for the draft, or else for the first response."""

    ter: Score
    words: WordRule
    width = 3

    @property
    def signature(self) -> str:
        # The first two rules count a source's words alike, and what is stored under them does not name them.
        words = "" if self.words in (RAW_1, TOKENIZED) else f"words:{self.words.name}|"
        return f"traits|{words}version:1|{self.ter.signature}"

    def of(self, dialogue: Dialogue) -> Iterator[Sequence[float]]:
        segment = dialogue.segment
        draft = (dialogue.rounds[0].text or "") if segment.draft is None else segment.draft
        yield self.words.source_words(segment.source), *self.ter.statistics(draft, *segment.references)
        yield from [(0, 0, 0)] * len(dialogue.rounds)
