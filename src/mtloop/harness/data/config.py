"""Settings and small fitted models: read from TOML or JSON files, and checked."""

import re
import tomllib
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from mtloop.harness.core.errors import InputError, explain

MAX_FILE_BYTES = 1_000_000


class Checked(BaseModel):
    """Frozen settings. `of` turns a wrong value into one sentence for the user."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    @classmethod
    def of(cls, **given: Any) -> Self:
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            raise InputError(f"The settings have {explain(error)}: correct it, or leave it out.") from None


def read_toml(file: Path, what: str) -> dict[str, Any]:
    try:
        if file.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{file} is over {MAX_FILE_BYTES:,} bytes: keep the texts in files of their own.")
        return tomllib.loads(file.read_text("utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read the {what} {file} ({error.strerror}): check the path.") from None
    except (UnicodeError, tomllib.TOMLDecodeError, RecursionError) as error:
        escape = re.match(r"Invalid hex value|Unescaped '\\'|Escaped character", str(error))  # as in "C:\Users"
        remedy = "put text with a backslash in single quotes" if escape else "give a TOML file in UTF-8"
        raise InputError(f"Cannot read the {what} {file} ({error}): {remedy}.") from None


class ModelFile(BaseModel):
    """A small fitted model, kept as JSON."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
    made_by: ClassVar[str]  # the command

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            with path.open("rb") as file:
                content = file.read(MAX_FILE_BYTES + 1)
            if len(content) > MAX_FILE_BYTES:
                raise InputError(f"{path} is over {MAX_FILE_BYTES:,} bytes: give a file that `{cls.made_by}` wrote.")
            return cls.model_validate_json(content)
        except OSError as error:
            raise InputError(f"Cannot read {path} ({error.strerror}): check the path.") from None
        except ValidationError as error:
            raise InputError(f"{path} has {explain(error):.200}: give a file that `{cls.made_by}` wrote.") from None

    @classmethod
    def check_output(cls, path: Path) -> None:
        """A model may replace one of its kind, but not a file that was named by mistake."""
        if not path.parent.is_dir():
            raise InputError(f"There is no folder {path.parent}: make it, or give another --output.")
        try:
            if path.exists():
                cls.read(path)
        except InputError:
            raise InputError(f"{path} holds something else than such a model: give another --output.") from None

    def write(self, path: Path) -> None:
        try:
            path.write_text(self.model_dump_json(indent=1) + "\n", "utf-8")
        except OSError as error:
            raise InputError(f"Cannot write {path} ({error.strerror}): give another --output.") from None
