"""TBX, the format of termbases: version 2, with the root <martif>, and version 3, with the root <tbx>."""

from collections.abc import Iterator

from mtloop.harness.core.languages import closest_tags
from mtloop.harness.data.dataset import DataFile, Placed, Record
from mtloop.harness.data.formats.markup import XML_LANG, Element, elements, name_of, text_of
from mtloop.harness.data.language_tags import tag_of

ROOTS = ("martif", "tbx")
_STATUS_NOTES = ("administrativeStatus", "normativeAuthorization", "usageStatus")
_NOT_TO_USE = ("deprecated", "superseded", "notrecommended", "obsolete", "forbidden")


def read(file: DataFile) -> Placed:
    """A record for each source term of an entry, with the preferred target, or else the first that may be used."""
    entries = ("termEntry", "conceptEntry")
    for number, entry in enumerate((one for name, one in elements(file.path, entries) if name in entries), 1):
        place = f"entry {number}"
        terms: dict[str, list[Element]] = {}
        for language in _within(entry, "langSet", "langSec"):
            if tag := tag_of(language.get(XML_LANG) or language.get("lang")):
                terms.setdefault(tag, []).extend(_within(language, "term"))
        tags = list(terms)
        first = next((tag for tag in tags if file.fits_side(0, tag)), next(iter(tags), None))
        for other in tags:
            if other != first:
                file.declare((first, other))
        sources, targets = (
            [term for tag in closest_tags(tags, wanted) for term in terms[tag] if text_of(term, file.path)]
            for wanted in file.wanted_tags
        )
        usable = [term for term in targets if not _status(term).startswith(_NOT_TO_USE)]
        if not sources or not usable:
            file.account.skip("without a term to use in each language", place)
            continue
        target = min(usable, key=lambda term: not _status(term).startswith("preferred"))
        for source in sources:
            yield place, Record(text_of(source, file.path), text_of(target, file.path))


def _within(element: Element, *names: str) -> Iterator[Element]:
    return (inner for inner in element.iter() if name_of(inner) in names)


def _status(term: Element) -> str:
    """Version 3 may write a note as an element of that name."""
    notes = (one for one in term.getparent().iter() if (one.get("type") or name_of(one)) in _STATUS_NOTES)
    return next(((note.text or "").strip().lower().replace(" ", "") for note in notes), "")
