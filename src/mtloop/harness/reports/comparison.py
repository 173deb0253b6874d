"""The arms that a report sets side by side, and the measures that it takes of them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.words import WORD_RULES
from mtloop.harness.experiments.settings import REPORTING, Reporting
from mtloop.harness.measures.consistency import Consistency
from mtloop.harness.measures.costs import DEFINITIONS, Cost
from mtloop.harness.measures.measure import Facts, Logged, Measure
from mtloop.harness.measures.post_editing import PostEditing
from mtloop.harness.measures.scores import Scoring, Traits
from mtloop.harness.store.runs import Arm, Run, Store
from mtloop.harness.store.scores import attached_scores

_MUST_AGREE = ("experiment", "pair", "tokenized", "editor", "rounds", "keep")


@dataclass(frozen=True)
class Entry:
    run: int
    arm: Arm
    label: str  # the system's name, and what else it takes to tell it from the others
    origin: str | None = None  # whose system it is, in an imported run

    @property
    def identity(self) -> dict[str, Any]:
        constraints = {} if self.arm.constraints is None else {"constraints": self.arm.constraints}
        return {"system": self.arm.system, **constraints, "label": self.label, "run": self.run} | (
            {"origin": self.origin} if self.origin else {}
        )


class Comparison:
    """`changes` are to the settings that only say how dialogues are reported. The first run's are the defaults."""

    def __init__(self, store: Store, runs: Sequence[Run], **changes: Any) -> None:
        first = runs[0]
        for other in runs[1:]:
            if reason := why_incomparable(first, other):
                raise InputError(f"Runs {first.id} and {other.id} cannot be compared, as {reason}: report each alone.")
        self.store, self.runs, self.entries = store, runs, _entries(store, runs)
        self.reporting = Reporting.of(**{key: first.settings[key] for key in REPORTING & {*first.settings}} | changes)
        self.settings: dict[str, Any] = (
            first.settings
            | self.reporting.model_dump()
            | {"systems": [name for run in runs for name in run.settings["systems"]]}
        )
        labels = [entry.label for entry in self.entries]
        if self.reporting.baseline not in labels:
            check_baseline(self.reporting.baseline, [entry.arm.system for entry in self.entries])
        scoring = first.settings.get("tokenized", False), first.provenance["script"]
        references = first.provenance.get("references", 1)
        self.scores = Scoring(*scoring, self.reporting.ter, self.reporting.ignore_case, references).scores()
        self.cost = Cost(self.reporting.cost, WORD_RULES[first.provenance["words"]])

    @property
    def experiment(self) -> str:
        return self.runs[0].experiment

    @property
    def traits(self) -> Traits:
        return Traits(self.scores["ter"])

    def group(self, name: str) -> list[Entry]:
        return [entry for entry in self.entries if entry.arm.group == name]

    def baseline(self, group: str = "") -> Entry:
        members = self.group(group)
        return next((one for one in members if self.reporting.baseline in (one.label, one.arm.system)), members[0])

    def measures(self, entry: Entry) -> list[Measure]:
        """All that a report or a page will ask of it."""
        costs = [Cost(name, self.cost.words) for name in DEFINITIONS]
        wanted: list[Measure] = [Facts(), *self.scores.values(), *costs]
        wanted += [PostEditing(self.scores["ter"])] if self.experiment == "replay" else []
        wanted += [Consistency(self.cost.words)] if self.experiment in ("simulate", "import") else []
        wanted += [Logged()] if self.experiment in ("import", "templates") else []
        return [*wanted, self.traits] if entry is self.entries[0] else wanted

    def attached(self) -> dict[str, dict[int, float]]:
        return attached_scores(self.store, [run.id for run in self.runs])


def why_incomparable(ours: Run, theirs: Run) -> str | None:
    if "study" in (ours.experiment, theirs.experiment):
        return "a study is compared only within itself"
    if (ours.experiment == "import") != (theirs.experiment == "import"):
        return "imported systems are never pooled with others (--against sets them side by side)"
    # The seed draws the constraints. Elsewhere it moves only intervals and tests.
    for key in (*_MUST_AGREE, *(["seed"] if ours.experiment == "constraints" else [])):
        if ours.settings.get(key) != theirs.settings.get(key):
            return f"their setting {key} differs ({ours.settings[key]} and {theirs.settings[key]})"
    if ours.settings.get("editor_provenance", {}) != theirs.settings.get("editor_provenance", {}):
        return "their editor's code or model differs"
    for key, reason in (("data_sha256", "their data differs"), ("words", "they split words differently")):
        if ours.provenance[key] != theirs.provenance[key]:
            return reason
    return None


def check_baseline(baseline: str | None, systems: Sequence[str]) -> None:
    if baseline is not None and baseline not in systems:
        raise InputError(
            f"The baseline {baseline} is not in this run: choose from {', '.join(dict.fromkeys(systems))}."
        )


def _entries(store: Store, runs: Sequence[Run]) -> list[Entry]:
    entries = []
    seen: Counter[tuple[str, int | None]] = Counter()
    for run in runs:
        for arm in store.arms(run.id):
            label = f"{arm.system} (run {run.id})" if len(runs) > 1 else arm.system
            label += f" ({origin})" if (origin := run.settings.get("origin")) else ""
            seen[label, arm.constraints] += 1
            copy = seen[label, arm.constraints]
            entries.append(Entry(run.id, arm, f"{label} #{copy}" if copy > 1 else label, origin))
    return entries
