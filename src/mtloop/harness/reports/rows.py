"""The figures of one arm. docs/reference/json.md defines each key."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mtloop.harness.core.words import WordRule
from mtloop.harness.experiments.settings import Settings
from mtloop.harness.measures.costs import Cost
from mtloop.harness.measures.effort import Counts
from mtloop.harness.measures.post_editing import OPERATIONS, PostEditing
from mtloop.harness.measures.scores import Score
from mtloop.harness.measures.statistics import Figure, Floats, mean, quantile, ratio, summed
from mtloop.harness.measures.strokes import Strokes
from mtloop.harness.reports.rounds import Rounds
from mtloop.harness.store.runs import Arm


@dataclass(frozen=True)
class Tally:
    """An arm's figures, which can be resampled, and its other keys."""

    arm: Arm
    segments: Floats
    figures: dict[str, Figure]
    others: dict[str, Any]

    def attach(self, name: str, by_segment: dict[int, float]) -> None:
        segments, values = (np.array(list(side), float) for side in (by_segment, by_segment.values()))
        self.figures[f"score_{name}"] = Figure(segments, values[:, None], mean)
        self.others[f"scored_{name}"] = len(by_segment)


def tally(arm: Arm, rounds: Rounds, settings: Settings, scores: dict[str, Score], cost: Cost) -> Tally:
    facts, segments = rounds.facts, rounds.segments
    statistics = {name: rounds.measure(score) for name, score in scores.items()}
    costs, by_hand = rounds.measure(cost).T
    times = rounds.spread(facts["ms"])
    simulated = settings.experiment == "simulate"
    waits = times[:, 1:] if simulated else times
    figures = {name: Figure(segments, statistics[name][rounds.last], summed(scores[name].total)) for name in scores} | {
        "cost": Figure(segments, rounds.totals(costs)[:, None], mean),
        "rounds": Figure(segments, rounds.totals(facts["revised"])[:, None], mean),
        "ms_median": Figure(segments, waits, quantile(0.5)),
        "ms_p95": Figure(segments, waits, quantile(0.95)),
    }
    checked = facts["matched"][~np.isnan(facts["matched"])]
    failed = int((rounds.totals(facts["failed"]) > 0).sum())
    others: dict[str, Any] = {
        "segments": len(rounds),
        "failed": failed,
        "kept": float(checked.mean()) if len(checked) else 1.0 if failed < len(rounds) else None,
        "given": _given(arm, settings),
    }
    if simulated:
        figures["post_editing_cost"] = Figure(segments, by_hand[rounds.first, None], mean)
        figures["ms_first"] = Figure(segments, times[:, :1], quantile(0.5))
        others["curve"] = curve(rounds, costs, times, scores["bleu"], statistics["bleu"])
    figures |= _further(rounds, settings, cost.words)
    if settings.experiment == "replay":
        others |= _post_editing(rounds.measure(PostEditing(scores["ter"]))[rounds.last]) | _templates(arm, rounds)
    return Tally(arm, segments, figures, others)


def _further(rounds: Rounds, settings: Settings, words: WordRule) -> dict[str, Figure]:
    """Those that the editor or a model of effort asks for."""
    figures = {}
    for name, columns in {"wsr": slice(0, 2), "ksmr": slice(2, 4)}.items():
        if name in settings.editor_provenance.get("figures", ()):
            totals = [rounds.totals(column) for column in rounds.measure(Strokes(words)).T[columns]]
            figures[name] = Figure(rounds.segments, np.column_stack(totals), ratio)
    if settings.effort:
        seconds = rounds.totals(rounds.measure(Counts(words)) @ settings.effort.rates)
        figures["predicted_seconds"] = Figure(rounds.segments, seconds[:, None], mean)
    return figures


def _given(arm: Arm, settings: Settings) -> str:
    if arm.uses in ("source", "draft") or arm.constraints == 0:
        return "draft" if arm.uses == "draft" else "source"
    words = {"constraints": "random", "simulate": "corrected", "replay": settings.keep}[settings.experiment]
    whole = arm.uses == "template" and not settings.editor_provenance.get("prefix_only")
    return f"{words} words" if whole else f"prefix of {words} words"


def curve(rounds: Rounds, costs: Floats, times: Floats, bleu: Score, statistics: Floats) -> list[dict[str, Any]]:
    """A dialogue that has ended stays at its last response. Closing revisions are in no round."""
    spent, waited = (np.nancumsum(table, axis=1) for table in (rounds.spread(costs), times))
    return [
        {
            "round": number,
            "cost": float(spent[:, number].mean()),
            "bleu": bleu.total(statistics[rounds.standing_at(number)].sum(axis=0).tolist()),
            "ms": None if np.isnan(times).all() else float(waited[:, number].mean()),
        }
        for number in range(rounds.longest)
    ]


def _post_editing(table: Floats) -> dict[str, Any]:
    modified, improved, worsened, *edits = map(int, table.sum(axis=0))
    return {
        "modified": modified,
        "improved": improved,
        "worsened": worsened,
        "precision": improved / modified if modified else None,
        "edits_made": dict(zip(OPERATIONS, edits[: len(OPERATIONS)], strict=True)),
        "edits_left": dict(zip(OPERATIONS, edits[len(OPERATIONS) :], strict=True)),
    }


def _templates(arm: Arm, rounds: Rounds) -> dict[str, int | None]:
    kept, blanks = (rounds.facts[name][rounds.first] for name in ("kept_parts", "blanks"))
    sent = arm.uses in ("prefix", "template")
    return {
        "templates_empty": int((kept == 0).sum()) if sent else None,
        "templates_without_blank": int(((kept > 0) & (blanks == 0)).sum()) if sent else None,
    }
