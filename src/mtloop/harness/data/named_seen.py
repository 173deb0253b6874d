"""Which named sets the shipped weights have seen. New weights need their rows here."""

import re

from mtloop.harness.core.languages import Pair

# The news text is "the WMT test sets of other years", so every year but the two that were taken out of it is suspect.
_NEWS = re.compile(r"wmt(?!1[34]\b)(0[89]|1\d|2[0-3])(/.*)?")
_TUNING = re.compile("wmt13")
_WIKIPEDIA = re.compile(r"mlqe-pe(/wmt20)?/train")  # the same sources and drafts

SEEN = (  # the weights, their sets, how they saw them, and a set that they did not see
    ("bitiimt-en-de", _NEWS, "were trained on WMT test sets, which may include", "wmt14/full"),
    ("bitiimt-en-fr", _NEWS, "were trained on WMT test sets, which may include", "wmt14/full"),
    ("infill-en-de", _NEWS, "were trained on WMT test sets, which may include", "wmt14/full"),
    ("infill-en-fr", _NEWS, "were trained on WMT test sets, which may include", "wmt14/full"),
    ("infill-en-de", _TUNING, "were tuned on", "wmt14/full"),
    ("infill-en-fr", _TUNING, "were tuned on", "wmt14/full"),
    ("ape-en-de", _WIKIPEDIA, "were trained and tuned on sentences of", "mlqe-pe/dev"),
    ("ape-en-de", _NEWS, "were trained on a sample of WMT test sets, which may include", "mlqe-pe/dev"),
)


def warning_for(name: str, pair: Pair, models: list[object]) -> str | None:
    for weights, sets, how, unseen in SEEN:
        languages = set(weights.split("-")[1:])
        if f"shipped {weights}" in models and sets.fullmatch(name.lower()) and {pair.source, pair.target} == languages:
            return f"The shipped {weights} weights {how} {name}, so they may score too well: report on {unseen}."
    return None
