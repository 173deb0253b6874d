"""A virtual environment for a library whose requirements clash with ours."""

import hashlib
import logging
import os
import subprocess
import sys
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import ClassVar

from mtloop.harness.core.errors import InputError
from mtloop.harness.data.downloads import cache_folder

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Environment:
    """It has our release of torch. `mtloop NAME install` builds it."""

    name: ClassVar[str]  # as it is imported
    release: ClassVar[str]
    requirements: ClassVar[str]

    given: Path | None = None  # the user's folder, if not the default

    @property
    def folder(self) -> Path:
        default = os.environ.get(f"MTLOOP_{self.name.upper()}") or cache_folder() / self.name
        return Path(self.given or default).expanduser().absolute()

    @property
    def is_built(self) -> bool:
        return self._mark.is_file() and self._mark.read_text() == self._fingerprint and self.program("python").exists()

    def program(self, name: str) -> Path:
        return self.folder / "bin" / name

    def python(self) -> list[str]:
        """The arguments that start it."""
        if not self.is_built:
            command = f"mtloop {self.name} install {self.given or ''}".strip()
            raise InputError(f"{self.name} is not installed in {self.folder}: run `{command}`.")
        return self._python

    def build(self) -> None:
        """Does nothing if it is built already, and goes on with a build that was interrupted."""
        if self.is_built:
            return
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            if any(self.folder.iterdir()) and not self._mark.exists():
                raise InputError(f"{self.folder} holds other files: give a new or empty folder.")
            self._mark.write_text("")
        except OSError as error:
            raise InputError(f"Cannot write to {self.folder} ({error.strerror}): give another folder.") from None
        making = [sys.executable, "-m", "venv", str(self.folder)]
        self._run("Making the environment", making, "install Python's venv module")
        torch = f"torch=={metadata.version('torch').partition('+')[0]}"
        self._install("Installing its packages", [torch, *self.requirements.split()], "check pip's connection")
        self._finish()
        self._run(f"Importing {self.name}", [*self._python, "-c", f"import {self.name}"], "build it with Python 3.11")
        self._mark.write_text(self._fingerprint)

    def _finish(self) -> None:
        """What installing the requirements leaves to do."""

    def _patches(self) -> bytes:
        """When they change, every environment is built again."""
        return b""

    @property
    def _python(self) -> list[str]:
        return [str(self.program("python")), "-I"]

    @property
    def _mark(self) -> Path:
        """It says that the folder is ours and, once that is complete, what it holds."""
        return self.folder / f"mtloop-{self.name}.txt"

    @property
    def _fingerprint(self) -> str:
        return hashlib.sha256(f"{self.release} {self.requirements}".encode() + self._patches()).hexdigest()

    def _install(self, step: str, packages: list[str], remedy: str) -> None:
        self._run(step, [*self._python, "-m", "pip", "install", "--no-compile", *packages], remedy)

    def _run(self, step: str, arguments: list[str], remedy: str) -> None:
        log.info("%s in %s", step, self.folder)
        with (self.folder / "build.log").open("ab") as record:
            done = subprocess.run(arguments, stdin=subprocess.DEVNULL, stdout=record, stderr=record, cwd=self.folder)
        if done.returncode:
            raise InputError(f"{step} failed, as {record.name} tells: {remedy}, and run the command again.")
