"""Language pairs and language tags. The codes, names and usual scripts are Unicode's, through langcodes."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

from mtloop.harness.core.errors import InputError

_SIDE = re.compile(r"[a-z]{2,3}([-_][a-z]{4})?([-_]([a-z]{2}|\d{3}))?", re.IGNORECASE | re.ASCII)
_TAG = re.compile(r"([^-_]+)(?:[-_]([a-z]{4})(?![^-_]))?(?:[-_]([a-z]{2}|\d{3})(?![^-_]))?", re.IGNORECASE)
_LONGEST_PAIR = len("eng-Latn-001-eng-Latn-001")
# Where files and models differ from Unicode: two common slips, and three languages that go by either code.
_ALIASES = {"cz": "cs", "jp": "ja", "nb": "no", "pbt": "ps", "fil": "tl"}
_RIGHT_TO_LEFT = {"Adlm", "Arab", "Aran", "Hebr", "Mand", "Nkoo", "Rohg", "Samr", "Syrc", "Thaa", "Yezi"}
_SCRIPTS = {"azb": "Arab"}  # Unicode names none, and that of its macrolanguage is another


@dataclass(frozen=True)
class Pair:
    """A source and a target language, as ISO 639 codes. Each may have a variety: a script, a region, or both."""

    source: str
    target: str
    source_variety: str = ""  # such as Latn, BR or Hant-HK
    target_variety: str = ""

    @classmethod
    def parse(cls, text: str) -> Self:
        """From en-de, en-pt-BR, en-US-en-GB or eng_Latn-srp_Cyrl."""
        readings = cls.readings(text)
        if not readings:
            raise InputError(
                f"{text!r:.60} is not a language pair: write two language codes, such as en-de or en-pt-BR."
            )
        if len(readings) > 1:
            raise InputError(f"{text!r} may mean two pairs: write {readings[0]} or {readings[1]}, in just that case.")
        return readings[0]

    @classmethod
    def readings(cls, text: str) -> list[Self]:
        """All that it may mean: none if it is no pair, and two for en-fr-ca."""
        return [cls.of(*sides) for sides in _cuts(text.strip())]

    @classmethod
    def of(cls, source_tag: str, target_tag: str) -> Self:
        source, target = Tag.parse(source_tag), Tag.parse(target_tag)
        return cls(source.language, target.language, source.variety, target.variety)

    @property
    def source_tag(self) -> str:
        return f"{self.source}-{self.source_variety}".rstrip("-")

    @property
    def target_tag(self) -> str:
        return f"{self.target}-{self.target_variety}".rstrip("-")

    def without_varieties(self) -> "Pair":
        return Pair(self.source, self.target)

    def reversed(self) -> "Pair":
        return Pair(self.target, self.source, self.target_variety, self.source_variety)

    def __str__(self) -> str:
        return f"{self.source_tag}-{self.target_tag}"


@dataclass(frozen=True)
class Tag:
    """One language, with the script and the region if they are stated."""

    language: str
    script: str = ""
    region: str = ""

    @classmethod
    def parse(cls, text: str) -> Self:
        """What is neither script nor region, as in de-DE-1996, is dropped."""
        found = _TAG.match(text.strip())
        language, script, region = found.groups("") if found else ("", "", "")
        return cls(language.lower(), script.title(), region.upper())

    @property
    def variety(self) -> str:
        return "-".join(filter(None, (self.script, self.region)))

    @property
    def likely_script(self) -> str:
        """The stated one, or else the usual one in that language and region. Empty if nobody knows."""
        from langcodes.data_dicts import LIKELY_SUBTAGS, MACROLANGUAGES

        language = standard_code(self.language)
        keys = f"{language}-{self.region}", language, MACROLANGUAGES.get(language)
        usual = next((LIKELY_SUBTAGS[key].split("-")[1] for key in keys if key in LIKELY_SUBTAGS), "")
        return self.script or _SCRIPTS.get(language, usual)

    def agrees_with(self, other: "Tag") -> bool:
        """Whether one text could have both tags: zh-TW agrees with zh and zho_Hant, and not with zh-Hans or zh-HK."""
        if standard_code(self.language) != standard_code(other.language):
            return False
        if self.region and other.region and self.region != other.region:
            return False
        return not (self.variety and other.variety) or self.likely_script == other.likely_script

    def __str__(self) -> str:
        return f"{self.language}-{self.variety}".rstrip("-")


@lru_cache(maxsize=1024)
def standard_code(code: str) -> str:
    """One code for all that name a language: ar for ara and arb, de for deu and ger. An unknown one stays."""
    from langcodes.data_dicts import LANGUAGE_REPLACEMENTS, NORMALIZED_MACROLANGUAGES

    if "-" not in (replaced := LANGUAGE_REPLACEMENTS.get(code, code)):  # Dari would become fa-AF, and so Persian
        code = replaced
    if len(code) > 2:
        code = NORMALIZED_MACROLANGUAGES.get(code, code)
    return _ALIASES.get(code, code)


def closest_tags(offered: Iterable[str], wanted: str) -> list[str]:
    """Those of a model's or a file's tags that agree with `wanted`, and state the most of its variety."""
    asked = Tag.parse(wanted)

    def stated(tag: Tag) -> tuple[bool, bool]:
        return bool(asked.region and tag.region), bool(asked.variety and tag.variety)

    fitting = {text: stated(tag) for text in offered if (tag := Tag.parse(text)).agrees_with(asked)}
    return [text for text in fitting if fitting[text] == max(fitting.values())]


def usable_tags(offered: Collection[str], wanted: str) -> list[str]:
    """As `closest_tags`, for a model. If it lacks the region, another will do, but never another script."""
    asked = Tag.parse(wanted)
    any_region = Tag(asked.language, asked.likely_script)
    return closest_tags(offered, wanted) or closest_tags(offered, str(any_region))


def is_right_to_left(tag: str) -> bool:
    return Tag.parse(tag).likely_script in _RIGHT_TO_LEFT


def english_name(tag: str) -> str | None:
    """Such as German, or Portuguese (Brazil). None for an unknown language."""
    from langcodes import Language

    found = Tag.parse(tag)
    if not is_known(found.language):
        return None
    language = Language.make(standard_code(found.language), script=found.script or None, territory=found.region or None)
    name = language.display_name()
    return None if name.startswith("Unknown language") else name


def is_known(tag: str) -> bool:
    """Whether its language, script and region are all registered."""
    from langcodes import tag_is_valid

    return tag_is_valid(tag)


def _cuts(text: str) -> list[tuple[str, str]]:
    """The ways to cut a pair in two. In en-fr-ca the middle may be a language or a region, so capitals decide."""
    joints = re.finditer("[-_]", text if len(text) <= _LONGEST_PAIR else "")
    cuts = [(text[: joint.start()], text[joint.end() :]) for joint in joints]
    cuts = [sides for sides in cuts if all(map(_SIDE.fullmatch, sides))]
    cuts = [
        sides
        for sides in cuts
        if all(not tag.variety or is_known(f"und-{tag.variety}") for tag in map(Tag.parse, sides))
    ]
    for is_likelier in (
        lambda side: side[:2].islower(),
        lambda side: "-" not in side,
        lambda side: is_known(Tag.parse(side).language),
    ):
        if len(cuts) > 1:
            cuts = [sides for sides in cuts if all(map(is_likelier, sides))] or cuts
    return cuts
