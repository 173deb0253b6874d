"""Edit costs. They follow from stored revisions, so any definition applies to any run."""

import hashlib
import math
import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from mtloop.harness.core.alignment import post_edit
from mtloop.harness.core.dialogue import ALIGNED, Dialogue
from mtloop.harness.core.errors import InputError
from mtloop.harness.core.revision import Revision, Span
from mtloop.harness.core.words import WordRule
from mtloop.harness.plugins.names import kinds
from mtloop.harness.plugins.user_code import blaming, find_class, is_sound_number, origin_of

_REMOVING = ("delete", "replace", "blank")
_TYPING = ("insert", "replace")
_TRIAL_SPANS = (
    Span("keep", "Der ", "Der "),
    Span("replace", "alte", "junge, kleine"),
    Span("blank", " Hund schreit "),
    Span("insert", "", "3 Stunden"),
    Span("delete", " sehr laut!"),
)


@dataclass(frozen=True)
class CostDefinition:
    """A way to count the work in a revision."""

    name: str
    count: Callable[[Revision, WordRule], float]
    unit: str  # completes "cost in …"
    explanation: str  # a note under each table
    to_accept: int = 0  # charged once for each dialogue
    per: Literal["segment", "character"] = "segment"  # a character is one of the final text
    digits: int = 1
    version: str = "1"
    is_loaded: bool = True  # or else it is known only by the values that the store has
    is_forecast: bool = False  # of a whole dialogue's time, by a model of effort
    label: str = "Cost"  # above a column
    noun: str = "edit cost"  # in a sentence

    @property
    def is_own(self) -> bool:
        """Whether it is a user's, whose values cannot be worked out again without their code."""
        return self.name not in BUILT_IN_COSTS


def paper_cost(revision: Revision, words: WordRule) -> int:
    """Xiao et al. 2022, section 4.1.3: deletions count by the word, insertions by the character."""
    removed: list[int] = []
    old, unknown = "", 0
    for span in revision.spans:
        if span.op in _REMOVING:
            removed += range(len(old), len(old) + len(span.old or ""))
            unknown += span.old is None and span.op != "blank"  # at least one word went
        old += " " if span.old is None else span.old
    hit = sum(bisect_left(removed, start) < bisect_left(removed, end) for start, end in words.spans(old))
    typed = sum(not key.isspace() for span in revision.spans if span.op in _TYPING for key in words.keys(span.new))
    return hit + unknown + typed


def imtlab_cost(revision: Revision, words: WordRule) -> int:
    """Huang et al. 2023: 1 for each deletion, replacement or blank, and 1 for each typed character."""
    return sum((span.op in _REMOVING) + len(words.keys(span.new)) * (span.op in _TYPING) for span in revision.spans)


def keys_and_mouse_actions(revision: Revision, words: WordRule) -> int:
    """Barrachina et al. 2009. Typing over a selected span takes no key to delete it."""
    touched = [span for span in revision.spans if span.op != "keep"]
    deleted = sum(span.op == "delete" or (span.op == "blank" and bool((span.old or "").strip())) for span in touched)
    return len(touched) + deleted + sum(len(words.keys(span.new)) for span in touched)


COSTS = {
    definition.name: definition
    for definition in (
        CostDefinition(
            "paper",
            paper_cost,
            unit="words deleted and characters typed",
            explanation="Cost counts 1 for each word deleted and 1 for each character typed, as in the BiTIIMT paper "
            "(Xiao et al. 2022; --cost paper).",
        ),
        CostDefinition(
            "imtlab",
            imtlab_cost,
            unit="edits made and characters typed",
            explanation="Cost counts 1 for each deletion, replacement or blank and 1 for each character typed, "
            "as in IMTLab (Huang et al. 2023; --cost imtlab).",
        ),
        CostDefinition(
            "ksmr",
            keys_and_mouse_actions,
            unit="keys and mouse actions per character",
            explanation="Cost counts keys and mouse actions, over the characters of the final text "
            "(Barrachina et al. 2009; --cost ksmr).",
            to_accept=1,
            per="character",
            digits=3,
        ),
    )
}


def _needs_dialogue(revision: Revision, words: WordRule) -> float:
    raise InputError(f"--cost seconds is of whole dialogues, not single revisions: choose from {', '.join(COSTS)}.")


SECONDS = CostDefinition(
    "seconds",
    _needs_dialogue,
    unit="forecast seconds",
    explanation="Cost is a forecast of a person's seconds, not a measurement: reading, thinking, editing, asking and "
    "waiting, with no breaks (--cost seconds).",
    is_forecast=True,
    label="Forecast s",
    noun="forecast time",
)
BUILT_IN_COSTS = COSTS | {SECONDS.name: SECONDS}
OWN_SECONDS = "own-seconds"  # a user's function named seconds, which earlier releases allowed and stored by that name
DEFAULT_COST = "paper"
CostChoice = str | Callable[[Revision], float]  # a name, FILE.py:function, or the function


@dataclass(frozen=True)
class Cost:
    """For each revision its cost. Beside round 0, what it would have cost to finish that response by hand."""

    definition: CostDefinition
    words: WordRule
    width = 2

    @property
    def signature(self) -> str:
        name = SECONDS.name if self.definition.name == OWN_SECONDS else self.definition.name
        return f"cost|definition:{name}|words:{self.words.name}|version:{self.definition.version}"

    def of(self, dialogue: Dialogue) -> Iterator[Sequence[float]]:
        first, final = dialogue.rounds[0], dialogue.closing.text
        by_hand = dialogue.closing if ALIGNED in first.details else post_edit(first.text or "", final, self.words)
        to_accept = self.definition.to_accept
        scale = max(len(self.words.keys(final)), 1) if self.definition.per == "character" else 1
        for number, revision in enumerate(dialogue.revisions):
            cost = self._cost(revision) + to_accept * (number == len(dialogue.rounds))
            yield cost / scale, (self._cost(by_hand) + to_accept) / scale if number == 0 else 0

    def _cost(self, revision: Revision | None) -> float:
        return self.definition.count(revision, self.words) if revision else 0


def load_cost(choice: CostChoice) -> CostDefinition | None:
    """Runs the user's code, so `choice` must be the user's own word and never a database's.

    None if it is a name that no code here has: the store may still hold its values.
    """
    if callable(choice):
        return _own_cost(getattr(choice, "__name__", type(choice).__name__), choice, origin_of(choice))
    if not isinstance(choice, str):
        raise InputError(f"{choice!r:.40} is not a cost: give a name, or a function that takes a Revision.")
    if choice in BUILT_IN_COSTS:
        return BUILT_IN_COSTS[choice]
    if ":" in choice:
        return _own_cost(choice.rpartition(":")[2], *find_class(choice))
    if load := kinds("mtloop.costs").get(choice):
        with blaming(f"The cost {choice}"):
            function = load()
        return _own_cost(choice, function, origin_of(function))
    return None


def required_cost(choice: CostChoice) -> CostDefinition:
    """For work that has no stored values to fall back on."""
    if definition := load_cost(choice):
        return definition
    raise no_such_cost(str(choice))


def no_such_cost(name: str, stored: Sequence[str] = ()) -> InputError:
    offered = ", ".join([*BUILT_IN_COSTS, *stored])
    return InputError(f"There is no cost {name!r}: choose from {offered}, or give FILE.py:function.")


def stored_cost(name: str, version: str = "unknown") -> CostDefinition:
    """A built-in cost, or a user's that is known only by the values that the store has."""

    def unavailable(revision: Revision, words: WordRule) -> float:
        raise InputError(f"The cost {name} is not stored for all these dialogues: give --cost FILE.py:{name} again.")

    return BUILT_IN_COSTS.get(name) or replace(_described(name, unavailable, version), is_loaded=False)


def cost_of_signature(signature: str) -> CostDefinition | None:
    """None for the signature of another measure."""
    if signature.startswith("forecast|"):
        return SECONDS
    found = re.fullmatch(r"cost\|definition:([^|]+)\|words:[^|]+\|version:([^|]+)", signature)
    return stored_cost(_own_name(found[1]), found[2]) if found else None


def _own_name(name: str) -> str:
    return OWN_SECONDS if name == SECONDS.name else name


def _own_cost(name: str, function: Callable[[Revision], float], origin: dict[str, str]) -> CostDefinition:
    if name in COSTS or not re.fullmatch(r"[\w.<>-]{1,50}", name):
        raise InputError(f"A cost of your own cannot be named {name!r}: rename the function.")

    def count(revision: Revision, words: WordRule) -> float:
        with blaming(f"The cost {name}", "on a revision"):
            cost = function(revision)
        if not is_sound_number(cost):
            raise InputError(f"The cost {name} returns {cost!r:.40}: let it return a number of at most 1e15.")
        return float(cost)

    return _described(_own_name(name), count, _version(function, origin))


def _version(function: Callable[[Revision], float], origin: dict[str, str]) -> str:
    """Its file does not tell closures apart, nor show a change in what it imports. Its answers to some trials do."""
    answers = []
    for spans in (*([span] for span in _TRIAL_SPANS), _TRIAL_SPANS):
        try:
            answers.append(float(function(Revision(spans))))
        except Exception:  # a fault is reported if a real revision meets it
            answers.append(math.nan)
    line = getattr(getattr(function, "__code__", None), "co_firstlineno", 0)
    return hashlib.sha256(repr([origin.get("sha256"), line, answers]).encode()).hexdigest()[:12]


def _described(name: str, count: Callable[[Revision, WordRule], float], version: str) -> CostDefinition:
    explanation = f"Cost is what the function {name} gives for each revision, added up."
    return CostDefinition(name, count, f"the units of {name}", explanation, digits=2, version=version)
