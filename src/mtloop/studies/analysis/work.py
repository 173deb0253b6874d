"""The finished segments of one condition, with what they took."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mtloop.harness.core.dialogue import Dialogue
from mtloop.harness.core.words import source_words
from mtloop.harness.measures.measure import Measure
from mtloop.harness.measures.scores import Score
from mtloop.harness.measures.statistics import Floats
from mtloop.harness.store.cache import measured
from mtloop.harness.store.runs import Store
from mtloop.harness.store.schema import dialogues, efforts


@dataclass(frozen=True)
class Accepted:
    """A score's statistics, at the closing revision: the accepted text against the reference, where there is one."""

    score: Score

    @property
    def signature(self) -> str:
        return f"accepted|{self.score.signature}"

    @property
    def width(self) -> int:
        return self.score.width

    def texts(self, dialogue: Dialogue) -> tuple[str, ...]:
        return dialogue.closing.text, *dialogue.segment.references

    def of(self, dialogue: Dialogue) -> Iterator[Sequence[float]]:
        hypothesis, *references = self.texts(dialogue)
        yield from [[0] * self.width] * len(dialogue.rounds)
        yield self.score.statistics(hypothesis, *references) if references[0] else [0] * self.width


class FirstAgainstAccepted(Accepted):
    """With TER this is HTER (Snover et al. 2006)."""

    @property
    def signature(self) -> str:
        return f"first-against-accepted|{self.score.signature}"

    def texts(self, dialogue: Dialogue) -> tuple[str, str]:
        return dialogue.rounds[0].text or "", dialogue.closing.text


class Work:
    """Everything here is in the order of `dialogues`."""

    def __init__(self, store: Store, arm: int) -> None:
        self._store, self._arm = store, arm
        stored = store.dialogues(arm)
        self.identities, self.dialogues = list(stored), list(stored.values())
        with store.database.reading() as connection:
            rows = connection.execute(efforts.select().join(dialogues).where(dialogues.c.arm_id == arm))
            by_dialogue = {row.dialogue_id: row for row in rows}
        self.efforts: list[Any] = [by_dialogue[identity] for identity in self.identities]
        self.words = np.array([source_words(one.segment.source) for one in self.dialogues], float)
        self.segments = np.array([one.segment.position for one in self.dialogues], np.intp)
        self.people = np.array([int(one.editor[1:]) for one in self.dialogues], np.intp)  # codes are P01, P02, …

    def effort(self, name: str) -> Floats:
        return np.array([row.numbers[name] for row in self.efforts], float)

    def totals(self, measure: Measure) -> Floats:
        """Summed over each dialogue."""
        bounds = np.cumsum([0, *(len(one.rounds) + 1 for one in self.dialogues)])
        rows = measured(self._store, self._arm, measure)[: bounds[-1]]
        return np.asarray(np.add.reduceat(rows, bounds[:-1])) if len(rows) else rows
