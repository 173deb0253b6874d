"""The figures of one arm where a sentence has several dialogues: imported logs, and people's templates replayed."""

from typing import Any

import numpy as np

from mtloop.harness.measures.effort import Counts
from mtloop.harness.measures.measure import Logged
from mtloop.harness.measures.statistics import Floats, summed
from mtloop.harness.reports.clusters import added_up, averaged, editors_of, quantile_of, scores_of
from mtloop.harness.reports.comparison import Comparison, Entry
from mtloop.harness.reports.rounds import Rounds
from mtloop.harness.reports.rows import Tally, curve

_GIVEN = {"template": "people's templates", "prefix": "prefix of people's templates"}


def people_tally(comparison: Comparison, entry: Entry, rounds: Rounds) -> Tally:
    """A response that was not logged counts in no figure of responses. Its dialogue still counts in cost."""
    sentence_at = _sentences(comparison, entry)
    sentences, facts = sentence_at[rounds.segments.astype(int)], rounds.facts
    costs = rounds.measure(comparison.cost)[:, 0]
    scored = rounds.known[rounds.last]
    figures = {
        name: added_up(sentences[scored], rounds.measure(score)[rounds.last[scored]], summed(score.total))
        for name, score in comparison.scores.items()
    }
    figures["cost"] = averaged(sentences, rounds.totals(costs))
    figures["rounds"] = averaged(sentences, rounds.totals(facts["revised"]))
    if effort := comparison.reporting.effort:
        seconds = rounds.totals(rounds.measure(Counts(comparison.cost.words)) @ effort.rates)
        figures["predicted_seconds"] = averaged(sentences, seconds)
    for name, at in (("ms_median", 0.5), ("ms_p95", 0.95)):
        figures[name] = quantile_of(sentences, facts["ms"][rounds.last], at)
    checked = facts["matched"][~np.isnan(facts["matched"])]
    others: dict[str, Any] = {
        "segments": len(np.unique(rounds.segments)),
        "failed": int((rounds.totals(facts["failed"]) > 0).sum()),
        "kept": float(checked.mean()) if len(checked) else None,
        "given": _GIVEN.get(entry.arm.uses, entry.arm.uses),
    }
    for name, values in comparison.attached().items():
        segments, scores = scores_of(comparison.store, entry.arm.id, values)
        figures[f"score_{name}"] = averaged(sentence_at[segments.astype(int)], scores)
        others[f"scored_{name}"] = len(scores)
    counted = Tally(entry.arm, rounds.segments, figures, others)
    if comparison.experiment == "import":
        _add_logged(counted, comparison, rounds)
    else:
        others["sentences"] = len(np.unique(sentences))
        figures["exact"] = averaged(sentences, 1.0 * (rounds.measure(comparison.scores["ter"])[rounds.last, 0] == 0))
    return counted


def _add_logged(counted: Tally, comparison: Comparison, rounds: Rounds) -> None:
    costs, by_hand = rounds.measure(comparison.cost).T
    bleu, known, segments = comparison.scores["bleu"], rounds.known, rounds.segments
    points = curve(rounds, costs, rounds.spread(rounds.facts["ms"]), bleu, rounds.measure(bleu) * known[:, None])
    counted.figures.update(
        post_editing_cost=averaged(segments, np.where(known, by_hand, np.nan)[rounds.first]),
        turns=averaged(segments, rounds.totals(rounds.facts["revised"]) + 1),
        success=averaged(segments, rounds.measure(Logged())[rounds.closing, 1]),
    )
    counted.others.update(
        dialogues=len(rounds),
        editors=editors_of(comparison.store, counted.arm.id),
        unlogged=int((rounds.totals((~known).astype(float)) > 0).sum()),
        curve=[one if known[rounds.standing_at(one["round"])].any() else one | {"bleu": None} for one in points],
    )


def _sentences(comparison: Comparison, entry: Entry) -> Floats:
    """For each position its sentence. A replay has a position for each template."""
    segments = comparison.store.segments(entry.run)
    if comparison.experiment == "import":
        return np.arange(len(segments), dtype=float)
    firsts: dict[str, int] = {}
    return np.array([firsts.setdefault(one.source, one.position) for one in segments], float)
