"""The segments of an XLIFF 2 unit."""

from collections.abc import Iterator

from mtloop.harness.data.dataset import DataFile, Record
from mtloop.harness.data.markup.inline import text_of
from mtloop.harness.data.markup.stream import Element, child, children


def segments(unit: Element, file: DataFile, place: str) -> Iterator[Record]:
    """A target's `order` says where it stands in the document; it still translates the source beside it."""
    proposals = _proposals(unit, file)
    codes = _codes(unit)
    for segment in children(unit, "segment"):
        source, target = _sides(segment, codes, file)
        if target == source and segment.get("state") == "initial":
            target = ""
        offered = proposals.get(source, {})
        own = (offered[one.get("id")] for one in segment.iter("{*}*") if one.get("id") in offered)
        if draft := next(own, None) or next(iter(offered.values()), None):
            file.note('The drafts are the matches of type="mt".')
        yield Record(source, target or None, draft)


def _proposals(unit: Element, file: DataFile) -> dict[str, dict[str, str]]:
    """Machine translations by their source, and then by the id that they refer to."""
    proposals: dict[str, dict[str, str]] = {}
    for match in (match for matches in children(unit, "matches") for match in children(matches, "match")):
        source, target = _sides(match, _codes(match), file)
        if match.get("type") == "mt" and target:
            proposals.setdefault(source, {}).setdefault(match.get("ref", "").lstrip("#").rpartition("/")[2], target)
    return proposals


def _codes(holder: Element) -> dict[str, str]:
    return {data.get("id", ""): data.text or "" for kept in children(holder, "originalData") for data in kept}


def _sides(holder: Element, codes: dict[str, str], file: DataFile) -> list[str]:
    sides = child(holder, "source"), child(holder, "target")
    return ["" if side is None else text_of(side, file.path, codes) for side in sides]
