"""The language that a tag or a name stands for."""

import re
from functools import lru_cache

from mtloop.harness.core.languages import LANGUAGES

# The two-letter code, then the other codes and names that files use.
_OTHERS = """
ar العربية | bg български | ca català | cs cze cz čeština | da dansk | de ger deutsch allemand
el gre ελληνικά | en englisch anglais | es español spanisch | et eesti | fa farsi | fi suomi
fr fre français französisch | he iw עברית | hr hrvatski | hu magyar | it italiano italienisch
ja jp 日本語 | ko 한국어 | nl dut nederlands | no nb norsk | pl polski | pt português | ro rum română
ru русский | sv svenska | tr türkçe | uk українська | zh chi 中文
"""
CODES = {spelling: codes[0] for name, codes in LANGUAGES for spelling in (name.lower(), *codes)}
CODES |= {name: entry.split()[0] for entry in re.split(r"[|\n]", _OTHERS) for name in entry.split()}


@lru_cache(maxsize=256)
def language_of(tag: str | None) -> str | None:
    """`EN-US`, `eng_Latn` and `English` give `en`. None if the tag leaves the language open."""
    first = re.split(r"[-_ (]", (tag or "").strip().lower())[0]
    return None if first in ("", "any", "*all*", "und", "mul", "x") else CODES.get(first, first)


@lru_cache(maxsize=256)
def pair_of(text: str) -> tuple[str | None, str | None] | None:
    """`en-de`, `en_de`, `ende`, `en2de`, `en-US > de` and `eng_Latn-deu_Latn` give en and de. None if it is no pair."""
    for joint in (r"-*>|[→:/|2]| to ", "[-–]"):
        if len(sides := re.split(joint, text)) == 2:
            return language_of(sides[0]), language_of(sides[1])
    tags = re.split(r"[-_\s]", text)
    if len(tags) == 1:
        tags = [half for half in (text[:2], text[2:]) if half.lower() in CODES]
    elif len(tags) == 3:  # one side has a region or a script, as in en-zh-CN
        known = [tag for tag in tags[1:] if tag.lower() in CODES]
        tags[1:] = [tag for tag in known if tag.islower()] or known  # regions are in capitals: de-DE-en
    elif len(tags) == 4:
        tags = tags[::2]
    return (language_of(tags[0]), language_of(tags[1])) if len(tags) == 2 else None
