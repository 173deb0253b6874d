"""BLEU, chrF and TER, each as statistics for one segment and a way to add them up. sacrebleu does both."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from importlib.metadata import version
from typing import Any

import pyter
import regex
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF
from sacrebleu.metrics.ter import TER

from mtloop.harness.dialogue import Dialogue


class Score:
    def __init__(self, name: str, metric: Any) -> None:
        self.metric = metric
        # Responses often stay the same from one round to the next.
        self.statistics = lru_cache(maxsize=256)(self._statistics)
        self.width = len(self.statistics("a", "a"))
        self.signature = f"{name}|{self._signature()}"

    def of(self, dialogue: Dialogue) -> Iterator[Sequence[float]]:
        for text in dialogue.scored_texts():
            yield self.statistics(text, dialogue.segment.reference)
        yield [0] * self.width

    def total(self, statistics: Sequence[float]) -> float:
        """The score, on a scale of 100, of statistics that have been added up."""
        return float(self.metric._compute_score_from_stats(list(statistics)).score)

    def words(self, text: str) -> list[str]:
        return list(self.metric._preprocess_segment(text).split())

    def _statistics(self, hypothesis: str, reference: str) -> Sequence[float]:
        return tuple(self.metric._extract_corpus_statistics([hypothesis], [[reference]])[0])

    def _signature(self) -> str:
        return str(self.metric.get_signature())


class PyterScore(Score):
    """pyter3 counts the edits, on the words that sacrebleu's TER sees."""

    def _statistics(self, hypothesis: str, reference: str) -> Sequence[float]:
        ours, theirs = self.words(hypothesis), self.words(reference)
        # pyter3 divides by the reference's length.
        return round(pyter.ter(ours, theirs) * len(theirs)) if ours and theirs else len(ours + theirs), len(theirs)

    def _signature(self) -> str:
        self.metric.corpus_score(["a"], [["a"]])  # sacrebleu signs nothing before it has scored
        return f"{super()._signature()}|edits:pyter3-{version('pyter3')}"


@dataclass(frozen=True)
class Scoring:
    tokenized: bool = False
    script: str | None = None  # see unspaced_script
    ter: str = "sacrebleu"
    ignore_case: bool = False

    def scores(self) -> dict[str, Score]:
        script = None if self.tokenized else self.script
        tokenize = "none" if self.tokenized else {"zh": "zh", "ja": "char", None: "13a"}[script]
        ter = TER(case_sensitive=not self.ignore_case, normalized=bool(script), asian_support=bool(script))
        return {
            "bleu": Score("BLEU", BLEU(tokenize=tokenize, force=True)),
            "chrf": Score("chrF2", CHRF()),
            "ter": (PyterScore if self.ter == "pyter3" else Score)("TER", ter),
        }


def unspaced_script(language: str, references: Sequence[str]) -> str | None:
    """ "zh" or "ja" if the language is one, or if the references are mostly written so, whatever --pair says."""
    if language in ("zh", "ja"):
        return language
    sample = "".join(references[:1000])
    han, kana, letters = (len(regex.findall(kind, sample)) for kind in (r"\p{Han}", r"[\p{Hira}\p{Kana}]", r"\p{L}"))
    if 2 * (han + kana) <= letters:
        return None
    return "ja" if 10 * kana > han else "zh"
