"""A system in a process of its own, so that it cannot stall the server, and the server's work is not in its time."""

import secrets
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from multiprocessing.connection import Connection
from types import MappingProxyType
from typing import Any

from mtloop.harness.core.child_process import PythonProcess
from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.harness.core.loop import Answer, ask, tell, warm_up
from mtloop.harness.core.protocol import Numerics, Request, Response
from mtloop.harness.plugins.systems import NamedSystem

Lesson = tuple[Request, str]  # a segment's first request, and the text that was accepted


class SystemProcess:
    """One that dies or hangs is started anew for the next request, and is taught each job's `lessons` again."""

    def __init__(
        self,
        name: str,
        pair: Pair,
        numerics: Numerics,
        device: str,
        patience: float,
        lessons: Mapping[str, Sequence[Lesson]] = MappingProxyType({}),
        stored: Mapping[str, Any] = MappingProxyType({}),
    ) -> None:
        """`stored` is the provenance that the system gave when its study was created."""
        self._arguments, self._patience = (name, pair, device, numerics, dict(stored)), patience
        self._lessons = lessons
        self.provenance = self._start()

    def ask(self, request: Request) -> Answer:
        try:
            if not self._process.is_running:
                self.stop()  # whatever it had started
                if self._start() != self.provenance:
                    raise InputError("its model has changed")
            if request.job and (fault := self._teach(request.job)):
                return Answer(Response(error=f"The system failed to learn a segment ({fault})."))
            answer: Answer = self._exchange(request)
        except (EOFError, OSError, InputError) as error:
            self.stop()
            return Answer(Response(error=f"The system stopped ({str(error) or 'its process ended'})."))
        return answer

    def stop(self) -> None:
        self._process.kill()

    def _teach(self, job: str) -> str | None:
        """What is new to it. Returns what it raised, if anything: that lesson is not given again."""
        faults = []
        for request, accepted in self._lessons.get(job, ())[self._taught[job] :]:
            faults.append(self._exchange(request, accepted))
            self._taught[job] += 1
        return next(filter(None, faults), None)

    def _exchange(self, request: Request, accepted: str | None = None) -> Any:
        """A job gets a new name with each process, as a service elsewhere may still know what the last one taught."""
        self._process.send((replace(request, job=request.job and f"{request.job}-{self._life}"), accepted))
        if not self._process.pipe.poll(self._patience):
            raise TimeoutError("it took too long")
        return self._process.pipe.recv()

    def _start(self) -> dict[str, Any]:
        self._life, self._taught = secrets.token_hex(4), Counter[str]()
        self._process = PythonProcess(_serve, *self._arguments)
        try:
            loaded: dict[str, Any] | InputError = self._process.pipe.recv()
        except (EOFError, ConnectionError):
            loaded = InputError(f"The system {self._arguments[0]} crashed while it was loading.")
        if isinstance(loaded, InputError):
            self.stop()
            raise loaded
        return loaded


def _serve(pipe: Connection, name: str, pair: Pair, device: str, numerics: Numerics, stored: Mapping[str, Any]) -> None:
    try:
        system = NamedSystem.parse(name).as_it_was(stored).load(pair, device, numerics)
    except InputError as error:
        pipe.send(error)
        return
    warm_up(system, pair)
    pipe.send(dict(getattr(system, "provenance", {})))
    while True:
        request, accepted = pipe.recv()
        pipe.send(ask(system, [request])[0] if accepted is None else tell(system, request, accepted))
