"""Files of settings."""

import re
import tomllib
from pathlib import Path
from typing import Any

from mtloop.harness.errors import InputError

MAX_FILE_BYTES = 1_000_000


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
