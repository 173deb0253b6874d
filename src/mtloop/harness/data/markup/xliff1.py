"""The segments of an XLIFF 1.2 unit, with what Trados and Phrase add to it."""

import re
from collections.abc import Iterator

from mtloop.harness.data.dataset import DataFile, Record
from mtloop.harness.data.language_tags import language_of
from mtloop.harness.data.markup.inline import joined, stand_in, text_of
from mtloop.harness.data.markup.stream import XML_LANG, Element, child, children

TRADOS = "http://sdl.com/FileTypes/SdlXliff/1.0"
PHRASE = "http://www.memsource.com/mxlf/2.0"

_MACHINE = re.compile(r"(x-|leveraged-)?(n?mt|machine|automated-translation|adaptive-machine)(?![a-z])", re.IGNORECASE)
_ACCEPTED = {"translated", "signed-off", "final", "Translated", "ApprovedTranslation", "ApprovedSignOff"}
_REJECTED = {"RejectedTranslation", "RejectedSignOff"}
# Phrase writes its tags into the text: {1}, {2>…<2}, {b>…<b}, and {j} where segments were joined.
_PHRASE_TAG = re.compile(r"\{([1-9]\d*|j)\}|\{(?:\d+|[biu_^]{1,4})>|<(?:\d+|[biu_^]{1,4})\}")


def segments(unit: Element, file: DataFile, place: str) -> Iterator[Record]:
    target = child(unit, "target")
    sources, targets = _marked(child(unit, "seg-source")), _marked(target)
    if not sources or (not targets and _text(target, unit, file)):
        sources, targets = {None: [child(unit, "source")]}, {None: [target]}
    trados = {one.get("id", "").replace(" ", "_x0020_"): one for one in unit.iter(f"{{{TRADOS}}}seg")}
    for mark, parts in sources.items():
        source, text = (
            " ".join(filter(None, (_text(part, unit, file) for part in side)))
            for side in (parts, targets.get(mark, []))
        )
        origin, state = _standing(unit, target, trados.get(mark))
        draft = _proposal(unit, mark, source, len(sources) == 1, file)
        if text and _MACHINE.match(origin) and state not in _ACCEPTED:
            file.note("Machine translations that nobody has confirmed are drafts, and not references.")
            draft, text = draft or text, ""
        elif text == source and state in ("new", "needs-translation"):
            text = ""
        elif text and state in _REJECTED:
            file.doubt("references that a reviewer rejected", place)
        yield Record(source, text or None, draft)
    if any(_text(part, unit, file) for mark in targets if mark not in sources for part in targets[mark]):
        file.doubt("translated segments that match no source segment and are left out", place)


def _marked(side: Element | None) -> dict[str | None, list[Element]]:
    marked: dict[str | None, list[Element]] = {}
    for mark in () if side is None else side.iter("{*}mrk"):
        if mark.get("mtype") == "seg":
            marked.setdefault(mark.get("mid", f"#{len(marked)}"), []).append(mark)
    return marked


def _text(side: Element | None, unit: Element, file: DataFile) -> str:
    text = "" if side is None else text_of(side, file.path)
    if "}" not in text or PHRASE not in unit.nsmap.values():
        return text
    codes = {mark.get("id"): mark.findtext(f"{{{PHRASE}}}content", "") for mark in unit.iter(f"{{{PHRASE}}}mark")}
    codes |= {"j": " ", None: ""}
    return joined([_PHRASE_TAG.sub(lambda found: stand_in(codes.get(found[1], "")), text)])


def _standing(unit: Element, target: Element | None, trados: Element | None) -> tuple[str, str]:
    """Where the target came from, and how far it has got."""
    if trados is not None:
        return trados.get("origin", ""), trados.get("conf", "")
    if (origin := unit.get(f"{{{PHRASE}}}trans-origin")) is not None:
        return origin, "" if unit.get(f"{{{PHRASE}}}confirmed", "0") in ("0", "false") else "translated"
    if target is None:
        return "", ""
    return target.get("state-qualifier", ""), "final" if unit.get("approved") == "yes" else target.get("state", "")


def _proposal(unit: Element, mark: str | None, source: str, alone: bool, file: DataFile) -> str | None:
    """The first <alt-trans> that a machine made for this very source. Memory matches are no drafts."""
    for other in children(unit, "alt-trans"):
        if (target := child(other, "target")) is None or not (alone or other.get("mid") == mark):
            continue
        signs = other.get("origin", ""), other.get("extype", ""), target.get("state-qualifier", "")
        if (
            any(map(_MACHINE.match, signs))
            and _text(child(other, "source"), unit, file) in ("", source)
            and language_of(target.get(XML_LANG) or other.get(XML_LANG)) in (None, file.wanted[1])
            and (text := _text(target, unit, file))
        ):
            file.note("The drafts are the machine translations in <alt-trans>.")
            return text
    return None
