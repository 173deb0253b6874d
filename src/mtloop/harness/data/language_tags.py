"""The language that a tag or a name stands for."""

import re
from functools import lru_cache

from mtloop.harness.core.languages import standard_code

_NAMES_IN = ("en", "de", "es", "fr", "it", "pt")  # besides a language's own name for itself


@lru_cache(maxsize=256)
def language_of(tag: str | None) -> str | None:
    """`EN-US`, `eng_Latn` and `English` give `en`. None if the tag leaves the language open."""
    first = re.split(r"[-_ (]", (tag or "").strip().lower())[0]
    return None if first in ("", "any", "*all*", "und", "mul", "x") else known_language(first) or standard_code(first)


@lru_cache(maxsize=1024)
def known_language(word: str) -> str | None:
    """The two-letter code for a code or a name in lower case. Rarer languages have too many that are plain words."""
    import langcodes

    if word.isascii() and len(word) <= 3:
        code = standard_code(word)
        return code if len(code) == 2 and langcodes.tag_is_valid(code) else None
    for spoken in ("en", None):
        try:
            found = langcodes.find(word, spoken)  # which also takes a word that only begins like a name
        except LookupError:
            continue
        if len(code := standard_code(str(found.language))) == 2:
            names = {found.language_name(one).lower() for one in (*_NAMES_IN, found)}
            if word in names or word == "farsi":
                return code
    return None


@lru_cache(maxsize=256)
def pair_of(text: str) -> tuple[str | None, str | None] | None:
    """`en-de`, `en_de`, `ende`, `en2de`, `en-US > de` and `eng_Latn-deu_Latn` give en and de. None if it is no pair."""
    for joint in (r"-*>|[→:/|2]| to ", "[-–]"):
        if len(sides := re.split(joint, text)) == 2:
            return language_of(sides[0]), language_of(sides[1])
    tags = re.split(r"[-_\s]", text)
    if len(tags) == 1:
        tags = [half for half in (text[:2], text[2:]) if known_language(half.lower())]
    elif len(tags) == 3:  # one side has a region or a script, as in en-zh-CN
        known = [tag for tag in tags[1:] if known_language(tag.lower())]
        tags[1:] = [tag for tag in known if tag.islower()] or known  # regions are in capitals: de-DE-en
    elif len(tags) == 4:
        tags = tags[::2]
    return (language_of(tags[0]), language_of(tags[1])) if len(tags) == 2 else None
