"""Fits a model of effort to studies, to imported times, or to logged post-edits."""

import logging
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from mtloop.api.keywords import checked_keywords
from mtloop.harness.core.errors import InputError
from mtloop.harness.core.words import WordRule, word_rule
from mtloop.harness.data.testset import Text, name_of, read_texts
from mtloop.harness.data.times import read_times
from mtloop.harness.experiments.settings import Reading
from mtloop.harness.measures.effort.fitting import FOLDS, Sample, Timed, check_size, fit_model, held_out_rows
from mtloop.harness.measures.effort.forecast import post_editing
from mtloop.harness.measures.effort.model import EffortModel, shipped_model
from mtloop.harness.measures.effort.sketch import sketch_of
from mtloop.harness.reports.comparison import TerName
from mtloop.harness.store.database import DEFAULT_DATABASE, Location
from mtloop.harness.store.runs import Run, Store
from mtloop.harness.store.studies import efforts_of

log = logging.getLogger(__name__)


class _Times(NamedTuple):
    timed: list[Timed]
    words: WordRule
    pairs: list[str]
    origin: dict[str, Any]


@checked_keywords()
def fit_effort(
    output: str | os.PathLike[str],
    *,
    run: int | str | Sequence[int | str] | None = None,
    fresh: bool = False,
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
    """Fit the rates of the cost "seconds", and return the model with its errors on held-out sentences.

    The other arguments are those of `simulate`. `ter` and `ignore_case` are accepted, and change nothing.

    Args:
        output: The file to write. Give it to an experiment or a report as `effort`.
        run: A study or imported times, or several, in place of the four files.
        fresh: Fit these times alone. By default they adjust the shipped rates.
        reference: The post-edits of `draft`.
        times: Seconds for each segment: one number a line, or a table with a column `seconds`.
    """
    reading = Reading.of(
        pair=pair, tokenized=tokenized, encoding=encoding, limit=limit, seed=seed, ter=ter, ignore_case=ignore_case
    )
    EffortModel.check_output(Path(output))
    if run is not None and all(one is None for one in (source, draft, reference, times, reading.limit)):
        found = _of_runs([run] if isinstance(run, int | str) else run, db)
    elif run is None and source is not None and draft is not None and reference is not None and times is not None:
        found = _of_post_edits(source, draft, reference, Path(times), reading)
    else:
        raise InputError(
            "Effort is fitted to one thing: give --run alone, or --source, --draft, --reference and --times."
        )
    timed = [one for one in found.timed if one.seconds > 0 and one.dialogue.segment.source.strip()]
    if left_out := len(found.timed) - len(timed):
        log.warning("%s segments have a time of 0 or no source, and are left out.", f"{left_out:,}")
    check_size(timed)
    sample = Sample.of(timed, found.words)
    model = fit_model(sample, _fitted_on(found, timed, fresh), fresh)
    rows = held_out_rows(sample, fresh, reading.seed)
    model.write(Path(output))
    _warn_if_beaten(rows, fresh)
    used = {"output": os.fspath(output), "folds": FOLDS, "seed": reading.seed, "fresh": fresh}
    return {"run": found.origin.get("run"), "settings": used, "rows": rows, "model": model.model_dump()}


def _warn_if_beaten(rows: Sequence[dict[str, Any]], fresh: bool) -> None:
    """A fresh fit keeps the literature's rates for reading and typing, so it cannot follow people far from those."""
    if any(bounds[1] < 0 for row in rows if (bounds := row["intervals"].get("excess"))):
        remedy = "leave out --fresh, so that all rates can move" if fresh else "check that times and texts line up"
        log.warning("The source's length alone forecasts these times clearly better than this model: %s.", remedy)


def _fitted_on(found: _Times, timed: Sequence[Timed], fresh: bool) -> dict[str, str | int]:
    inherited = [] if fresh else str(shipped_model().fitted_on["pairs"]).split()
    studies = {one.study for one in timed}
    sources = ([one.dialogue.segment.source for one in timed if one.study == study] for study in studies)
    return found.origin | {
        "words": found.words.name,
        "pairs": " ".join(sorted({*found.pairs, *inherited})),
        "times": len(timed),
        "requests": sum(past.revision is not None for one in timed for past in one.dialogue.rounds),
        "sketch": sketch_of(sources, None if fresh else shipped_model()),
        **({} if fresh else {"adjusts": "the shipped rates"}),
    }


def _of_post_edits(source: Text, draft: Text, reference: Text, times: Path, reading: Reading) -> _Times:
    seconds, words = read_times(times, reading.encoding), word_rule(reading.tokenized)
    found = read_texts(source, reference, draft, reading.encoding, reading.limit)
    if len(seconds) != found.total:
        raise InputError(f"{times} has {len(seconds):,} times for {found.total:,} segments: give one for each.")
    dialogues = (post_editing(one.source, one.draft or "", [one.reference], words) for one in found.segments)
    timed = [Timed(*both) for both in zip(dialogues, seconds, strict=False)]
    return _Times(timed, words, [reading.pair], {"name": Path(name_of(reference, "post-edits")).name})


def _of_runs(numbers: Sequence[int | str], db: Location) -> _Times:
    if not numbers:
        raise InputError("No run is named: give --run a study or imported times.")
    with Store(db) as store:
        runs = list({run.id: run for run in map(store.run, numbers)}.values())
        timed = [one for run in runs for one in _times_of(store, run)]
    named = ", ".join(str(run.id) for run in runs)
    origin = {"name": f"the studies in runs {named}" if runs[1:] else f"the study in run {named}", "run": runs[0].id}
    return _Times(timed, runs[0].words, [run.settings.pair for run in runs], origin)


def _times_of(store: Store, run: Run) -> Iterator[Timed]:
    """Waiting is the system's time, so it is taken off."""
    efforts = {arm.id: efforts_of(store, arm.id) for arm in store.arms(run.id)}
    numbers = [effort.numbers for of_arm in efforts.values() for effort in of_arm.values()]
    if not numbers:
        raise InputError(f"Run {run.id} has no people's times: give a study, imported times, or files with --times.")
    if (textless := sum(not one.get("has_texts", 1) for one in numbers)) == len(numbers):
        raise InputError(f"Run {run.id} has times but no texts to count edits in: import drafts and final texts too.")
    if textless:
        log.warning("%s times of run %d lack a draft or a final text, and are left out.", f"{textless:,}", run.id)
    for arm, of_arm in efforts.items():
        dialogues = store.dialogues(arm)
        for identity, effort in of_arm.items():
            if effort.numbers.get("has_texts", 1):
                ms = effort.numbers["ms"] - effort.numbers.get("waiting_ms", 0)
                yield Timed(dialogues[identity], ms / 1000, run.id)
