"""Finds a pretrained model's files in a folder or on the Hugging Face hub."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from mtloop.harness.core.errors import InputError

DEFAULT_MODEL = "google-t5/t5-small"
_PINNED_REVISIONS = {DEFAULT_MODEL: "df1b051c49625cf57a3d0d8d3863ed4d13564fe4"}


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


def _download(name: str, file: str, revision: str | None) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(name, file, revision=revision))
    except Exception as error:  # the hub client passes on the errors of whichever HTTP library it uses
        raise InputError(
            f"Model {name} is no folder, and its {file} cannot be downloaded ({type(error).__name__}): "
            "check the name and the connection, or give a model's folder."
        ) from error
