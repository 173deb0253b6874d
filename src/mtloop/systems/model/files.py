"""What every reader of a pretrained model needs.

It finds the files in a folder or on the Hugging Face hub, opens them without running their code, and checks the
settings and languages that they state.
"""

import argparse
import hashlib
import pickle
import re
import warnings
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch

from mtloop.harness.core.errors import InputError
from mtloop.harness.data.language_tags import language_of

DEFAULT_MODEL = "google-t5/t5-small"
_PINNED_REVISIONS = {DEFAULT_MODEL: "df1b051c49625cf57a3d0d8d3863ed4d13564fe4"}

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


def fetch(name: str, files: Sequence[str], revision: str | None = None) -> tuple[list[Path], dict[str, str]]:
    """The path of each file, and what identifies this version of them. The weights come last in `files`."""
    folder = Path(name).expanduser()
    if folder.is_dir():
        paths = [folder / file for file in files]
        if missing := [path.name for path in paths if not path.is_file()]:
            raise InputError(f"The folder {name} holds no model, as it lacks {missing[0]}: check the path.")
        return paths, {"model": str(folder.resolve()), "sha256": file_hash(paths[-1])}
    if name.startswith((".", "/", "~")):
        raise InputError(f"Model {name} is no folder: check the path.")
    paths = [_download(name, file, revision or _PINNED_REVISIONS.get(name)) for file in files]
    return paths, {"model": name, "revision": paths[-1].parent.name}


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_pickle(path: Path) -> Any:
    """What torch.save wrote, without running any code that it names."""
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


class Unsupported(Exception):
    """The model is sound, but our network cannot be it.

    The message names the feature. Whoever knows the model's name and a remedy makes a sentence of it.
    """


def expect(settings: Mapping[str, Any], **values: object) -> None:
    """Each of these settings is unset, or has this value."""
    for name, value in values.items():
        if settings.get(name) not in (None, value):
            raise Unsupported(f"{name}={settings[name]}")


def rules_out(stated: str, wanted: str) -> bool:
    """Whether `stated` names one language, or several as en+de, and `wanted` is not among them.

    Any other name proves nothing: it may be a family, as Opus-MT's gem and ROMANCE are, or just src.
    """
    languages = [language_of(code) or "" for code in stated.split("+")]
    return all(len(one) == 2 for one in languages) and language_of(wanted) not in languages


def _download(name: str, file: str, revision: str | None) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(name, file, revision=revision))
    except Exception as error:  # the hub client passes on the errors of whichever HTTP library it uses
        raise InputError(
            f"Model {name} is no folder, and its {file} cannot be downloaded ({type(error).__name__}): "
            "check the name and the connection, or give a model's folder."
        ) from error


class _Ignored:
    def __init__(self, *arguments: object) -> None: ...

    def __setstate__(self, state: object) -> None: ...
