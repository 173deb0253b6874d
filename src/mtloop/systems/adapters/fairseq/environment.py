"""The virtual environment in which real fairseq runs. Its last release cannot be a dependency of ours."""

import hashlib
import logging
import os
import shutil
import subprocess
import sys
from importlib import metadata
from pathlib import Path

from mtloop.harness.core.errors import InputError, require_unix
from mtloop.harness.data.downloads import cache_folder

RELEASE = "0.12.2"
VARIABLE = "MTLOOP_FAIRSEQ"
INSIDE = Path(__file__).parent / "inside"
# In place of fairseq's own list, which pins a hydra that pip rejects. The last three prepare text for training.
_REQUIREMENTS = "numpy regex sacrebleu tqdm bitarray hydra-core>=1.3,<1.4 sacremoses sentencepiece subword-nmt"
_MARK = "mtloop-fairseq.txt"  # says that the folder is ours, and once it is complete, how it was mended
_PROLOGUE, _EPILOGUE = "from . import mending\nmending.before_import()\n", "\nmending.after_import()\n"

log = logging.getLogger(__name__)


def require_platform() -> None:
    require_unix("The kind fairseq", "give the checkpoint to a built-in kind, as in lcd:model=FOLDER")


def default_folder() -> Path:
    return Path(os.environ.get(VARIABLE) or cache_folder() / "fairseq").expanduser().absolute()


def program(folder: Path, name: str) -> Path:
    return folder / "bin" / name


def is_built(folder: Path) -> bool:
    mark = folder / _MARK
    return mark.is_file() and mark.read_text() == _fingerprint() and program(folder, "python").exists()


def build(folder: Path) -> None:
    """Does nothing if it is built already, and goes on with a build that was interrupted."""
    require_platform()
    if is_built(folder):
        return
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()) and not (folder / _MARK).exists():
            raise InputError(f"{folder} holds other files: give a new or empty folder.")
        (folder / _MARK).write_text("")
    except OSError as error:
        raise InputError(f"Cannot write to {folder} ({error.strerror}): give another folder.") from None
    python, torch = str(program(folder, "python")), f"torch=={metadata.version('torch').partition('+')[0]}"
    install = [python, "-I", "-m", "pip", "install", "--no-compile"]
    _run(folder, "Making the environment", [sys.executable, "-m", "venv", str(folder)], "install Python's venv module")
    _run(folder, f"Installing {torch}", [*install, torch, *_REQUIREMENTS.split()], "check pip's connection")
    compiler = "install a C++ compiler and Python's headers"
    _run(folder, f"Compiling fairseq {RELEASE}", [*install, "--no-deps", f"fairseq=={RELEASE}"], compiler)
    _mend(next(folder.glob("lib/**/site-packages/fairseq")))
    _run(folder, "Importing fairseq", [python, "-I", "-c", "import fairseq"], "build it with Python 3.11")
    (folder / _MARK).write_text(_fingerprint())


def _run(folder: Path, step: str, arguments: list[str], remedy: str) -> None:
    log.info("%s in %s", step, folder)
    with (folder / "build.log").open("ab") as record:
        if subprocess.run(arguments, stdin=subprocess.DEVNULL, stdout=record, stderr=record, cwd=folder).returncode:
            raise InputError(f"{step} failed, as {record.name} tells: {remedy}, and run the command again.")


def _mend(package: Path) -> None:
    """In the package itself, so that fairseq-train and the other commands work too."""
    # A change to that file changes the fingerprint, so every environment is built again.
    shutil.copyfile(INSIDE / "patches.py", package / "mending.py")
    source = (package / "__init__.py").read_text("utf-8")
    if not source.startswith(_PROLOGUE):
        (package / "__init__.py").write_text(_PROLOGUE + source + _EPILOGUE, "utf-8")


def _fingerprint() -> str:
    return hashlib.sha256(f"{RELEASE} {_REQUIREMENTS}".encode() + (INSIDE / "patches.py").read_bytes()).hexdigest()
