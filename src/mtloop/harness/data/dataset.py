"""What every reader of `--data` gives."""

from collections.abc import Iterator
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Record:
    """One segment. A side is None if the data has none, and empty if it has one with no text."""

    source: str
    reference: str | None = None
    draft: str | None = None
    document: str | None = None
    other_references: tuple[str, ...] = ()


@dataclass
class Account:
    """How the data was read. It is complete once the records have been read to their end."""

    format: str
    notes: list[str] = field(default_factory=list)  # sentences, such as which column is the source
    skipped: dict[str, tuple[int, str]] = field(default_factory=dict)  # by reason: how many, and the first's place
    tokenized: bool = False  # known only of a named set

    def skip(self, reason: str, place: str) -> None:
        count, first = self.skipped.get(reason, (0, place))
        self.skipped[reason] = count + 1, first


@dataclass(frozen=True)
class Dataset:
    name: str
    account: Account
    records: Iterator[Record]  # a stream, to be read once
