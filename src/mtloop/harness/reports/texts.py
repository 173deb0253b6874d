"""Scores translations that were made elsewhere."""

import numpy as np

from mtloop.harness import moses
from mtloop.harness.corpus import Text, name_of, refuse_long, side_by_side
from mtloop.harness.errors import InputError
from mtloop.harness.experiments.settings import Reading
from mtloop.harness.measures.scores import Scoring, unspaced_script
from mtloop.harness.pair import Pair
from mtloop.harness.reports.report import Report, values_and_intervals
from mtloop.harness.statistics import Figure, summed


def score_texts(hypothesis: Text, reference: Text, reading: Reading) -> Report:
    names = {"hypothesis": name_of(hypothesis, "hypothesis"), "reference": name_of(reference, "reference")}
    pairs = list(side_by_side({"hypothesis": hypothesis, "reference": reference}, reading.encoding))[: reading.limit]
    if not pairs:
        raise InputError(f"There are no lines in {' and '.join(names.values())}: give one sentence a line.")
    refuse_long((ours for ours, _ in pairs), names["hypothesis"])
    references = [theirs for _, theirs in pairs]
    if not reading.tokenized:
        moses.warn_if_tokenized(references, names["reference"])
    script = unspaced_script(Pair.parse(reading.pair).target, references)
    scores = Scoring(reading.tokenized, script, reading.ter, reading.ignore_case).scores()
    segments = np.arange(len(pairs), dtype=float)
    figures = {
        name: Figure(segments, np.array([score.statistics(*pair) for pair in pairs], float), summed(score.total))
        for name, score in scores.items()
    }
    edits, words = map(int, figures["ter"].table.sum(axis=0))
    row = {"system": names["hypothesis"], "segments": len(pairs), "failed": 0, "ter_edits": edits, "ter_words": words}
    return Report(
        run=None,
        settings=names | reading.model_dump(),
        rows=[row | values_and_intervals(figures, reading.seed)],
        signatures={name: score.signature for name, score in scores.items()},
    )
