"""TMX, the format of translation memories. A unit's variants are chosen by language, never by position."""

from collections.abc import Sequence
from importlib.metadata import version

from lxml import etree

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.harness.data.dataset import DataFile, Placed, Record, Translation, listed
from mtloop.harness.data.formats.markup import XML_LANG, Element, add_child, children, elements, serialized, text_of
from mtloop.harness.data.language_tags import language_of

_DOCUMENT_PROPERTIES = {"x-document", "x-doc", "x-docid", "x-filename", "document", "file", "txt::filename"}

_Variants = dict[str, list[Element]]  # the <seg> elements of each language tag, in lower case


def read(file: DataFile) -> Placed:
    for role, wanted in zip(("source", "reference"), file.wanted, strict=True):
        if language_of(tag := file.columns.get(role, wanted)) != wanted:
            raise InputError(f"--column {role}={tag} is no variant of {wanted}: choose languages with --pair.")
    usual, number = "", 0
    for name, element in elements(file.path, ("tu",)):
        if name == "header":
            usual = element.get("srclang", "")
        elif name == "tu":
            place = f"unit {(number := number + 1)}"
            if record := _record(element, _tag(element.get("srclang", usual)), file, place):
                yield place, record


def write(translations: Sequence[Translation], pair: Pair) -> str:
    """As TMX 1.4b."""
    root = etree.Element("tmx", version="1.4")
    tool = {"creationtool": "mtloop", "creationtoolversion": version("mtloop"), "o-tmf": "mtloop"}
    add_child(
        root,
        "header",
        tool | {"segtype": "sentence", "adminlang": "en", "srclang": pair.source, "datatype": "plaintext"},
    )
    body = add_child(root, "body")
    for one in translations:
        unit = add_child(body, "tu", {"tuid": one.id})
        for name, value in one.properties.items():
            add_child(unit, "prop", {"type": f"x-{name}"}, value)
        for language, text in ((pair.source, one.source), (pair.target, one.target)):
            add_child(add_child(unit, "tuv", {XML_LANG: language}), "seg", text=text)
    return serialized(root)


def _record(unit: Element, original: str, file: DataFile, place: str) -> Record | None:
    variants: _Variants = {}
    for variant in children(unit, "tuv"):
        if not (tag := _tag(variant.get(XML_LANG) or variant.get("lang", ""))):  # TMX 1.1 has lang
            raise InputError(f"A variant in {place} of {file.path} has no language: give it an xml:lang.")
        variants.setdefault(tag, []).extend(children(variant, "seg"))
    languages = list(dict.fromkeys(map(language_of, variants)))
    _declare(languages, language_of(original), file)
    if variants and (file.wanted[0] not in languages or (len(languages) > 1 and file.wanted[1] not in languages)):
        only_target = languages == [file.wanted[1]]
        file.account.skip("without source text" if only_target else "in other languages", place)
        return None
    sources = _texts("source", variants, original, file, place)
    if not sources:
        file.account.skip("without source text", place)
        return None
    references = _texts("reference", variants, original, file, place)
    if language_of(original) == file.wanted[1]:
        file.doubt("units that were translated the other way", place)
    return Record(sources[0], references[0] if references else None, None, _document(unit), tuple(references[1:]))


def _declare(languages: list[str | None], original: str | None, file: DataFile) -> None:
    """With no source language stated, any variant may be the source."""
    if original not in languages:
        original = file.wanted[0] if file.wanted[0] in languages else next(iter(languages), None)
    for target in [language for language in languages if language != original] or [None]:
        file.declare((original, target))


def _texts(role: str, variants: _Variants, original: str, file: DataFile, place: str) -> list[str]:
    tags = [tag for tag in variants if language_of(tag) == file.wanted[role != "source"]]
    if role in file.columns:
        if tags and _tag(file.columns[role]) not in tags:
            file.note(f"Units whose {role} is {listed(tags)}, and not {file.columns[role]}, count as having none.")
        tags = [tag for tag in tags if tag == _tag(file.columns[role])]
    elif original in tags:
        tags = [original]
    if len(tags) > 1:
        raise InputError(f"{file.path} has {listed(tags)} in {place}: choose one, as with --column {role}={tags[0]}.")
    for tag in tags:
        file.note(f"The {role} is the variant {tag:.40}.")
    return [text for tag in tags for segment in variants[tag] if (text := text_of(segment, file.path))]


def _document(unit: Element) -> str | None:
    named = (one for one in children(unit, "prop") if one.get("type", "").lower() in _DOCUMENT_PROPERTIES)
    return next(((one.text or "").strip() or None for one in named), None)


def _tag(text: str) -> str:
    return text.strip().lower().replace("_", "-")
