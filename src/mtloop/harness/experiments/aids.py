"""The aids of a run: what is read for them, and what each arm is offered and taught as its work goes on."""

import hashlib
import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass, field

from mtloop.harness.core.aids import Aids
from mtloop.harness.core.dialogue import Segment
from mtloop.harness.core.loop import Lesson
from mtloop.harness.data.aids.glossary import Glossary
from mtloop.harness.data.aids.job import TranslationJob
from mtloop.harness.data.aids.memory import TranslationMemory
from mtloop.harness.store.runs import Provenance

_LOOKED_UP = 200

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RunAids:
    glossary: Glossary = field(default_factory=Glossary)
    memory: TranslationMemory = field(default_factory=TranslationMemory)
    context: int = 0
    learn: bool = False

    @property
    def in_order(self) -> bool:
        """Whether a segment's aids depend on what was accepted before it."""
        return self.learn or self.context > 0

    def job(self) -> TranslationJob:
        return TranslationJob(self.glossary, self.memory, self.context, self.learn)

    def noted_in(self, provenance: Provenance, segments: Sequence[Segment], memory_name: str | None) -> Provenance:
        """They become part of the run's data. A run with none keeps the hash of its texts."""
        if self.context:  # apart from the data, so that a run with context can be reported beside one without
            documents = json.dumps([one.document for one in segments])
            provenance.documents_sha256 = hashlib.sha256(documents.encode()).hexdigest()
        if not (len(self.glossary) or len(self.memory) or any(one.terms for one in segments)):
            return provenance
        digest = hashlib.sha256(provenance.data_sha256.encode())
        for entries in (self.glossary, self.memory):
            digest.update(b"%d\0" % len(entries))
            for entry in entries:
                digest.update(f"{len(entry.source)}\0{entry.source}{entry.target}\0".encode())
        for one in segments:
            digest.update(json.dumps([[term.source, term.target] for term in one.terms]).encode())
        provenance.data_sha256 = digest.hexdigest()
        known = self._known_references(segments)
        provenance.aids = {"terms": len(self.glossary), "units": len(self.memory), "references_in_memory": known}
        if known:
            log.warning(
                "%s holds the test's own reference for %s of %s segments: unless the job really had them, "
                "take them out, as a system can copy them.",
                *(str(memory_name).replace("the memory", "The memory"), f"{known:,}", f"{len(segments):,}"),
            )
        self._warn_if_unused(segments)
        return provenance

    def _warn_if_unused(self, segments: Sequence[Segment]) -> None:
        """A table with no header does not say what its languages are."""
        remedy = "check its languages, and that the source comes first"
        if len(self.glossary) and not any(self.glossary.find(one.source) for one in segments):
            log.warning("No source holds a term of the glossary: %s.", remedy)
        if len(self.memory) and not any(self.memory.lookup(one.source) for one in segments[:_LOOKED_UP]):
            log.warning("The memory has no match for the first %d sources: %s.", min(len(segments), _LOOKED_UP), remedy)

    def _known_references(self, segments: Sequence[Segment]) -> int:
        sources = {_letters(one.source) for one in segments}
        held = {(source, _letters(one.target)) for one in self.memory if (source := _letters(one.source)) in sources}
        return sum(any((_letters(one.source), _letters(text)) in held for text in one.references) for one in segments)


def _letters(text: str) -> str:
    return "".join(text.split()).casefold()


class ArmJob:
    """One arm's way through the segments, in their order."""

    def __init__(self, aids: RunAids) -> None:
        self._job, self._learns = aids.job(), aids.learn
        self._untaught: list[Lesson] = []

    def aids_for(self, segment: Segment) -> Aids:
        return self._job.aids_for(segment)

    def accept(self, segment: Segment, aids: Aids, translation: str) -> None:
        self._job.accept(segment, translation)
        if self._learns and segment.source and translation:
            self._untaught.append(Lesson(segment, aids, translation))

    def take_lessons(self) -> list[Lesson] | None:
        """Those that its system has not been sent. None if the run does not learn."""
        lessons, self._untaught = self._untaught, []
        return lessons if self._learns else None
