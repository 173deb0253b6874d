"""BLEU, chrF and TER, each as statistics for one segment and a way to add them up. sacrebleu does both."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from importlib.metadata import version
from statistics import fmean
from typing import Any

import pyter
import regex
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF
from sacrebleu.metrics.ter import TER
from sacrebleu.tokenizers.tokenizer_base import BaseTokenizer

from mtloop.harness.core.dialogue import Dialogue, Segment
from mtloop.harness.core.errors import InputError
from mtloop.harness.core.words import HAN_OR_KANA, RAW_1, THAI_LETTER, TOKENIZED, WordRule, letters_apart
from mtloop.harness.measures.ter_search import operations

SCRIPT_SAMPLE = 1000  # the references that the script is told from
MAX_PYTER_WORDS = 150  # pyter3 tries every shift, so twice the words take it about thirty times as long
_WRITTEN_LIKE_THAI = {"th", "tha", "lo", "lao", "km", "khm", "my", "mya", "shn", "bo", "bod", "dz", "dzo"}


class Score:
    def __init__(self, name: str, metric: Any, references: int = 1) -> None:
        self.metric = metric
        # Responses often stay the same from one round to the next.
        self.statistics = lru_cache(maxsize=256)(self._statistics)
        self.width = len(self.statistics("a", "a"))
        metric.num_refs = references  # sacrebleu signs with the number that it saw last
        self.signature = f"{name}|{self._signature()}"

    def of(self, dialogue: Dialogue) -> Iterator[Sequence[float]]:
        for text in dialogue.scored_texts():
            yield self.statistics(text, *dialogue.segment.references)
        yield [0] * self.width

    def total(self, statistics: Sequence[float]) -> float:
        """The score, on a scale of 100, of statistics that have been added up."""
        return float(self.metric._compute_score_from_stats(list(statistics)).score)

    def words(self, text: str) -> list[str]:
        return list(self.metric._preprocess_segment(text).split())

    def _statistics(self, hypothesis: str, *references: str) -> Sequence[float]:
        return tuple(self.metric._extract_corpus_statistics([hypothesis], [[one] for one in references])[0])

    def _signature(self) -> str:
        return str(self.metric.get_signature())


class PyterScore(Score):
    """pyter3 counts the edits, on the words that sacrebleu's TER sees."""

    def _statistics(self, hypothesis: str, *references: str) -> Sequence[float]:
        ours, each = self.words(hypothesis), [self.words(one) for one in references]
        # pyter3 divides by the reference's length.
        edits = (round(pyter.ter(ours, one) * len(one)) if ours and one else len(ours + one) for one in each)
        return min(edits), fmean(map(len, each))

    def _signature(self) -> str:
        return f"{super()._signature()}|edits:pyter3-{version('pyter3')}"


class Ter(TER):
    """With our search, which finds the same edits sooner."""

    def _compute_segment_statistics(self, hypothesis: str, ref_kwargs: dict[str, Any]) -> list[float]:
        references = ref_kwargs["ref_words"]
        return [min(sum(operations(hypothesis.split(), one)) for one in references), fmean(map(len, references))]


class JapaneseTer(Ter):
    """sacrebleu splits off each kanji but leaves a run of kana whole, so one wrong kana might count as a sentence."""

    def _preprocess_segment(self, sent: str) -> str:
        return super()._preprocess_segment(regex.sub(HAN_OR_KANA, r" \g<0> ", sent))

    def get_signature(self) -> Any:
        return f"{super().get_signature()}|kana:split"


class LetterTer(Ter):
    """sacrebleu would take a whole phrase of Thai or Burmese for one word. Here a letter with its marks is one."""

    def _preprocess_segment(self, sent: str) -> str:
        return super()._preprocess_segment(letters_apart(sent))

    def get_signature(self) -> Any:
        return f"{super().get_signature()}|letters:split"


# For each result of `unspaced_script`: BLEU's tokenizer, and the kind of TER.
_BY_SCRIPT: dict[str | None, tuple[str, type[Ter]]] = {
    None: ("13a", Ter),
    "zh": ("zh", Ter),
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

    def scores(self) -> dict[str, Score]:
        script = None if self.tokenized else self.script
        tokenize, kind = ("none", Ter) if self.tokenized else _BY_SCRIPT[script]
        ter = kind(case_sensitive=not self.ignore_case, normalized=bool(script), asian_support=bool(script))
        return {
            "bleu": Score("BLEU", BLEU(tokenize=tokenize, force=True), self.references),
            "chrf": Score("chrF2", CHRF(), self.references),
            "ter": (PyterScore if self.ter == "pyter3" else Score)("TER", ter, self.references),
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
