"""The result files of PET, the Post-Editing Tool (Aziz, de Sousa and Specia 2012)."""

import re

from mtloop.harness.core.errors import InputError
from mtloop.harness.data.dataset import DataFile
from mtloop.harness.data.formats.markup import Element, child, elements, text_of
from mtloop.harness.data.timed.timing import SCRATCH, Timing

# What follows the comma is a number of milliseconds, and no fraction: 4s,46 is 4.046 seconds.
_PERIOD = re.compile(r"(?:(\d{1,9})d)?(?:(\d{1,9})h)?(?:(\d{1,9})m)?(?:(\d{1,9})s)?(?:,(\d{1,3}))?")
_MS = (86_400_000, 3_600_000, 60_000, 1000, 1)


def read(file: DataFile) -> list[Timing]:
    file.account.format = "a job of PET"
    timings: list[Timing] = []
    job, reopened = "", 0
    for name, element in elements(file.path, ("unit",)):
        if name == "job":
            job = element.get("id", "")
        elif name == "unit":
            place = f"unit {len(timings) + 1} (id {element.get('id', 'missing'):.40})"
            visits = list(element.iter("{*}annotation"))
            reopened += len(visits) > 1
            timings.append(_timing(element, visits, job, file, place))
    file.account.notes.append(
        "The time is PET's editing time, without assessing. The condition is the draft's producer."
    )
    if reopened:
        file.account.notes.append(f"Units that were opened more than once, whose times add up: {reopened:,}.")
    return timings


def _timing(unit: Element, visits: list[Element], job: str, file: DataFile, place: str) -> Timing:
    def text(element: Element | None) -> str | None:
        return None if element is None else text_of(element, file.path) or None

    draft = None if unit.get("type", "").lower() == "ht" else child(unit, "MT")
    engine = SCRATCH if draft is None else draft.get("producer") or "mt"
    final = next((one for visit in reversed(visits) for one in visit.iterchildren("{*}PE", "{*}HT")), None)
    indicators = [(one.get("id", ""), one.text or "") for visit in visits for one in visit.iterchildren("{*}indicator")]
    times = [_ms(value.strip(), file, place) for name, value in indicators if name == "editing"]
    keys = [_count(value.strip(), file, place) for name, value in indicators if name.endswith("-keys")]
    return Timing(
        place=place,
        ms=sum(times) if times else None,
        # PET signs a post-edit as PERSON.ENGINE.
        person=None if final is None else final.get("producer", "").removesuffix(f".{engine}") or None,
        condition=engine,
        segment=f"{job}:{unit.get('id', place)}",
        source=text(child(unit, "S")),
        draft=text(draft) or "",
        final=text(final),
        reference=text(child(unit, "R")),
        keystrokes=sum(keys) if keys else None,
        running_total=True,
        keeps_condition=draft is None,
    )


def _ms(period: str, file: DataFile, place: str) -> float:
    if not (found := _PERIOD.fullmatch(period)):
        raise InputError(f"The time in {place} of {file.path} is {period!r:.40}: write it as PET does, like 1m12s,875.")
    return float(sum(int(number or 0) * ms for number, ms in zip(found.groups(), _MS, strict=True)))


def _count(written: str, file: DataFile, place: str) -> int:
    if not re.fullmatch("[0-9]{1,9}", written):
        raise InputError(f"A count of keys in {place} of {file.path} is {written!r:.40}: give a whole number.")
    return int(written)
