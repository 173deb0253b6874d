"""The job of one system or person: the aids for each segment, given what has been accepted so far."""

from collections import defaultdict, deque
from dataclasses import replace

from mtloop.harness.core.aids import Aids
from mtloop.harness.core.dialogue import Segment
from mtloop.harness.core.protocol import Request, Unit
from mtloop.harness.data.aids.glossary import Glossary, merged
from mtloop.harness.data.aids.memory import TranslationMemory


class TranslationJob:
    """Jobs may share a glossary and a memory: what one of them accepts, no other sees."""

    def __init__(
        self,
        glossary: Glossary | None = None,
        memory: TranslationMemory | None = None,
        context: int = 0,
        learn: bool = False,
    ) -> None:
        """`context` is how many earlier segments are offered. With `learn`, accepted segments join the memory."""
        self._glossary = Glossary() if glossary is None else glossary
        self._memory = TranslationMemory() if memory is None else memory.branch()
        self._learn = learn
        self._earlier: dict[str | None, deque[Unit]] = defaultdict(lambda: deque(maxlen=context))

    def aids_for(self, segment: Segment) -> Aids:
        """Segments that name no document are all of one."""
        return Aids(
            context=tuple(self._earlier.get(segment.document, ())),
            terms=merged(segment.terms, self._glossary.find(segment.source), segment.source),
            matches=self._memory.lookup(segment.source),
        )

    def added_to(self, request: Request) -> Request:
        """For a request from outside any run. Terms and matches that it brings along stay."""
        terms = merged(request.terms, self._glossary.find(request.source), request.source)
        return replace(request, terms=terms, matches=request.matches or self._memory.lookup(request.source))

    def accept(self, segment: Segment, translation: str) -> None:
        if segment.source and translation:
            unit = Unit(segment.source, translation)
            self._earlier[segment.document].append(unit)
            if self._learn:
                self._memory.add(unit)
