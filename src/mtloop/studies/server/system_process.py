"""A system in a process of its own, so that it cannot stall the server, and the server's work is not in its time."""

from multiprocessing.connection import Connection
from typing import Any

from mtloop.harness.core.child_process import PythonProcess
from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.harness.core.loop import Answer, ask, warm_up
from mtloop.harness.core.protocol import Numerics, Request, Response
from mtloop.harness.plugins.systems import NamedSystem


class SystemProcess:
    """One that dies or hangs is started anew for the next request."""

    def __init__(self, name: str, pair: Pair, numerics: Numerics, device: str, patience: float) -> None:
        self._arguments, self._patience = (name, pair, device, numerics), patience
        self.provenance = self._start()

    def ask(self, request: Request) -> Answer:
        try:
            if not self._process.is_running:
                self.stop()  # whatever it had started
                if self._start() != self.provenance:
                    raise InputError("its model has changed")
            self._process.send(request)
            if not self._process.pipe.poll(self._patience):
                raise TimeoutError("it took too long")
            answer: Answer = self._process.pipe.recv()
        except (EOFError, OSError, InputError) as error:
            self.stop()
            return Answer(Response(error=f"The system stopped ({str(error) or 'its process ended'})."))
        return answer

    def stop(self) -> None:
        self._process.kill()

    def _start(self) -> dict[str, Any]:
        self._process = PythonProcess(_serve, *self._arguments)
        try:
            loaded: dict[str, Any] | InputError = self._process.pipe.recv()
        except (EOFError, ConnectionError):
            loaded = InputError(f"The system {self._arguments[0]} crashed while it was loading.")
        if isinstance(loaded, InputError):
            self.stop()
            raise loaded
        return loaded


def _serve(pipe: Connection, name: str, pair: Pair, device: str, numerics: Numerics) -> None:
    try:
        system = NamedSystem.parse(name).load(pair, device, numerics)
    except InputError as error:
        pipe.send(error)
        return
    warm_up(system, pair)
    pipe.send(dict(getattr(system, "provenance", {})))
    while True:
        pipe.send(ask(system, [pipe.recv()])[0])
