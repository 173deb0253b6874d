"""Opens files that torch.save wrote, without running any code that they name."""

import argparse
import pickle
import re
import warnings
import zipfile
from pathlib import Path
from typing import Any

import torch

from mtloop.harness.core.errors import InputError

# fairseq stores training statistics as these. We need none of them, so each is read as an object that does nothing.
_STATISTICS = (
    "numpy.dtype",
    "numpy.ndarray",
    *(f"numpy.{core}.multiarray.{maker}" for core in ("core", "_core") for maker in ("scalar", "_reconstruct")),
    *(
        f"fairseq.{module}.{meter}Meter"
        for module in ("meters", "logging.meters")
        for meter in ("Average", "Time", "Stopwatch")
    ),
)


class _Ignored:
    def __init__(self, *arguments: object) -> None: ...

    def __setstate__(self, state: object) -> None: ...


def read_pickle(path: Path) -> Any:
    allowed: list[Any] = [argparse.Namespace, *((_Ignored, name) for name in _STATISTICS)]
    try:
        with torch.serialization.safe_globals(allowed), warnings.catch_warnings(action="ignore"):
            # Mapped, the optimizer's state is never read. Files from before torch 1.6 cannot be mapped.
            return torch.load(path, map_location="cpu", weights_only=True, mmap=zipfile.is_zipfile(path))
    except Exception as error:  # a damaged pickle can raise anything
        named = isinstance(error, pickle.UnpicklingError) and re.search(r"GLOBAL ([\w.]{1,100})", str(error))
        if named:
            raise InputError(
                f"{path} names code to run ({named[1]}), which mtloop never does: "
                "if you trust the file, save it again with only tensors and plain settings."
            ) from None
        raise InputError(f"{path} is damaged or not a checkpoint: copy it again.") from None
