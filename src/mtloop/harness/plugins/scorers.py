"""A metric that is plugged in, a user's or a learned one: a class that scores translations, a batch at a time."""

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Protocol

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.fields import Json
from mtloop.harness.plugins.names import kinds, parse_name
from mtloop.harness.plugins.user_code import blaming, is_sound_number, origin_of

_MOST_DIGITS = 9


class Scorer(Protocol):
    """docs/how-to/extend.md lists the optional attributes, such as `lower_is_better`."""

    name: str

    def score(
        self, sources: Sequence[str], hypotheses: Sequence[str], references: Sequence[str]
    ) -> Iterable[float]: ...


Metrics = str | Scorer | Sequence[str | Scorer]


def is_score_name(name: str) -> bool:
    return bool(re.fullmatch(r"[\w.-]{1,50}", name))


class OwnMetric:
    """Making one runs the user's code, so `given` must be the user's own word and never a database's."""

    def __init__(self, given: str | Scorer) -> None:
        self._scorer: Any = given
        label, origin, options = None, None, _plain_attributes(given)
        if isinstance(given, str):
            label, factory, options, origin = parse_name(given, "metric", kinds("mtloop.metrics"))
            with blaming(f"The metric {label}"):
                self._scorer = factory(**options)
        if isinstance(self._scorer, type) or not callable(getattr(self._scorer, "score", None)):
            raise InputError(
                f"{given!r:.80} is not a metric: give it a method score(self, sources, hypotheses, references)."
            )
        own_name = getattr(self._scorer, "name", type(self._scorer).__name__)
        self.name = str(own_name if label in (None, given) else label).strip().lower()
        if not is_score_name(self.name):
            raise InputError(f"A metric cannot be named {self.name!r}: use up to 50 letters, digits and hyphens.")
        # The store keeps this beside the values, so that a report needs none of the user's code.
        self.described: Json = self._traits()
        if signature := getattr(self._scorer, "score_signature", None):
            self.described["signature"] = str(signature)
        else:
            self.described |= origin or origin_of(self._scorer)
            self.described["options_sha256"] = hashlib.sha256(repr(options).encode()).hexdigest()
        self.described["named"] = given if isinstance(given, str) else None
        self.needs_references = bool(getattr(self._scorer, "needs_references", False))
        self.needs_sources = bool(getattr(self._scorer, "needs_sources", False))

    def score(self, sources: Sequence[str], hypotheses: Sequence[str], references: Sequence[str]) -> list[float]:
        with blaming(f"The metric {self.name}", "to score"):
            returned = self._scorer.score(list(sources), list(hypotheses), list(references))
            is_list = isinstance(returned, Iterable) and not isinstance(returned, str | dict)
            # A tensor's elements are tensors.
            scores = [getattr(one, "item", lambda one=one: one)() for one in returned] if is_list else []
        if len(scores) != len(hypotheses):
            raise InputError(
                f"The metric {self.name} returns {returned!r:.40} for {len(hypotheses)} texts: "
                "let it return one number for each."
            )
        if unsound := [one for one in scores if not is_sound_number(one)]:
            raise InputError(f"The metric {self.name} gives {unsound[0]!r:.40}: let it return numbers of at most 1e15.")
        return [float(one) for one in scores]

    def _traits(self) -> Json:
        lower, digits = getattr(self._scorer, "lower_is_better", False), getattr(self._scorer, "digits", 3)
        if not isinstance(lower, bool):
            raise InputError(f"The metric {self.name} has lower_is_better = {lower!r:.40}: make that True or False.")
        if type(digits) is not int or not 0 <= digits <= _MOST_DIGITS:
            raise InputError(f"The metric {self.name} has digits = {digits!r:.40}: make that 0 to {_MOST_DIGITS}.")
        return {"lower_is_better": lower, "digits": digits, "unit": str(getattr(self._scorer, "unit", "mean score"))}


def is_same_metric(ours: Json, theirs: Json) -> bool:
    """By what the store keeps of each. The path that led to it does not matter."""
    return ours | {"named": None} == theirs | {"named": None}


def signatures_of(described: Mapping[str, Json]) -> dict[str, str]:
    """Of the metrics that have one, by their key in a row."""
    return {f"score_{name}": one["signature"] for name, one in described.items() if "signature" in one}


def _plain_attributes(scorer: object) -> Json:
    """They stand for an object's options."""
    return {name: one for name, one in getattr(scorer, "__dict__", {}).items() if isinstance(one, int | float | str)}


def load_metrics(given: Metrics) -> list[OwnMetric]:
    several = [given] if isinstance(given, str) or not isinstance(given, Sequence) else given
    metrics = [OwnMetric(one) for one in several]
    names = [metric.name for metric in metrics]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"Two metrics are named {twice[0]}: add ,name=OTHER to one.")
    return metrics
