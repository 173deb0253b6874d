"""Segments, and the record that every kind of editor leaves of one: a dialogue."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from mtloop.harness.core.protocol import Round, Term
from mtloop.harness.core.revision import Revision

MAX_LINE_CHARACTERS = 50_000
ALIGNED = "aligned_on_import"  # a key of the only round's details: the closing revision was made by `post_edit`
LOGGED = "logged"  # a key of the last round's details: what a log says of the whole dialogue


@dataclass(frozen=True)
class Segment:
    position: int  # its line, from 0
    source: str
    reference: str  # empty in a study that has none
    draft: str | None = None
    document: str | None = None
    other_references: tuple[str, ...] = ()  # they count in BLEU, chrF and TER; editors work towards `reference`
    terms: tuple[Term, ...] = ()  # from a column of the data; the store has them with each dialogue, as its offer

    @property
    def references(self) -> tuple[str, ...]:
        return self.reference, *self.other_references


@dataclass(frozen=True)
class Dialogue:
    """All rounds of one editor with one system on one segment, and the closing revision, which has no response."""

    segment: Segment
    editor: str
    rounds: tuple[Round, ...]
    closing: Revision

    @property
    def revisions(self) -> list[Revision | None]:
        """One for each round, then the closing one."""
        return [*(past.revision for past in self.rounds), self.closing]

    def scored_texts(self) -> Iterator[str]:
        """For each round its response or, if it failed, the last good one."""
        text = ""
        for past in self.rounds:
            text = text if past.text is None else past.text
            yield text


def data_hash(segments: Iterable[Segment]) -> str:
    """Equal for runs on the same texts in the same order."""
    digest = hashlib.sha256()
    for segment in segments:
        digest.update(
            json.dumps([segment.source, segment.reference, segment.draft, *segment.other_references]).encode()
        )
    return digest.hexdigest()


def is_unlogged(past: Round) -> bool:
    """The system answered, and the log does not say what."""
    return past.text is None and past.error is None


def accepted_text(dialogue: Dialogue) -> str:
    """The final translation: as a log states it, or else as the closing revision leaves it."""
    return str(dialogue.rounds[-1].details.get(LOGGED, {}).get("translation", dialogue.closing.text)).strip()
