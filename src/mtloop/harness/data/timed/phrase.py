"""Phrase's MXLIFF, whose units hold their editing time. Its texts and languages are read as in any XLIFF."""

import re
from collections.abc import Iterator, Sequence

from mtloop.harness.core.errors import InputError
from mtloop.harness.data.dataset import DataFile
from mtloop.harness.data.formats import xliff
from mtloop.harness.data.formats.confirmation import Proposal, Standing
from mtloop.harness.data.formats.markup import Element, elements
from mtloop.harness.data.timed.timing import SCRATCH, NotTimedError, Timing

_M = f"{{{xliff.PHRASE}}}"
_TIME = f"{_M}editing-stats/{_M}editing-time"
_MACHINE, _MEMORY = "mt", "tm"
_ANY_ENGINE = "machine-trans"
_WHOLE_NUMBER = re.compile(r"-?\d{1,18}")


def read(file: DataFile) -> list[Timing]:
    users = _users(file)
    found = list(_timings(file, users))
    if any(by_machine for _, by_machine in found):
        for timing, by_machine in found:
            timing.keeps_condition = not by_machine
    file.account.notes.append(
        "The time is m:editing-time, which includes thinking. The person is the one who last changed the unit, "
        "and the condition is where its draft came from."
    )
    return [timing for timing, _ in found]


def _users(file: DataFile) -> dict[str, str]:
    """Names by id. They stand at the file's end, so this pass also refuses a file without times."""
    users, is_timed = {}, False
    for name, element in elements(file.path, ("trans-unit", "unit")):
        if name == "xliff" and xliff.PHRASE not in element.nsmap.values():
            raise NotTimedError(
                f"{file.path} is XLIFF, but not Phrase's, so it has no editing times: give MXLIFF, or a table of times."
            )
        if name == "xliff" and element.get(f"{_M}level", "1") != "1":
            file.doubt("workflow steps after the first, whose times may be a reviser's", "its root")
        if element.tag == f"{_M}user":
            users[element.get("id")] = element.get("username") or element.get("fullname") or element.get("id")
        is_timed = is_timed or (name == "trans-unit" and element.find(_TIME) is not None)
    if not is_timed:
        raise NotTimedError(f"{file.path} has no editing times: give the MXLIFF of a job that was edited in Phrase.")
    return users


def _timings(file: DataFile, users: dict[str, str]) -> Iterator[tuple[Timing, bool]]:
    """Each with whether a machine made its draft."""
    for place, unit, document in xliff.units(file):
        segments = list(xliff.segments_v1(unit, document, file, place))
        ms, first = _ms(unit, file, place), segments[0]
        final = " ".join(one.target for one in segments).strip()
        file.account.drop_codes(sum(one.codes for one in segments), place)
        if ms and not final:
            file.account.skip("without a translation", place)
            continue
        if ms and first.standing.is_unconfirmed:
            file.doubt("timed units that nobody has confirmed, which are read all the same", place)
        condition, draft, by_machine = _draft(first.standing, first.proposals if len(segments) == 1 else [])
        user = unit.get(f"{_M}modified-by") or unit.get(f"{_M}created-by")
        timing = Timing(
            place=place,
            ms=ms,
            person=users.get(user, user) or None,
            condition=condition,
            document=document.name,
            segment=unit.get("id"),
            source=" ".join(one.source for one in segments).strip() or None,
            draft=draft,
            final=final,
            running_total=True,
        )
        yield timing, by_machine


def _ms(unit: Element, file: DataFile, place: str) -> float | None:
    if not (written := unit.findtext(_TIME, "").strip()):
        return None
    if not _WHOLE_NUMBER.fullmatch(written):
        raise InputError(f"The editing time in {place} of {file.path} is {written!r:.40}: export the file again.")
    return float(written)


def _draft(standing: Standing, proposals: Sequence[Proposal]) -> tuple[str, str | None, bool]:
    """The condition, the draft, and whether a machine made it. A draft counts if it was on offer."""
    origin = standing.origin.strip().lower().removeprefix("null")
    engine, memory = (next((one for one in proposals if one.by_machine is wanted), None) for wanted in (True, False))
    if standing.by_machine or (engine and not origin):
        name = engine.origin if engine and engine.origin != _ANY_ENGINE else _MACHINE
        return name, engine.text if engine else None, True
    if origin == _MEMORY or (memory and not origin):
        return _MEMORY, memory.text if memory else None, False
    return (origin, None, False) if origin else (SCRATCH, "", False)
