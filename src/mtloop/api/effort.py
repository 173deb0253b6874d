"""Fits a model of effort to a study, or to logged post-edits."""

import os
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mtloop.api.keywords import checked_keywords
from mtloop.harness.core.errors import InputError
from mtloop.harness.core.words import word_rule
from mtloop.harness.data.testset import Text, name_of, read_texts
from mtloop.harness.data.times import read_times
from mtloop.harness.experiments.settings import Reading
from mtloop.harness.measures.effort.counts import Version1Counts
from mtloop.harness.measures.effort.fitting import FOLDS, fit_rates, held_out_rows
from mtloop.harness.measures.effort.forecast import post_editing
from mtloop.harness.measures.effort.model import COUNTED, EffortModel, Rates
from mtloop.harness.measures.statistics import Floats
from mtloop.harness.reports.comparison import Comparison, TerName
from mtloop.harness.store.database import DEFAULT_DATABASE, Location
from mtloop.harness.store.runs import Store
from mtloop.studies.analysis.work import works_of
from mtloop.studies.study import is_study

_VERSION_1 = [name for name, field in Rates.model_fields.items() if field.is_required()]


class _Timed(NamedTuple):
    counts: Floats
    seconds: Floats
    sources: list[str]
    origin: dict[str, Any]


@checked_keywords()
def fit_effort(
    output: str | os.PathLike[str],
    *,
    run: int | str | None = None,
    source: Text | None = None,
    draft: Text | None = None,
    reference: Text | None = None,
    times: str | os.PathLike[str] | None = None,
    db: Location = DEFAULT_DATABASE,
    tokenized: bool = False,
    encoding: str = "utf-8",
    limit: int | None = None,
    seed: int = 0,
    pair: str = "en-de",
    ter: TerName = "sacrebleu",
    ignore_case: bool = False,
) -> dict[str, Any]:
    """Fit seconds to edits, and return the model with its errors on held-out sentences.

    The other arguments are those of `simulate`. `pair`, `ter` and `ignore_case` are accepted, and change nothing.

    Args:
        output: The file to write. Give it to an experiment or a report as `effort`.
        run: A study, in place of the four files.
        reference: The post-edits of `draft`.
        times: Seconds for each segment: one number a line, or a table with a column `seconds`.
    """
    reading = Reading.of(
        pair=pair, tokenized=tokenized, encoding=encoding, limit=limit, seed=seed, ter=ter, ignore_case=ignore_case
    )
    EffortModel.check_output(Path(output))
    if run is not None and all(one is None for one in (source, draft, reference, times, reading.limit)):
        timed = _of_study(run, db)
    elif run is None and source is not None and draft is not None and reference is not None and times is not None:
        timed = _of_post_edits(source, draft, reference, Path(times), reading)
    else:
        raise InputError(
            "Effort is fitted to one thing: give --run alone, or --source, --draft, --reference and --times."
        )
    timed = timed._replace(counts=timed.counts[:, : len(COUNTED)] * [name in _VERSION_1 for name in COUNTED])
    rows = held_out_rows(timed.counts, timed.seconds, timed.sources, reading.seed)
    rates = Rates(**dict(zip(COUNTED, fit_rates(timed.counts, timed.seconds).round(4).tolist(), strict=True)))
    origin = timed.origin | {"times": len(timed.seconds), "requests": int(timed.counts[:, -1].sum())}
    model = EffortModel(format="mtloop-effort", version=1, seconds_per=rates, fitted_on=origin)
    model.write(Path(output))
    used = {"output": os.fspath(output), "folds": FOLDS, "seed": reading.seed}
    return {"run": origin.get("run"), "settings": used, "rows": rows, "model": model.model_dump()}


def _of_post_edits(source: Text, draft: Text, reference: Text, times: Path, reading: Reading) -> _Timed:
    seconds = read_times(times, reading.encoding)
    found = read_texts(source, reference, draft, reading.encoding, reading.limit)
    if len(seconds) != found.total:
        raise InputError(f"{times} has {len(seconds):,} times for {found.total:,} segments: give one for each.")
    counts, segments = Version1Counts(word_rule(reading.tokenized)), list(found.segments)
    table = [
        np.sum([*counts.of(post_editing(one.source, one.draft or "", [one.reference], counts.words))], axis=0)
        for one in segments
    ]
    origin = {"name": Path(name_of(reference, "post-edits")).name, "words": counts.words.name}
    return _Timed(np.array(table, float), np.array(seconds[: len(table)]), [one.source for one in segments], origin)


def _of_study(number: int | str, db: Location) -> _Timed:
    """Waiting is the system's time, so it is taken off."""
    with Store(db) as store:
        run = store.run(number)
        if not is_study(run):
            raise InputError(f"Run {run.id} has no people's times: give a study, or post-edits with --times.")
        counts = Version1Counts(run.words)
        works = works_of(Comparison(store, [run]))
        return _Timed(
            np.concatenate([work.added_up(counts) for work in works]),
            np.concatenate([work.effort("ms") - work.effort("waiting_ms") for work in works]) / 1000,
            [one.segment.source for work in works for one in work.dialogues],
            {"name": f"the study in run {run.id}", "run": run.id, "words": counts.words.name},
        )
