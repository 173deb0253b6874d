"""Test sets that are asked for by name. Libraries load late, as every file name passes through here."""

import re
from collections.abc import Mapping
from typing import Any

from mtloop.harness.core.languages import Pair
from mtloop.harness.data.dataset import Dataset
from mtloop.harness.data.named_seen import warning_for


def open_named(name: str, pair: Pair) -> Dataset | None:
    """The set, which is downloaded unless it is cached, or None if no set has this name."""
    if not re.fullmatch(r"(wmt|iwslt|mtedx|multi30k|mtnt|mlqe-pe)[\w./-]*", name, re.IGNORECASE):
        return None
    from mtloop.harness.data.named_mlqe import open_mlqe
    from mtloop.harness.data.named_sacrebleu import open_sacrebleu

    return open_mlqe(name.lower(), pair) or open_sacrebleu(name.lower(), pair)


def seen_in_training(name: str, pair: Pair, provenance: Mapping[str, Any]) -> str | None:
    """A warning if the system with this provenance has shipped weights that were trained or tuned on the set."""
    models = provenance.get("models")
    members = models if isinstance(models, list | tuple) else ()  # a user's system may put anything there
    return warning_for(name, pair, [member.get("model") for member in members if isinstance(member, Mapping)])
