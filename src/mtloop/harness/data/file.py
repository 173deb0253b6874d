"""A file that is being read: what was asked of it, and what it has shown so far."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.harness.data.dataset import Account, Record
from mtloop.harness.data.languages import CODES

Placed = Iterator[tuple[str, Record]]  # what a reader gives: each record with its place, such as "line 7"
Languages = tuple[str | None, str | None]  # of source and target; None where the file does not say

_MOST_LISTED = 12
_MOST_PAIRS = 1000


@dataclass
class DataFile:
    path: Path
    pair: Pair
    encoding: str
    columns: Mapping[str, str]
    account: Account = field(default_factory=lambda: Account(""))
    declared: dict[Languages, None] = field(default_factory=dict)  # in the order met
    doubts: Counter[str] = field(default_factory=Counter)
    _first_doubted: dict[str, str] = field(default_factory=dict)

    @cached_property
    def wanted(self) -> tuple[str, str]:
        return CODES.get(self.pair.source, self.pair.source), CODES.get(self.pair.target, self.pair.target)

    def declare(self, languages: Languages) -> None:
        if any(languages) and len(self.declared) < _MOST_PAIRS:
            self.declared[languages] = None

    def fits(self, languages: Languages) -> bool:
        return languages[0] in (None, self.wanted[0]) and languages[1] in (None, self.wanted[1])

    def admits(self, languages: Languages, place: str) -> bool:
        """Whether a segment in these languages is to be read. One that is not is counted."""
        self.declare(languages)
        if not (fits := self.fits(languages)):
            self.account.skip("in other languages", place)
        return fits

    def pairs(self) -> list[Languages]:
        """Those that it declares, less the half-known ones if there are others."""
        return [one for one in self.declared if all(one)] or list(self.declared)

    def other_languages(self) -> InputError:
        pairs = ["-".join(code or "XX" for code in one) for one in self.pairs()]
        return InputError(f"{self.path} is declared as {listed(pairs)}, and not {self.pair}: give --pair {pairs[0]}.")

    def doubt(self, what: str, place: str) -> None:
        """For a segment that is read, though the user might not want it to be."""
        self.doubts[what] += 1
        self._first_doubted.setdefault(what, place)

    def warnings(self) -> list[str]:
        return [
            f"{self.path} has {what}: {count:,}, the first at {self._first_doubted[what]}."
            for what, count in self.doubts.items()
        ]

    def note(self, sentence: str) -> None:
        if sentence not in self.account.notes and len(self.account.notes) < _MOST_LISTED:
            self.account.notes.append(sentence)

    def take_only(self, roles: Collection[str]) -> None:
        for role in self.columns:
            if role not in roles:
                raise InputError(
                    f"{self.path} is {self.account.format}, where no {role} is chosen: drop --column {role}."
                )


def listed(names: Iterable[str]) -> str:
    names = [" ".join(name.split())[:60] for name in names]
    if len(names) > _MOST_LISTED:
        names[_MOST_LISTED:] = [f"{len(names) - _MOST_LISTED} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
