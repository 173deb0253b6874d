"""TMX, the format of translation memories. A unit's variants are chosen by language, never by position."""

from collections.abc import Sequence
from importlib.metadata import version

from lxml import etree

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair, closest_tags
from mtloop.harness.data.dataset import DataFile, Placed, Record, Translation, listed
from mtloop.harness.data.formats.confirmation import UNCONFIRMED, Standing
from mtloop.harness.data.formats.inline_codes import Numbering, pieces_of_xml
from mtloop.harness.data.formats.markup import (
    XML_LANG,
    Element,
    add_child,
    children,
    count_codes,
    elements,
    serialized,
    text_of,
)
from mtloop.harness.data.language_tags import language_of, tag_of

_ROLES = ("source", "reference")
_DOCUMENT_PROPERTIES = {"x-document", "x-doc", "x-docid", "x-filename", "document", "file", "txt::filename"}

_Variants = dict[str, list[Element]]  # the <seg> elements of each language tag, in lower case


def read(file: DataFile) -> Placed:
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
        tool | {"segtype": "sentence", "adminlang": "en", "srclang": pair.source_tag, "datatype": "plaintext"},
    )
    body = add_child(root, "body")
    for one in translations:
        unit = add_child(body, "tu", {"tuid": one.id})
        for name, value in one.properties.items():
            add_child(unit, "prop", {"type": f"x-{name}"}, value)
        for language, text in ((pair.source_tag, one.source), (pair.target_tag, one.target)):
            add_child(add_child(unit, "tuv", {XML_LANG: language}), "seg", text=text)
    return serialized(root)


def _record(unit: Element, original: str, file: DataFile, place: str) -> Record | None:
    variants: _Variants = {}
    for variant in children(unit, "tuv"):
        if not (tag := _tag(variant.get(XML_LANG) or variant.get("lang", ""))):  # TMX 1.1 has lang
            raise InputError(f"A variant in {place} of {file.path} has no language: give it an xml:lang.")
        variants.setdefault(tag, []).extend(children(variant, "seg"))
    _declare(list(dict.fromkeys(map(tag_of, variants))), tag_of(original), file)
    for role, wanted in zip(_ROLES, file.wanted, strict=True):
        if language_of(tag := file.columns.get(role, wanted)) != wanted:
            raise InputError(f"--column {role}={tag} is no variant of {wanted}: choose languages with --pair.")
    sources, targets = (
        [tag for tag in variants if tag_of(tag) and file.fits_side(side, tag_of(tag))] for side in (0, 1)
    )
    if variants and (not sources or (len(variants) > 1 and not targets)):
        file.account.skip("without source text" if len(targets) == len(variants) else "in other languages", place)
        return None
    reserved = _tag(file.columns.get("reference", ""))
    source = _chosen(0, [tag for tag in sources if tag != reserved] or sources, original, file, place)
    if not (sides := _with_text(variants.get(source, []), file)):
        file.account.skip("without source text", place)
        return None
    target = _chosen(1, [tag for tag in targets if tag != source], original, file, place)
    # A language that is repeated gives further references, and so does the source's if it is the target's too.
    sides = sides[:1] + (_with_text(variants[target], file) if target else sides[1:] * (source in targets))
    (text, *references), numbering = _texts(sides, file)
    file.keep_apart((tag_of(source), tag_of(target)), place)
    if not file.tags:
        dropped = sum(count_codes(one) for tag in (source, target) for one in variants.get(tag, []))
        file.account.drop_codes(dropped, place)
    if language_of(original) == file.wanted[1] and (file.wanted[0] != file.wanted[1] or original == target):
        file.doubt("units that were translated the other way", place)
    if references and (standing := _standing(unit, variants[target or source][0].getparent())).is_unconfirmed:
        file.doubt(UNCONFIRMED, place)
        return Record(text, None, references[0] if standing.by_machine else None, _document(unit), numbering=numbering)
    first = references[0] if references else None
    return Record(text, first, None, _document(unit), tuple(references[1:]), numbering=numbering)


def _declare(tags: list[str | None], original: str | None, file: DataFile) -> None:
    """With no source language stated, any variant may be the source."""
    if original not in tags:
        languages = language_of(original), file.wanted[0]
        likely = (tag for language in languages for tag in tags if language_of(tag) == language)
        original = next(likely, next(iter(tags), None))
    others = [tag for tag in tags if tag != original]
    for target in [tag for tag in others if language_of(tag) != language_of(original)] or others or [None]:
        file.declare((original, target))


def _chosen(side: int, tags: list[str], original: str, file: DataFile, place: str) -> str:
    """The tag of the source's or the reference's variant. Empty if there is none."""
    role = _ROLES[side]
    if role in file.columns:
        if tags and _tag(file.columns[role]) not in tags:
            file.note(f"Units whose {role} is {listed(tags)}, and not {file.columns[role]}, count as having none.")
        tags = [tag for tag in tags if tag == _tag(file.columns[role])]
    elif len(tags) > 1:
        tags = closest_tags(tags, file.wanted_tags[side]) or tags
        tags = [original] if original in tags else tags
    if len(tags) > 1:
        raise InputError(f"{file.path} has {listed(tags)} in {place}: choose one, as with {_choice(side, tags, file)}.")
    for tag in tags:
        file.note(f"The {role} is the variant {tag:.40}.")
    return tags[0] if tags else ""


def _choice(side: int, tags: list[str], file: DataFile) -> str:
    """Options that choose one of the tags. Those that differ in neither script nor region need --column."""
    standard = [tag_of(tag) or "" for tag in tags]
    for tag in standard:
        if len(closest_tags(tags, tag)) == 1:
            sides = (tag, file.wanted_tags[1]) if side == 0 else (file.wanted_tags[0], tag)
            return f"--pair {Pair.of(*sides)}"
    return f"--pair {file.pair} --column {_ROLES[side]}={tags[0]}"


def _with_text(segments: list[Element], file: DataFile) -> list[tuple[Element, str]]:
    return [(segment, text) for segment in segments if (text := text_of(segment, file.path))]


def _texts(sides: list[tuple[Element, str]], file: DataFile) -> tuple[list[str], Numbering | None]:
    """The source comes first."""
    if not file.tags:
        return [text for _, text in sides], None
    source, *others = (pieces_of_xml(segment, file.path) for segment, _ in sides)
    numbering = Numbering(source)
    return [numbering.source, *map(numbering.text, others)], numbering


def _standing(unit: Element, variant: Element) -> Standing:
    """Trados notes both as properties. By an older custom, the author MT! is a machine."""
    noted = {one.get("type", "").lower(): (one.text or "").strip() for one in children(unit, "prop")}
    authors = (holder.get(key) for key in ("changeid", "creationid") for holder in (variant, unit))
    origin = "mt" if next(filter(None, authors), "") == "MT!" else noted.get("x-origin", "")
    return Standing(origin, noted.get("x-confirmationlevel", ""))


def _document(unit: Element) -> str | None:
    named = (one for one in children(unit, "prop") if one.get("type", "").lower() in _DOCUMENT_PROPERTIES)
    return next(((one.text or "").strip() or None for one in named), None)


def _tag(text: str) -> str:
    return text.strip().lower().replace("_", "-")
