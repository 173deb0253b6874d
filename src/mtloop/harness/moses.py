"""Between Moses-tokenized and raw text. Only spaces change, so no character is ever lost."""

import logging
from collections.abc import Sequence
from functools import cache
from typing import Any

from mtloop.harness.alignment import common_words
from mtloop.harness.words import RAW

log = logging.getLogger(__name__)


def detokenize(text: str, language: str) -> str:
    return _only_respaced(text, _detokenizer(language).detokenize(text.split(), unescape=False))


def tokenize(text: str, language: str) -> str:
    if language in ("zh", "ja"):
        return " ".join(RAW.split(text))
    return _only_respaced(text, _tokenizer(language).tokenize(text, escape=False, return_str=True))


def respace(text: str, like: str) -> str:
    """`text`, spaced as `like` is between any two words that are neighbours in both."""
    ours, theirs = RAW.spans(text), RAW.spans(like)
    partner = dict(common_words(RAW.split(text), RAW.split(like)))
    pieces = []
    for at, (start, end) in enumerate(ours):
        if at and at in partner and partner.get(at - 1) == partner[at] - 1:
            pieces.append(like[theirs[partner[at] - 1][1] : theirs[partner[at]][0]])
        elif at:
            pieces.append(text[ours[at - 1][1] : start])
        pieces.append(text[start:end])
    return "".join(pieces)


def warn_if_tokenized(lines: Sequence[str], name: str) -> None:
    """Text looks tokenized if most of its final full stops stand apart from their word."""
    ended = [line for line in lines if line.endswith(".")]
    if 2 * sum(line.endswith(" .") for line in ended) > len(ended):
        log.warning("%s looks tokenized: if it is, add --tokenized.", name)


def _only_respaced(text: str, converted: str) -> str:
    """Moses drops control characters, and rewrites text that looks like its own markers."""
    return converted if "".join(converted.split()) == "".join(text.split()) else respace(text, like=converted)


@cache
def _tokenizer(language: str) -> Any:
    from sacremoses import MosesTokenizer  # slow to import, and only tokenized data needs it

    return MosesTokenizer(language)


@cache
def _detokenizer(language: str) -> Any:
    from sacremoses import MosesDetokenizer

    return MosesDetokenizer(language)
