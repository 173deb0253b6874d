"""Which of a CAT tool's texts is a person's translation, and which a machine's draft.

Each tool has its own words for where a text came from and how far it has got. The rule is the same for all.
"""

import re
from dataclasses import dataclass, field

from mtloop.harness.core.errors import InputError
from mtloop.harness.data.dataset import DataFile, listed

UNCONFIRMED = "translations that nobody has confirmed, which are not read as references"

_MOST_ORIGINS = 100
_MACHINE = re.compile(
    r"(?<![a-z])([an]?mt(?![a-z])|machine|automat(ed|ic)[-_ ]?translation|deepl|modernmt|google[-_ ]?translat)",
    re.IGNORECASE,
)
# The states of XLIFF 1.2 and 2, of Trados, and of memoQ, in lower case.
_CONFIRMED = {
    *("translated", "reviewed", "signed-off", "final"),
    *("approvedtranslation", "approvedsignoff"),
    *("manuallyconfirmed", "reviewer1confirmed", "reviewer2confirmed", "proofread"),
}
_UNFINISHED = re.compile(
    r"(x-)?(new|initial|needs-.*|draft|fuzzy.*|unspecified|notstarted|pre-?translated|(partially)?edited|assembled.*)"
)


def is_machine(name: str) -> bool:
    return bool(_MACHINE.search(name))


@dataclass(frozen=True)
class Standing:
    """Where a translation came from, and how far it has got. Either is empty if the file does not say."""

    origin: str = ""
    state: str = ""

    @property
    def by_machine(self) -> bool:
        return is_machine(self.origin) or is_machine(self.state)

    @property
    def is_rejected(self) -> bool:
        return "rejected" in self.state.lower()

    @property
    def is_unconfirmed(self) -> bool:
        """With no word on it, a translation is taken for a person's."""
        state = self.state.lower()
        return state not in _CONFIRMED and (self.by_machine or bool(_UNFINISHED.fullmatch(state)))


@dataclass(frozen=True)
class Proposal:
    """A translation that a machine or a memory offered for a segment."""

    origin: str  # as --column draft= names it
    text: str
    by_machine: bool


@dataclass
class DraftChoice:
    """A segment's draft is the proposal that --column draft= names, or else the first from a machine."""

    file: DataFile
    _origins: dict[str, bool] = field(default_factory=dict)  # those met, and whether each is a machine

    def among(self, proposals: list[Proposal], place: str) -> str | None:
        named: dict[str, Proposal] = {}
        for one in proposals:
            earlier = [other.text for other in named.values() if other.origin == one.origin]
            if one.text not in earlier and len(named) < _MOST_ORIGINS:
                named[f"{one.origin}-{len(earlier) + 1}" if earlier else one.origin] = one
        if len(self._origins) < _MOST_ORIGINS:
            self._origins |= {name: one.by_machine or self._origins.get(name, False) for name, one in named.items()}
        if asked := self.file.columns.get("draft"):
            return next((one.text for name, one in named.items() if name.casefold() == asked.casefold()), None)
        engines = [name for name, one in named.items() if one.by_machine]
        if len(engines) > 1:
            self.file.doubt("segments with several drafts, whose first is read unless --column draft= chooses", place)
        return named[engines[0]].text if engines else None

    def tell(self) -> None:
        """Once the file has been read."""
        file, asked = self.file, self.file.columns.get("draft")
        if asked and asked.casefold() not in map(str.casefold, self._origins):
            remedy = f"give --column draft= one of {listed(self._origins)}" if self._origins else "drop --column draft"
            raise InputError(f"{file.path} has no draft from {asked!r:.40}: {remedy}.")
        used = [asked] if asked else [name for name, by_machine in self._origins.items() if by_machine]
        if used:
            file.note(f"The drafts are from {listed(used)}.")
        if not asked and len(self._origins) > min(len(used), 1):
            file.note(f"--column draft=NAME chooses among {listed(self._origins)}.")
