"""Language pairs, and what languages are called: in English, and by three-letter codes."""

import re
from dataclasses import dataclass
from typing import Self

from mtloop.harness.core.errors import InputError


@dataclass(frozen=True)
class Pair:
    """A source and a target language, as ISO 639 codes."""

    source: str
    target: str

    @classmethod
    def parse(cls, text: str) -> Self:
        found = re.fullmatch(r"([a-z]{2,3})[-_]([a-z]{2,3})", text.strip().lower())
        if not found:
            raise InputError(f"{text!r} is not a language pair: write two language codes, such as en-de.")
        return cls(*found.groups())

    def __str__(self) -> str:
        return f"{self.source}-{self.target}"


# Two-letter code, name, then ISO 639-3 codes: the language's own, and that of its standard variety if it has several.
_TABLE = """
af Afrikaans afr; am Amharic amh; ar Arabic ara arb; az Azerbaijani aze azj; be Belarusian bel; bg Bulgarian bul;
bn Bengali ben; bs Bosnian bos; ca Catalan cat; cs Czech ces; cy Welsh cym; da Danish dan; de German deu; el Greek ell;
en English eng; es Spanish spa; et Estonian est; eu Basque eus; fa Persian fas pes; fi Finnish fin; fr French fra;
ga Irish gle; gl Galician glg; gu Gujarati guj; ha Hausa hau; he Hebrew heb; hi Hindi hin; hr Croatian hrv;
hu Hungarian hun; hy Armenian hye; id Indonesian ind; is Icelandic isl; it Italian ita; iu Inuktitut iku;
ja Japanese jpn; ka Georgian kat; kk Kazakh kaz; km Khmer khm; kn Kannada kan; ko Korean kor; lt Lithuanian lit;
lv Latvian lav lvs; mk Macedonian mkd; ml Malayalam mal; mn Mongolian mon khk; mr Marathi mar; ms Malay msa zsm;
mt Maltese mlt; my Burmese mya; nb Norwegian nob; ne Nepali nep npi; nl Dutch nld; no Norwegian nor nob;
pa Punjabi pan; pl Polish pol; ps Pashto pus pbt; pt Portuguese por; ro Romanian ron; ru Russian rus; si Sinhala sin;
sk Slovak slk; sl Slovenian slv; sq Albanian sqi als; sr Serbian srp; sv Swedish swe; sw Swahili swa swh; ta Tamil tam;
te Telugu tel; th Thai tha; tr Turkish tur; uk Ukrainian ukr; ur Urdu urd; uz Uzbek uzb uzn; vi Vietnamese vie;
xh Xhosa xho; yo Yoruba yor; zh Chinese zho cmn; zu Zulu zul
"""
LANGUAGES = [(name, (short, *long)) for short, name, *long in map(str.split, _TABLE.split(";"))]


def english_name(code: str) -> str | None:
    return next((name for name, codes in LANGUAGES if code in codes), None)


def synonyms(code: str) -> set[str]:
    """Every code of the same language, with `code` itself."""
    return {code}.union(*(codes for _, codes in LANGUAGES if code in codes))
