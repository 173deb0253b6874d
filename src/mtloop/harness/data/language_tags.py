"""The languages that a file means by a tag, a name or a pair, however its tool spells them."""

import re
from collections.abc import Collection
from functools import lru_cache

from mtloop.harness.core.languages import Pair, Tag, is_known, standard_code

_NAMES_IN = ("en", "de", "es", "fr", "it", "pt")  # besides a language's own name for itself


@lru_cache(maxsize=256)
def language_of(tag: str | None) -> str | None:
    """`EN-US`, `eng_Latn` and `English` give `en`. None if the tag leaves the language open."""
    first = re.split(r"[-_ (@]", (tag or "").strip().lower())[0]
    return None if first in ("", "any", "*all*", "und", "mul", "x") else known_language(first) or standard_code(first)


@lru_cache(maxsize=256)
def tag_of(text: str | None) -> str | None:
    """As `language_of`, with the script and the region: `por_br` and `Portuguese (Brazil)` give `pt-BR`."""
    if not text or not (language := language_of(text)):
        return None
    return with_variety(language, re.findall(r"[^\W_]+", text.lower().partition("-x-")[0])[1:])


def with_variety(language: str, words: list[str]) -> str:
    """The language's tag, with the script and the region that are among the words, as codes or English names."""
    script, region = "", _code_named("territory", " ".join(words)) if len(words) > 1 else ""
    for word in words:
        if is_script(word):
            script = word.title()
        elif re.fullmatch(r"[a-z]{2}|\d{3}", word) and is_known(f"und-{word}"):
            region = word.upper()
        elif len(word) > 3:
            script, region = script or _code_named("script", word), region or _code_named("territory", word)
    return str(Tag(language, script, region))


def is_script(word: str) -> bool:
    return len(word) == 4 and word.isascii() and word.isalpha() and is_known(f"und-{word}")


def known_language(word: str, wanted: Collection[str] = ()) -> str | None:
    """The code for a code or a name in lower case.

    Only languages with a two-letter code count, and those `wanted`: the others' codes and names are often plain words.
    """
    if word.isascii() and len(word) <= 3:
        code = standard_code(word)
        if code in wanted or (len(code) == 2 and is_known(code)):
            return code
    return _language_named(word, wanted)


@lru_cache(maxsize=256)
def pair_of(text: str, wanted: tuple[str, str]) -> tuple[str | None, str | None] | None:
    """The two tags in `en-de`, `ende`, `en2de`, `en-US > de` or `eng_Latn-deu_Latn`. None if it is no pair."""
    for joint in (r"-*>|[→:/|2]| to ", "[-–]"):
        if len(sides := re.split(joint, text)) == 2:
            return tag_of(sides[0]), tag_of(sides[1])
    tags = re.split(r"[-_\s]", text)
    if readings := Pair.readings("-".join(tags)):
        pair = min(readings, key=lambda one: (language_of(one.source), language_of(one.target)) != wanted)
        return tag_of(pair.source_tag), tag_of(pair.target_tag)
    if len(tags) == 1:
        tags = [half for half in (text[:2], text[2:]) if known_language(half.lower())]
    elif len(tags) == 3:  # one side has a region that is not registered, as in en-de-EN
        tags[1:] = [tag for tag in tags[1:] if tag.islower() and known_language(tag)]
    elif len(tags) == 4:
        tags = tags[::2]
    return (tag_of(tags[0]), tag_of(tags[1])) if len(tags) == 2 else None


def _language_named(name: str, wanted: Collection[str]) -> str | None:
    import langcodes

    for spoken in ("en", None):
        try:
            found = langcodes.find(name, spoken)  # which also takes a text that only begins like a name
        except LookupError:
            continue
        if len(code := standard_code(str(found.language))) == 2 or code in wanted:
            names = {found.language_name(one).lower() for one in (*_NAMES_IN, found)}
            if name in names or name == "farsi":
                return code
    return None


def _code_named(kind: str, name: str) -> str:
    from langcodes import Language

    try:
        return str(getattr(Language.find_name(kind, name, "en"), kind))
    except LookupError:
        return ""
