"""What a built-in system with `adapt=true` does with a request, and what it keeps of accepted segments."""

import math
from collections import OrderedDict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache

from mtloop.harness.core.protocol import Request, Response, Unit
from mtloop.harness.core.tags import without_placeholders
from mtloop.systems.builtin.adaptation.examples import Example, guide_to
from mtloop.systems.builtin.adaptation.memory import JobMemory, Statistics, is_usable
from mtloop.systems.builtin.adaptation.patching import patched
from mtloop.systems.builtin.adaptation.stand_ins import Respelling, StandIns, respelled, restored
from mtloop.systems.builtin.runtime import Job
from mtloop.systems.model.vocabulary import Vocabulary
from mtloop.systems.search.guided import Guide

MOST_JOBS = 100  # the one that has learned nothing for longest is forgotten
MOST_MATCHES = 5  # of a request
MOST_CONTEXT = 50  # segments, the nearest
RETRIEVED = 8  # for one source, of the learned units and again of the context

_SOURCES_REMEMBERED = 64  # so that a dialogue's later rounds, and a typist's keys, need not find their examples again
_NOTHING_LEARNED = JobMemory()


class Adaptation:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary, self.stand_ins = vocabulary, StandIns(vocabulary)
        self.jobs: OrderedDict[str | None, JobMemory] = OrderedDict()
        self._precedents = lru_cache(_SOURCES_REMEMBERED)(_Precedents)

    def learn(self, request: Request, accepted: str) -> None:
        texts = request.source, accepted
        unit = Unit(*map(without_placeholders, texts) if request.tags else texts)
        if request.job is None or not is_usable(unit):
            return
        self.jobs.setdefault(request.job, JobMemory()).add(unit)
        self.jobs.move_to_end(request.job)
        if len(self.jobs) > MOST_JOBS:
            self.jobs.popitem(last=False)

    def planned(self, request: Request, plan: Callable[[Request], Job | Response]) -> Job | Response:
        """`plan`'s, with a guide if anything that was accepted bears on the source."""
        source, learned = request.source, self.jobs.get(request.job, _NOTHING_LEARNED)
        if not is_usable(Unit(source, source)):
            return plan(request)
        matches = tuple(Unit(one.source, one.target) for one in request.matches[:MOST_MATCHES])
        found = self._precedents(source, matches, tuple(request.context[-MOST_CONTEXT:]), learned, learned.added)
        if found.repeated and not (request.template.kept or request.history or request.next_words):
            return Response(found.repeated.target, {"repeated": True})
        if not found.examples:
            return plan(request)
        respelling = self.stand_ins.respelling(
            "".join([source, *(one.unit.target for one in found.examples)]),
            [*(part.text for part in request.template.kept), *(past.text or "" for past in request.history)],
        )
        job = plan(respelled(request, respelling) if respelling else request)
        if isinstance(job, Response):
            return restored(job, respelling)
        guide, answer = found.guide(self.vocabulary, respelling), job.answer
        return replace(job, guide=guide, answer=lambda finished: restored(answer(finished), respelling))


class _Precedents:
    """The accepted units that bear on one source."""

    def __init__(
        self, source: str, matches: Sequence[Unit], context: Sequence[Unit], learned: JobMemory, lessons: int
    ) -> None:
        """`lessons` only tells a cache that `learned` has grown."""
        matches = list(filter(is_usable, matches))
        nearby = JobMemory(one for one in context if is_usable(one) and one not in learned)
        same = [learned.latest_of(source), nearby.latest_of(source), *(one for one in matches if one.source == source)]
        self.source, self.repeated = source, next(filter(None, same), None)
        units = dict.fromkeys([*matches, *learned.covering(source, RETRIEVED), *nearby.covering(source, RETRIEVED)])
        ages = {one: min(learned.age(one), nearby.age(one)) for one in units}
        self.examples = [Example(patched(one, source), age) for one, age in ages.items()]
        self.statistics = Statistics([learned, nearby, JobMemory(one for one in matches if ages[one] == math.inf)])
        self._last: tuple[Respelling, Guide] | None = None

    def guide(self, vocabulary: Vocabulary, respelling: Respelling) -> Guide:
        if not self._last or self._last[0] != respelling:
            self._last = respelling, guide_to(self.source, self.examples, self.statistics, vocabulary, respelling)
        return self._last[1]
