"""Starts the workers that a run asks for, hands them tasks, and gives that of a crashed worker to another."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from importlib.metadata import version
from time import monotonic
from typing import Protocol

from mtloop.harness.core.dialogue import Dialogue
from mtloop.harness.core.errors import InputError
from mtloop.harness.core.loop import Lesson
from mtloop.harness.experiments.runner import Deliver, Task
from mtloop.harness.experiments.workers.local import LocalBackend
from mtloop.harness.experiments.workers.worker import Crash, Job, Ready, Reply
from mtloop.harness.store.runs import Arm

TRIES = 3
_AHEAD_EACH = 64  # tasks that a worker may be ahead of the oldest open one; bounds memory
_GATHERING_SECONDS = 60

log = logging.getLogger(__name__)


@contextmanager
def started(job: Job) -> Iterator["Pool"]:
    """The workers, with their systems loaded. They end with the block."""
    with closing(_backend(job)) as backend:
        yield Pool(backend, version("mtloop"))


class Backend(Protocol):
    """Runs workers in numbered places. Each replies once to its start and once to each task, unless it dies."""

    size: int

    def start(self, place: int) -> None: ...

    def send(self, place: int, task: Task) -> None: ...

    def replies(self) -> Iterator[tuple[int, Reply]]:
        """Those that come within about a second."""

    def close(self) -> None: ...


class Pool:
    def __init__(self, backend: Backend, version: str) -> None:
        self._backend, self._version = backend, version
        self.arms: list[Arm] = []
        self._idle: list[int] = []
        self._busy: dict[int, int] = {}  # by place, the number of its task
        self._open: dict[int, Task] = {}  # by number, oldest first, until they are delivered
        self._finished: dict[int, list[Dialogue]] = {}
        self._waiting: list[int] = []  # open tasks that no worker has
        self._learners: dict[int, int] = {}  # by arm, the place of the worker that has had all of its lessons
        self._lessons: dict[int, list[Lesson]] = defaultdict(list)  # by arm, for the worker that takes it over
        self._crashes: Counter[int] = Counter()  # by task
        self._false_starts: Counter[int] = Counter()  # by place
        self._gather()

    def work(self, tasks: Iterator[Task], deliver: Deliver) -> None:
        """Delivers in the order of the tasks, so that the store ends as one process would leave it."""
        numbered = enumerate(tasks)
        self._crashes.clear()
        try:
            while self._hand_out(numbered) or self._open:
                self._listen()
                while self._open and (oldest := next(iter(self._open))) in self._finished:
                    dialogues = self._finished.pop(oldest)
                    deliver(self._open.pop(oldest), dialogues)
        finally:
            for number, dialogues in sorted(self._finished.items()):
                deliver(self._open[number], dialogues)

    def _gather(self) -> None:
        """Waits for all, so that an odd one is refused before the run begins. A busy cluster's may join later."""
        for place in range(self._backend.size):
            self._backend.start(place)
        deadline = monotonic() + _GATHERING_SECONDS
        while len(self._idle) < self._backend.size and monotonic() < deadline:
            self._listen()
        if len(self._idle) < self._backend.size:
            log.info("%d of %d workers are ready. The others join when they are.", len(self._idle), self._backend.size)
        while not self.arms:
            self._listen()

    def _hand_out(self, numbered: Iterator[tuple[int, Task]]) -> bool:
        """Returns whether there may be more to hand out."""
        while self._idle:
            places = {number: self._learners.get(self._open[number].arm, self._idle[0]) for number in self._waiting}
            if ready := next((one for one in places.items() if one[1] in self._idle), None):
                self._send(*ready)
            elif len(self._open) >= _AHEAD_EACH * self._backend.size:
                break
            elif new := next(numbered, None):
                self._open[new[0]] = task = new[1]
                self._waiting.append(new[0])
                self._lessons[task.arm] += task.lessons or ()
            else:
                return False
        return True

    def _send(self, number: int, place: int) -> None:
        """An arm that learns has one open task at most."""
        task = self._open[number]
        if task.lessons is not None and task.arm not in self._learners:
            self._learners[task.arm] = place
            task = replace(task, lessons=list(self._lessons[task.arm]))
        self._waiting.remove(number)
        self._idle.remove(place)
        self._busy[place] = number
        self._backend.send(place, task)

    def _listen(self) -> None:
        for place, reply in self._backend.replies():
            if isinstance(reply, InputError):
                raise reply
            if isinstance(reply, Crash):
                self._replace(place, reply.reason)
                continue
            if isinstance(reply, Ready):
                self._admit(reply)
                self._false_starts[place] = 0
            else:
                self._finished[self._busy.pop(place)] = reply
            self._idle.append(place)

    def _admit(self, worker: Ready) -> None:
        if worker.version != self._version:
            raise InputError(f"A worker has mtloop {worker.version}, not {self._version}: install one version on all.")
        self.arms = self.arms or worker.arms
        for ours, theirs in zip(self.arms, worker.arms, strict=False):
            if not ours.is_same_system(theirs, any_device=True):
                raise InputError(
                    f"The workers loaded different versions of {ours.system}: give each the same model and files."
                )

    def _replace(self, place: int, reason: str) -> None:
        self._learners = {arm: its for arm, its in self._learners.items() if its != place}
        if place in self._busy:
            self._redo(self._busy.pop(place), reason)
        elif place in self._idle:
            self._idle.remove(place)
        else:
            self._false_starts[place] += 1
            if self._false_starts[place] == TRIES:
                raise InputError(f"A worker died {TRIES} times as it loaded the systems ({reason}): try fewer workers.")
        log.warning("A worker died (%s), and another takes over its work.", reason)
        self._backend.start(place)

    def _redo(self, number: int, reason: str) -> None:
        task = self._open[number]
        self._crashes[number] += 1
        if self._crashes[number] == TRIES:
            doing = f"on the batch of line {task.segments[0].position + 1}" if task.segments else "as it learned"
            raise InputError(
                f"{TRIES} workers died ({reason}) with {self.arms[task.arm].system} {doing}: "
                "correct the system or use fewer workers, and add --resume."
            )
        self._open[number] = replace(task, name=f"{task.name}r")  # a server has met the dialogues' old names
        self._waiting.append(number)


def _backend(job: Job) -> Backend:
    settings = job.settings
    if settings.ray is None:
        return LocalBackend(job, settings.workers or 1)
    from mtloop.harness.experiments.workers.cluster import RayBackend  # Ray is an extra

    return RayBackend(job, settings.ray, settings.workers)
