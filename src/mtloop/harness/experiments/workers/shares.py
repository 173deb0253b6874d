"""Divides this machine's cores and GPUs among workers, by the variables that numeric libraries read as they load."""

import os
import shutil
import subprocess

_THREADS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS")
_GPUS = "CUDA_VISIBLE_DEVICES"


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
