"""The queue in front of each system that answers refills."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.harness.core.loop import Answer
from mtloop.harness.core.protocol import Numerics, Request, Response
from mtloop.harness.store.engine_changes import record_engine_change
from mtloop.harness.store.runs import Store
from mtloop.harness.store.studies import StoredRefill
from mtloop.studies.server.system_process import Lesson, SystemProcess
from mtloop.studies.study import Study, stored_answer

PATIENCE_SECONDS = 60

log = logging.getLogger(__name__)


class RefillQueue:
    """One request at a time, so that a system's own time and the time in line can be told apart."""

    def __init__(self, ask: Callable[[Request], Answer], patience: float = PATIENCE_SECONDS) -> None:
        self._ask, self._patience = ask, patience
        self._thread = ThreadPoolExecutor(1)

    def submit(self, work: Callable[[Callable[[Request], Answer]], None]) -> None:
        """In its turn, `work` is handed the way to ask the system."""
        self._thread.submit(work, self._ask)

    async def answer(self, request: Request) -> StoredRefill:
        joined, began = time.perf_counter(), []

        def work() -> Answer:
            began.append(time.perf_counter())
            return self._ask(request)

        try:
            answer = await asyncio.wait_for(asyncio.wrap_future(self._thread.submit(work)), self._patience)
        except TimeoutError:
            answer = Answer(Response(error=f"No response came in {self._patience:g} seconds."))
        queue_ms = ((began[0] if began else time.perf_counter()) - joined) * 1000
        refill = StoredRefill(**vars(stored_answer(answer)), queue_ms=queue_ms)
        if refill.error is not None:
            log.warning("A %s failed: %s", "refill" if request.history else "first response", refill.error)
        return refill


@contextmanager
def queues_for(
    store: Store, studies: Sequence[Study], device: str, lessons: Mapping[str, Sequence[Lesson]]
) -> Iterator[dict[int, RefillQueue]]:
    """By arm, for the conditions whose system is asked while people work."""
    loaded: dict[tuple[str, Pair, Numerics, frozenset[str]], tuple[SystemProcess, RefillQueue]] = {}
    queues = {}
    with ExitStack() as running:
        for study in studies:
            for condition, arm in zip(study.design.conditions, study.arms, strict=True):
                if not condition.is_live or not condition.system:
                    continue
                named = condition.system, study.pair, study.design.numerics
                if (key := (*named, frozenset(arm.provenance))) not in loaded:  # other keys mean other defaults
                    process = SystemProcess(*named, device, PATIENCE_SECONDS, lessons, arm.provenance)
                    running.callback(process.stop)
                    loaded[key] = process, RefillQueue(process.ask)
                process, queues[arm.id] = loaded[key]
                now = replace(arm, provenance=process.provenance)
                if arm.differs_only_in_engine(now):
                    record_engine_change(store, study.run.id, arm, process.provenance["engine"])
                    log.warning("%s goes on with a new int8 engine, and the report will say so.", condition.name)
                elif not arm.is_same_system(now, any_device=True):  # it may have been created on another machine
                    raise InputError(
                        f"The model of {condition.system} has changed since study {study.run.id} was created: "
                        "restore it, or serve another study with --run."
                    )
        yield queues
