"""What `mtloop data show` tells of a test set: its first segments, and how it was read."""

from collections.abc import Iterable, Iterator
from typing import Any

from mtloop.harness.core.languages import Pair
from mtloop.harness.data.dataset import Record
from mtloop.harness.data.testset import open_data, own_pair, parse_columns

_USUAL_PAIR = Pair("en", "de")


class Preview:
    """`summary` and `settings` are complete once `records` has been read to its end."""

    def __init__(self, name: str, pair: str | None, encoding: str, columns: Iterable[str] | None) -> None:
        self._name, self._encoding, self._columns = name, encoding, parse_columns(columns)
        self._pair = own_pair(name, _USUAL_PAIR, encoding, self._columns) if pair is None else Pair.parse(pair)
        self._dataset = open_data(name, self._pair, encoding, self._columns)
        self._account = self._dataset.account
        self._segments = self._references = self._drafts = 0
        if pair is None and self._pair != _USUAL_PAIR:
            self._account.notes.append(
                f"The pair {self._pair} follows from the file: give other commands --pair {self._pair}."
            )

    def records(self, limit: int | None) -> Iterator[Record]:
        """The first `limit`. The rest are read and counted all the same."""
        for record in self._dataset.records:
            self._segments += 1
            self._references += record.reference is not None
            self._drafts += record.draft is not None
            if limit is None or self._segments <= limit:
                yield record

    def summary(self) -> list[str]:
        skipped = [
            f"Skipped {count:,} {reason}, the first at {first}."
            for reason, (count, first) in self._account.skipped.items()
        ]
        count, first = self._account.dropped_codes
        if count:
            skipped.append(
                f"Left out {count:,} inline code{'s' * (count > 1)}, such as tags and placeholders, "
                f"the first at {first}."
            )
        return [
            f"{self._dataset.name} is read as {self._account.format}, {self._pair}: "
            f"{self._segments:,} segment{'s' * (self._segments != 1)}, "
            f"{self._references:,} with a reference and {self._drafts:,} with a draft.",
            *self._account.notes,
            *(skipped or ["Nothing was skipped."]),
        ]

    def settings(self, limit: int | None) -> dict[str, Any]:
        """As `--json` prints them."""
        return {
            "data": self._name,
            "pair": str(self._pair),
            "encoding": self._encoding,
            "columns": self._columns,
            "limit": limit,
            "segments": self._segments,
            "references": self._references,
            "drafts": self._drafts,
            "format": self._account.format,
            "notes": self._account.notes,
            "skipped": [
                {"reason": reason, "count": count, "first": first}
                for reason, (count, first) in self._account.skipped.items()
            ],
            "dropped_codes": self._account.dropped_codes[0],
        }
