"""Language pairs."""

import re
from dataclasses import dataclass
from typing import Self

from mtloop.harness.errors import InputError


@dataclass(frozen=True)
class Pair:
    """A source and a target language, as ISO 639 codes."""

    source: str
    target: str

    @classmethod
    def parse(cls, text: str) -> Self:
        found = re.fullmatch(r"([a-z]{2,3})[-_]([a-z]{2,3})", text.strip().lower())
        if not found:
            raise InputError(f"{text!r} is not a language pair: write two language codes, such as en-de.")
        return cls(*found.groups())

    def __str__(self) -> str:
        return f"{self.source}-{self.target}"
