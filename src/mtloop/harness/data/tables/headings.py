"""What a column's heading says of it: `Source (en-US)`, `ref2`, `German`, `MT output`."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from mtloop.harness.data.language_tags import CODES

_TEXT = r"(?: ?(?:text|sentence|segment|string|output|translation))?s?"
# In the order of trying, so that "machine translation" is no reference and "source language" no source.
_ROLES = {
    "source language": r"^(source|src) ?lang(uage)?( code)?$",
    "target language": r"^(target|tgt|trg) ?lang(uage)?( code)?$",
    "pair": r"^(lp|lang(uage)? ?pair)$",
    "document": r"^doc(ument)?( ?(id|name))?$",
    "draft": rf"\b(draft|(raw )?n?mt|hyp(othesis)?|machine ?translation|prediction|system ?output){_TEXT}\b",
    "source": rf"\b(source|src|original){_TEXT}\b",
    "reference": r"\b(ref(erence)?|target|tgt|trg|pe|post ?edit(ed|ing)?|(human ?)?translation)"
    rf"{_TEXT}(?P<letter>[a-d])?\b",
}
_PATTERNS = {role: re.compile(pattern) for role, pattern in _ROLES.items()}
_FILLERS = {"text", "sentence", "segment", "simplified", "traditional"}
_REGION_OR_SCRIPT = re.compile(r"[a-z]{2}|419|latn|cyrl|arab|deva|hans|hant|jpan|hang|grek|hebr")
_SELDOM_LANGUAGES = {"id", "no", "mt", "is", "cat", "est", "ind"}  # these count only if --pair has them


@dataclass(frozen=True)
class Heading:
    role: str | None = None
    language: str | None = None
    rank: str = ""  # orders references; empty for one that has no number or letter


def understand(heading: str, wanted: Collection[str]) -> Heading:
    """Every word must be known, so that `source_url` and `mt_score` are no texts."""
    words = " ".join(re.findall(r"[^\W\d_]+|\d+", heading.lower())) if len(heading) < 100 else ""
    if words == "mt" and "mt" in wanted:
        return Heading(language="mt")
    role, rank = None, ""
    for one, pattern in _PATTERNS.items():
        if found := pattern.search(words):
            role, rank, words = one, found.groupdict().get("letter") or "", pattern.sub(" ", words, 1)
            break
    rest = [word for word in words.split() if word not in _FILLERS]
    if rest and re.fullmatch(r"\d\d?|[a-z]", rest[-1]):
        rank = rest.pop()
    rank = rank and rank.zfill(2)
    if not rest:
        return Heading(role, None, rank)
    language = _language(rest, heading, wanted)
    return Heading(role, language, rank) if language else Heading()


def _language(words: list[str], heading: str, wanted: Collection[str]) -> str | None:
    first, *others = words
    code = CODES.get(first, first)
    if code not in wanted and (first not in CODES or first in _SELDOM_LANGUAGES):
        return None
    country_in_brackets = len(first) > 3 and re.search(rf"{re.escape(first)}\s*\(", heading.lower())
    return code if country_in_brackets or all(map(_REGION_OR_SCRIPT.fullmatch, others)) else None
