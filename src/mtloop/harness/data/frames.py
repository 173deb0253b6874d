"""pandas tables as input. One is saved as JSON Lines, so that it is read exactly as a file would be."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, TypeGuard

from mtloop.harness.core.errors import InputError

if TYPE_CHECKING:
    from pandas import DataFrame


def is_frame(given: object) -> "TypeGuard[DataFrame]":
    """pandas is slow to import, so the object is asked."""
    return hasattr(given, "to_json") and getattr(given, "ndim", None) == 2


@contextmanager
def as_file(given: Any) -> Iterator[Any]:
    """Whatever is no DataFrame stays as it is."""
    if not is_frame(given):
        yield given
        return
    if given.empty or not given.columns.is_unique:
        raise InputError("The DataFrame is empty, or has two columns of one name: give rows, and each column its own.")
    with TemporaryDirectory() as folder:
        path = Path(folder, "DataFrame.jsonl")
        rows = given.to_json(orient="records", lines=True, double_precision=15, default_handler=str)
        path.write_text(rows, "ascii")
        try:
            yield path
        except InputError as error:
            message = str(error).replace(os.fspath(path), "the DataFrame")
            raise InputError(message[0].upper() + message[1:]) from None
