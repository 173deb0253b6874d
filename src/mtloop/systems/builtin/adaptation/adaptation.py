"""What a built-in system with `adapt=true` does with a request, and what it keeps of accepted segments."""

import math
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import replace

from mtloop.harness.core.protocol import Request, Response, Unit
from mtloop.harness.core.tags import without_placeholders
from mtloop.systems.builtin.adaptation.examples import Example, guide_to
from mtloop.systems.builtin.adaptation.memory import JobMemory, Statistics, is_usable
from mtloop.systems.builtin.adaptation.patching import patched
from mtloop.systems.builtin.adaptation.stand_ins import StandIns, respelled, restored
from mtloop.systems.builtin.runtime import Job
from mtloop.systems.model.vocabulary import Vocabulary

MOST_JOBS = 100  # the one that has learned nothing for longest is forgotten
MOST_MATCHES = 5  # of a request
MOST_CONTEXT = 50  # segments, the nearest
RETRIEVED = 8  # of the accepted units, for one source


class Adaptation:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary, self.stand_ins = vocabulary, StandIns(vocabulary)
        self.jobs: OrderedDict[str, JobMemory] = OrderedDict()

    def learn(self, request: Request, accepted: str) -> None:
        unit = Unit(
            *map(without_placeholders, (request.source, accepted)) if request.tags else (request.source, accepted)
        )
        if request.job is None or not is_usable(unit):
            return
        self.jobs.setdefault(request.job, JobMemory()).add(unit)
        self.jobs.move_to_end(request.job)
        if len(self.jobs) > MOST_JOBS:
            self.jobs.popitem(last=False)

    def planned(self, request: Request, plan: Callable[[Request], Job | Response]) -> Job | Response:
        """`plan`'s, with a guide if anything accepted is known."""
        source = request.source
        learned = (request.job is not None and self.jobs.get(request.job)) or JobMemory()
        context = [one for one in request.context[-MOST_CONTEXT:] if is_usable(one)]
        matches = [unit for one in request.matches[:MOST_MATCHES] if is_usable(unit := Unit(one.source, one.target))]
        nearby = JobMemory(one for one in context if one not in learned)
        same = [learned.latest_of(source), nearby.latest_of(source), *(one for one in matches if one.source == source)]
        repeated = next(filter(None, same), None)
        if repeated and not (request.template.kept or request.history or request.next_words):
            return Response(repeated.target, {"repeated": True})
        units = dict.fromkeys([*matches, *learned.covering(source, RETRIEVED), *nearby.covering(source, RETRIEVED)])
        if not units or not is_usable(Unit(source, source)):
            return plan(request)
        examples = [Example(patched(one, source), min(learned.age(one), nearby.age(one))) for one in units]
        others = JobMemory(one for one in matches if learned.age(one) == nearby.age(one) == math.inf)
        respelling = self.stand_ins.respelling(
            "".join([source, *(one.unit.target for one in examples)]),
            [*(part.text for part in request.template.kept), *(past.text or "" for past in request.history)],
        )
        job = plan(respelled(request, respelling) if respelling else request)
        if isinstance(job, Response):
            return restored(job, respelling)
        guide = guide_to(source, examples, Statistics([learned, nearby, others]), self.vocabulary, respelling)
        return replace(job, guide=guide, answer=lambda finished: restored(job.answer(finished), respelling))
