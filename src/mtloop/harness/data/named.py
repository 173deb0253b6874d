"""Test sets that are asked for by name. Libraries load late, as every file name passes through here."""

import re

from mtloop.harness.data.dataset import Dataset
from mtloop.harness.pair import Pair


def open_named(name: str, pair: Pair) -> Dataset | None:
    """The set, which is downloaded unless it is cached, or None if no set has this name."""
    if not re.fullmatch(r"(wmt|iwslt|mtedx|multi30k|mtnt|mlqe-pe)[\w./-]*", name, re.IGNORECASE):
        return None
    from mtloop.harness.data.named_mlqe import open_mlqe
    from mtloop.harness.data.named_sacrebleu import open_sacrebleu

    return open_mlqe(name.lower(), pair) or open_sacrebleu(name.lower(), pair)
