"""People's ratings: the item under which identical texts are rated once, and how far the raters agree."""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

import numpy as np

from mtloop.harness.core.dialogue import Dialogue
from mtloop.harness.core.fields import Json
from mtloop.harness.measures.statistics import Figure, Floats, clustered
from mtloop.harness.reports.comparison import Comparison
from mtloop.harness.reports.tables import Column, Table, interval, number, text
from mtloop.harness.store.scores import scores_by_rater

AGREEMENT_NOTE = "Alpha is Krippendorff's, for interval scales: 1 is full agreement, and 0 is no better than chance."


def shared_item(source: str, translation: str) -> str:
    """The same for all who accepted one text for one source, whoever withdraws or finishes after the export.

    Files with these items are out with raters, so the rule must never change.
    """
    digest = hashlib.sha256(json.dumps([source, translation]).encode()).hexdigest()
    return "text-" + digest[:16]


def without_repeats(rows: Iterable[Json]) -> list[Json]:
    """Of an export for raters. Items are hashes, so their order says nothing of who made a text."""
    by_item = {shared_item(row["source"], row["translation"]): row for row in rows}
    return [by_item[item] | {"item": item} for item in sorted(by_item)]


def agreements(comparison: Comparison, scored_text: Callable[[Dialogue], str | None]) -> Iterator[Json]:
    """One for each score that two raters gave to one text."""
    dialogues: dict[int, Dialogue] = {}
    for name, by_dialogue in scores_by_rater(comparison.store, [run.id for run in comparison.runs]).items():
        dialogues = dialogues or {
            identity: one
            for entry in comparison.entries
            for identity, one in comparison.store.dialogues(entry.arm.id).items()
        }
        # A text that was rated once for several people is one judgement, and not several that happen to agree.
        units: dict[object, tuple[int, Mapping[str, float]]] = {}
        for identity in sorted(by_dialogue.keys() & dialogues.keys()):
            one, ratings = dialogues[identity], by_dialogue[identity]
            key = one.segment.source, scored_text(one) or identity, frozenset(ratings.items())
            units.setdefault(key, (one.segment.position, ratings))
        if units:
            alpha = alpha_of([(segment, list(ratings.values())) for segment, ratings in units.values()])
            yield {
                "score": name,
                "raters": len({rater for _, ratings in units.values() for rater in ratings}),
                "texts": len(units),
                "alpha": alpha.value if alpha else None,
                "interval": alpha.interval(comparison.settings.seed) if alpha else None,
            }


def alpha_of(units: Sequence[tuple[int, Sequence[float]]]) -> Figure | None:
    """Krippendorff's alpha for interval data, of units that each have a segment and two or more scores.

    None if all scores are equal, as there is then nothing to agree on.
    """
    everything = np.concatenate([scores for _, scores in units])
    if not np.ptp(everything):
        return None
    centre, scale = everything.mean(), everything.std()
    standard = ((np.array(scores) - centre) / scale for _, scores in units)
    table = np.array([(len(one), one.sum(), one @ one, len(one) * one.var(ddof=1)) for one in standard])
    return clustered(np.array([segment for segment, _ in units], float), table, _alpha)


def _alpha(table: Floats, weights: Floats) -> Floats:
    """One less the variance within units over that of all scores. A resample of equal scores agrees fully."""
    count, total, squares, within = (weights @ table).T
    overall = (squares - total**2 / count) / (count - 1)
    return np.asarray(1 - within / count / np.maximum(overall, 1e-12))


def agreement_table(found: Sequence[Json]) -> Table[Json]:
    columns: list[Column[Json]] = [
        text("Score", lambda line: line["score"]),
        number("Raters", lambda line: line["raters"]),
        number("Texts rated twice or more", lambda line: line["texts"]),
        number("Alpha", lambda line: line["alpha"], 2),
        interval(lambda line: line["interval"], 2),
        text("", lambda line: "All scores are equal." if line["alpha"] is None else None),
    ]
    return Table("Raters' agreement", columns, [found])
