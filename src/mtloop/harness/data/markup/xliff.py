"""XLIFF: what its versions share. A segment is a sentence where the file marks them, and else a unit."""

from dataclasses import replace

from mtloop.harness.data.dataset import DataFile, Languages, Placed
from mtloop.harness.data.language_tags import language_of
from mtloop.harness.data.markup import xliff1, xliff2
from mtloop.harness.data.markup.stream import XML_LANG, Element, child, elements

_DIALECTS = {xliff1.TRADOS: " from Trados", xliff1.PHRASE: " from Phrase"}


def read(file: DataFile) -> Placed:
    file.account.format = "XLIFF"
    file.take_only(())
    stated: Languages = None, None
    document, number = None, 0
    for name, element in elements(file.path, ("trans-unit", "unit")):
        if name == "xliff":
            dialect = next((_DIALECTS[one] for one in element.nsmap.values() if one in _DIALECTS), "")
            file.account.format = f"XLIFF {element.get('version', ''):.5}".strip() + dialect
            stated = language_of(element.get("srcLang")), language_of(element.get("trgLang"))
        elif name == "file":
            document = (element.get("original") or element.get("id", "")).strip() or None
            if "source-language" in element.attrib:
                stated = language_of(element.get("source-language")), language_of(element.get("target-language"))
        elif name in ("trans-unit", "unit"):
            place = f"unit {(number := number + 1)} (id {element.get('id', 'missing'):.40})"
            if not _to_translate(element):
                file.account.skip('marked translate="no"', place)
            elif file.admits(_languages(element, stated, file, place), place):
                for record in (xliff2 if name == "unit" else xliff1).segments(element, file, place):
                    if record.source:
                        yield place, replace(record, document=document)
                    else:
                        file.account.skip("without source text", place)


def _to_translate(element: Element) -> bool:
    """The nearest element that says decides."""
    while element is not None and element.get("translate") is None:
        element = element.getparent()
    return element is None or element.get("translate").strip().lower() != "no"


def _languages(unit: Element, stated: Languages, file: DataFile, place: str) -> Languages:
    """A text's own tag counts before the file's."""
    holder = unit if (segment := child(unit, "segment")) is None else segment
    sides = child(holder, "source"), child(holder, "target")
    source, target = (None if side is None else language_of(side.get(XML_LANG)) for side in sides)
    if source and target and not {source, target} & set(stated) and all(stated):
        # The file contradicts itself, and no text can be taken for the other side's, so --pair settles it.
        file.doubt(f"units tagged as other languages than their file's {stated[0]:.9}-{stated[1]:.9}", place)
        if file.fits(stated):
            return stated
    return source or stated[0], target or stated[1]
