"""Small fitted models, as JSON files that say what they are."""

from pathlib import Path
from typing import ClassVar, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from mtloop.harness.errors import InputError, explain

MAX_BYTES = 1_000_000


class ModelFile(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
    made_by: ClassVar[str]  # the command

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            with path.open("rb") as file:
                content = file.read(MAX_BYTES + 1)
            if len(content) > MAX_BYTES:
                raise InputError(f"{path} is over {MAX_BYTES:,} bytes: give a file that `{cls.made_by}` wrote.")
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
