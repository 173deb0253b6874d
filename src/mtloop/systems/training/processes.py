"""The processes that torchrun started, or the only one."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from itertools import islice
from typing import TypeVar

import torch
from torch import Tensor, distributed

from mtloop.harness.core.errors import InputError
from mtloop.systems.model.backend import choose_device

_PATIENCE = timedelta(hours=12)  # the others wait while the first shuffles the data

Task = TypeVar("Task")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Processes:
    device: torch.device
    rank: int = 0
    count: int = 1

    @property
    def first(self) -> bool:
        """Only the first process writes files."""
        return self.rank == 0

    def wait_for_all(self) -> None:
        if self.count > 1:
            distributed.barrier()

    def share_out(self, work: Callable[[Task], Result], tasks: Iterator[Task]) -> Iterator[tuple[Task, Result]]:
        """Endless tasks with their results, in order. Each is done by one process, which sends the others its result.

        All must draw on it in step. They work at the same time, so `count` tasks take as long as one.
        """
        while True:
            dealt = list(islice(tasks, self.count))
            own = work(dealt[self.rank])
            for rank, task in enumerate(dealt):
                parcel = [own]
                if self.count > 1:
                    distributed.broadcast_object_list(parcel, rank)
                yield task, parcel[0]

    def add_up(self, tensors: Sequence[Tensor]) -> None:
        """Replace each tensor by its sum over the processes."""
        if self.count > 1:
            flat = torch.cat([tensor.flatten() for tensor in tensors])
            distributed.all_reduce(flat)
            for tensor, total in zip(tensors, flat.split([tensor.numel() for tensor in tensors]), strict=True):
                tensor.copy_(total.view_as(tensor))


@contextmanager
def joined(device_name: str) -> Iterator[Processes]:
    device = choose_device(device_name)
    if int(os.environ.get("WORLD_SIZE", "1")) == 1:
        yield Processes(device)
        return
    if device.type == "cuda":
        if (here := int(os.environ.get("LOCAL_WORLD_SIZE", "1"))) > (gpus := torch.cuda.device_count()):
            raise InputError(f"{here} processes need a GPU each: use --nproc-per-node {gpus}, or --device cpu.")
        device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
        torch.cuda.set_device(device)
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo", timeout=_PATIENCE)
    try:
        yield Processes(device, distributed.get_rank(), distributed.get_world_size())
    finally:
        distributed.destroy_process_group()
