"""WMT's test sets since 2021: each <doc> has a <src>, and any number of <ref> and <hyp>."""

from collections.abc import Iterator

from mtloop.harness.core.errors import InputError
from mtloop.harness.data.dataset import DataFile, Placed
from mtloop.harness.data.language_tags import language_of
from mtloop.harness.data.markup.aligning import Text, aligned
from mtloop.harness.data.markup.inline import text_of
from mtloop.harness.data.markup.stream import elements, name_of

_SIDES = {"src": ("source", ""), "ref": ("reference", "translator"), "hyp": ("draft", "system")}


def read(file: DataFile) -> Placed:
    file.account.format = "WMT XML"
    file.take_only(("reference", "draft"))
    yield from aligned(_texts(file), file, dict(file.columns), complete=False)


def _texts(file: DataFile) -> Iterator[Text]:
    number, document, source, side, count = 0, "", None, None, 0
    role, author, fits = "", "", False
    for name, element in elements(file.path, ("seg",)):
        if name == "doc":
            number, document, source = number + 1, element.get("id", "").strip(), None
        elif name in _SIDES and name_of(element.getparent()) == "doc":
            side, count, (role, attribute) = element, 0, _SIDES[name]
            author = element.get(attribute, "") if attribute else ""
            language = language_of(element.get("lang") or element.get("language"))
            source = language if role == "source" else source
            languages = source, None if role == "source" else language
            file.declare(languages)
            fits = file.fits(languages)
        elif name == "seg" and side in element.iterancestors():
            count += 1
            if fits:
                segment = element.get("id", str(count)).strip()
                yield Text(str(number), segment, role, author, document, text_of(element, file.path))
            elif role == "source":
                file.account.skip("in other languages", f"document {document:.60}")
    if not number:
        raise InputError(f"{file.path} has no <doc>, so it is not WMT XML: give TMX, XLIFF or WMT XML.")
