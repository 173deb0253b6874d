"""Workers on this machine."""

import multiprocessing
import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from multiprocessing.connection import Connection, wait

from mtloop.harness.experiments.tasks import Task
from mtloop.harness.experiments.workers import process
from mtloop.harness.experiments.workers.job import Death, Job, Reply
from mtloop.harness.experiments.workers.shares import environments


class LocalCrew:
    def __init__(self, job: Job, size: int) -> None:
        self.size, self._job = size, job
        self._environments = environments(size, job.settings.device)
        self._children: dict[int, _Child] = {}

    def start(self, place: int) -> None:
        self._children[place] = _Child(self._environments[place])
        self._children[place].send(sys.path)  # so that it finds the modules of pickled objects
        self._children[place].send(self._job)

    def send(self, place: int, task: Task) -> None:
        self._children[place].send(task)

    def replies(self) -> Iterator[tuple[int, Reply]]:
        readable = wait([child.pipe for child in self._children.values()], timeout=1)
        for place, child in list(self._children.items()):
            try:
                if child.pipe in readable:
                    yield place, child.pipe.recv()
                elif child.process.poll() is not None:  # what it forked may hold its pipe open
                    raise EOFError
            except (EOFError, OSError):
                yield place, Death(self._children.pop(place).end())

    def close(self) -> None:
        for child in self._children.values():
            child.dismiss()
        while self._children:
            self._children.popitem()[1].end()


class _Child:
    """Not multiprocessing's, which would run the caller's script again, and has no environment of its own."""

    def __init__(self, environment: dict[str, str]) -> None:
        self.pipe: Connection
        self.pipe, theirs = multiprocessing.Pipe()
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", process.__name__, str(theirs.fileno())],
                stdin=subprocess.PIPE,
                stdout=2,  # standard output is for results
                env=environment,
                pass_fds=[theirs.fileno()],
                process_group=0,  # Ctrl-C is for us
            )

    def send(self, message: object) -> None:
        with suppress(OSError):  # its death shows when it is read from
            self.pipe.send(message)

    def dismiss(self) -> None:
        assert self.process.stdin
        self.process.stdin.close()
        self.pipe.close()

    def end(self) -> str:
        """Returns how it ended."""
        self.dismiss()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(process.GRACE_SECONDS)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        status = self.process.wait()
        return f"it ended with status {status}" if status >= 0 else f"it was killed by signal {-status}"
