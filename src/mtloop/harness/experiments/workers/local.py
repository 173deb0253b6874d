"""Workers on this machine, each a child process with its share of the cores and GPUs."""

import os
import shutil
import signal
import subprocess
from collections.abc import Iterator
from contextlib import closing
from multiprocessing.connection import Connection, wait

from mtloop.harness.core.child_process import PythonProcess
from mtloop.harness.experiments.runner import Task
from mtloop.harness.experiments.workers.worker import Crash, Job, Reply, Worker

# The variables that numeric libraries read as they load.
_THREADS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS")
_GPUS = "CUDA_VISIBLE_DEVICES"


class LocalBackend:
    def __init__(self, job: Job, size: int) -> None:
        self.size, self._job = size, job
        self._environments = environments(size, job.settings.device)
        self._children: dict[int, PythonProcess] = {}

    def start(self, place: int) -> None:
        self._children[place] = PythonProcess(_serve, self._job, environment=self._environments[place])

    def send(self, place: int, task: Task) -> None:
        self._children[place].send(task)

    def replies(self) -> Iterator[tuple[int, Reply]]:
        readable = wait([child.pipe for child in self._children.values()], timeout=1)
        for place, child in list(self._children.items()):
            try:
                if child.pipe in readable:
                    yield place, child.pipe.recv()
                elif not child.is_running:  # what it forked may hold its pipe open
                    raise EOFError
            except (EOFError, OSError):
                yield place, Crash(self._children.pop(place).end())

    def close(self) -> None:
        for child in self._children.values():
            child.ask_to_end()
        while self._children:
            self._children.popitem()[1].end()


def _serve(pipe: Connection, job: Job) -> None:
    """What a worker's process does."""
    with closing(Worker()) as worker:
        try:
            pipe.send(worker.load(job))
            while True:
                pipe.send(worker.carry_out(pipe.recv()))
        finally:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)  # it is ending already


def environments(workers: int, device: str) -> list[dict[str, str]]:
    """All get as many threads, since their number can change a sum's last bits. A lower OMP_NUM_THREADS stands."""
    threads = max(1, _cores() // workers)
    if (asked := os.environ.get(_THREADS[0], "")).isdecimal() and int(asked):
        threads = min(threads, int(asked))
    shared = dict(os.environ) | dict.fromkeys(_THREADS, str(threads))
    gpus = _gpus() if device in ("auto", "cuda") else []
    return [shared | ({_GPUS: gpus[place % len(gpus)]} if gpus else {}) for place in range(workers)]


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _gpus() -> list[str]:
    if _GPUS in os.environ:
        return os.environ[_GPUS].replace(",", " ").split()
    if not (program := shutil.which("nvidia-smi")):
        return []
    listed = subprocess.run([program, "--query-gpu=uuid", "--format=csv,noheader"], capture_output=True, text=True)
    found = listed.stdout.split() if listed.returncode == 0 else []
    return found if len(found) > 1 else []
