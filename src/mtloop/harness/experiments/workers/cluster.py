"""Workers on a Ray cluster, each an actor."""

import logging
import socket
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit

import ray

from mtloop.harness.core.child_process import GRACE_SECONDS
from mtloop.harness.core.errors import InputError
from mtloop.harness.experiments.runner import Task
from mtloop.harness.experiments.workers.worker import Crash, Job, Reply, Worker

_CONNECTING_SECONDS = 10


class RayBackend:
    """By default there is a worker for each GPU or, without GPUs, for each CPU."""

    def __init__(self, job: Job, address: str, size: int | None) -> None:
        self._job = job
        self._actors: dict[int, Any] = {}
        self._awaited: dict[Any, int] = {}
        self._is_ours = not ray.is_initialized()  # a caller's own connection is used, and left open
        if self._is_ours:
            _connect(address)
        has = ray.cluster_resources()
        on_gpus = bool(has.get("GPU")) and job.settings.device != "cpu"
        room = int(min(has.get("CPU", 0), has["GPU"]) if on_gpus else has.get("CPU", 0))
        self.size = size or max(room, 1)
        if self.size > room:
            self.close()
            raise InputError(
                f"The Ray cluster at {address} has room for {room} workers: lower --workers, or add nodes."
            )
        self._kind: Any = ray.remote(num_cpus=1, num_gpus=int(on_gpus))(Worker)

    def start(self, place: int) -> None:
        self._actors[place] = self._kind.remote()
        self._awaited[self._actors[place].load.remote(self._job)] = place

    def send(self, place: int, task: Task) -> None:
        self._awaited[self._actors[place].carry_out.remote(task)] = place

    def replies(self) -> Iterator[tuple[int, Reply]]:
        for result in ray.wait(list(self._awaited), timeout=1)[0]:
            place = self._awaited.pop(result)
            try:
                yield place, ray.get(result)
            except ray.exceptions.RayError as error:
                ray.kill(self._actors.pop(place))  # it may only have been out of reach
                yield place, Crash(_in_brief(error))

    def close(self) -> None:
        try:
            idle = self._actors.keys() - self._awaited.values()
            if closing := [self._actors[place].close.remote() for place in idle]:
                ray.wait(closing, num_returns=len(closing), timeout=GRACE_SECONDS)
            for actor in self._actors.values():
                with suppress(ray.exceptions.RayError):
                    ray.kill(actor)
        finally:
            if self._is_ours:
                ray.shutdown()


def _connect(address: str) -> None:
    try:
        if address != "auto":  # Ray would go on trying for minutes
            place = urlsplit(f"//{address}")
            socket.create_connection((place.hostname, place.port or 0), _CONNECTING_SECONDS).close()
        # Ray would store our command line, which may hold the database's password.
        with patch("ray._private.utils.get_entrypoint_name", return_value="mtloop"):
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
        raise InputError(
            f"Cannot join a Ray cluster at {address} ({_in_brief(error)}): "
            "check --ray, and run mtloop on one of its nodes."
        ) from None


def _in_brief(error: Exception) -> str:
    """Ray's messages hold whole tracebacks, of which the last line says most."""
    return (str(error).strip() or type(error).__name__).splitlines()[-1].strip()[:300].rstrip(".")
