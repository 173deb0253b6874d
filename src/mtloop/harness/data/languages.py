"""The language that a tag or a name stands for."""

import re
from functools import lru_cache

# The two-letter code, then the three-letter codes and the names that files use.
_KNOWN = """
af afr afrikaans | ar ara arb arabic العربية | bg bul bulgarian български | bn ben bengali | ca cat catalan català
cs ces cze cz czech čeština | cy cym welsh | da dan danish dansk | de deu ger german deutsch allemand
el ell gre greek ελληνικά | en eng english englisch anglais | es spa spanish español spanisch | et est estonian eesti
eu eus basque | fa fas pes persian farsi | fi fin finnish suomi | fr fra fre french français französisch | ga gle irish
gl glg galician | gu guj gujarati | ha hau hausa | he heb iw hebrew עברית | hi hin hindi | hr hrv croatian hrvatski
hu hun hungarian magyar | hy hye armenian | id ind indonesian | is isl icelandic | it ita italian italiano italienisch
ja jpn jp japanese 日本語 | ka kat georgian | kk kaz kazakh | km khm khmer | ko kor korean 한국어 | lt lit lithuanian
lv lav lvs latvian | mr mar marathi | ms msa malay | mt mlt maltese | ne nep npi nepali | nl nld dut dutch nederlands
no nor nb nob norwegian norsk | pl pol polish polski | ps pus pashto | pt por portuguese português
ro ron rum romanian română | ru rus russian русский | si sin sinhala | sk slk slovak | sl slv slovenian | sr srp serbian
sv swe swedish svenska | sw swa swh swahili | ta tam tamil | th tha thai | tr tur turkish türkçe
uk ukr ukrainian українська | ur urd urdu | vi vie vietnamese | xh xho xhosa | zh zho chi cmn chinese 中文 | zu zul zulu
"""
CODES = {name: entry.split()[0] for entry in re.split(r"[|\n]", _KNOWN) for name in entry.split()}


@lru_cache(maxsize=256)
def language_of(tag: str | None) -> str | None:
    """`EN-US`, `eng_Latn` and `English` give `en`. None if the tag leaves the language open."""
    first = re.split(r"[-_ (]", (tag or "").strip().lower())[0]
    return None if first in ("", "any", "*all*", "und", "mul", "x") else CODES.get(first, first)
