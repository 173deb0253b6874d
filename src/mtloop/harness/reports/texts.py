"""Scores translations that were made elsewhere."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mtloop.harness.core import tokenization
from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.harness.data import testset
from mtloop.harness.data.testset import Columns, Data, Text, name_of, refuse_long, side_by_side
from mtloop.harness.experiments.settings import Reading
from mtloop.harness.measures.scores import Scoring, count_references, ter_counts, unspaced_script
from mtloop.harness.measures.statistics import Figure, summed
from mtloop.harness.reports.report import Report, values_and_intervals


def score_texts(
    hypothesis: Text, reference: Text | None, data: Data | None, columns: Columns | None, reading: Reading
) -> Report:
    names = {"hypothesis": name_of(hypothesis, "hypothesis")} | testset.names_of(data, columns, reference=reference)
    if data is None:
        assert reference is not None
        rows = list(side_by_side({"hypothesis": hypothesis, "reference": reference}, reading.encoding))
        return _scored(rows[: reading.limit], names, reading)
    found = testset.read_data(data, columns or (), None, Pair.parse(reading.pair), reading.encoding, reading.limit)
    lines = testset.lines_for(found, hypothesis, "hypothesis", reading.encoding)
    reading = reading.model_copy(update={"tokenized": reading.tokenized or found.tokenized})
    return _scored([(lines[one.position], *one.references) for one in found.segments], names, reading)


def _scored(rows: Sequence[tuple[str, ...]], names: dict[str, Any], reading: Reading) -> Report:
    """Each row is a hypothesis and its references."""
    if not rows:
        raise InputError(
            f"There are no lines in {names['hypothesis']} and {names['reference']}: give one sentence a line."
        )
    refuse_long((row[0] for row in rows), names["hypothesis"])
    references = [row[1] for row in rows]
    if not reading.tokenized:
        tokenization.warn_if_tokenized(references, names["reference"])
    script = unspaced_script(Pair.parse(reading.pair).target, references)
    count = count_references(len(row) - 1 for row in rows)
    scores = Scoring(reading.tokenized, script, reading.ter, reading.ignore_case, count).scores()
    segments = np.arange(len(rows), dtype=float)
    figures = {
        name: Figure(segments, np.array([score.statistics(*row) for row in rows], float), summed(score.total))
        for name, score in scores.items()
    }
    row = {"system": names["hypothesis"], "segments": len(rows), "failed": 0}
    return Report(
        run=None,
        settings=names | reading.model_dump(),
        rows=[row | ter_counts(*figures["ter"].table.sum(axis=0)) | values_and_intervals(figures, reading.seed)],
        signatures={name: score.signature for name, score in scores.items()},
    )
