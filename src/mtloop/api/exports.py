"""Writes a stored run for other tools."""

import logging
import os
import re
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Literal, get_args

from mtloop.api.keywords import checked_keywords
from mtloop.api.reports import Runs, compared, records_of
from mtloop.catalogue import experiment_of
from mtloop.harness.core.errors import InputError
from mtloop.harness.core.fields import Json
from mtloop.harness.core.languages import Pair
from mtloop.harness.core.tags import placeholders
from mtloop.harness.data.export import (
    Bilingual,
    bilingual_for,
    document,
    format_for,
    make_folder,
    new_file,
    respelled,
    write_out,
)
from mtloop.harness.measures.costs import CostChoice
from mtloop.harness.reports.comparison import Comparison, Effort
from mtloop.harness.reports.report import Report
from mtloop.harness.store.database import DEFAULT_DATABASE, Location
from mtloop.harness.store.runs import Run, Store
from mtloop.studies.analysis.exports import translations
from mtloop.studies.analysis.originals import write_copies
from mtloop.studies.document import pending_note, pending_segments
from mtloop.studies.study import Study, is_study, is_timed

Format = Literal["jsonl", "csv", "text", "tmx", "xliff", "xliff2"]
By = Literal["dialogue", "round", "person"]

log = logging.getLogger(__name__)


@checked_keywords()
def export(
    run: Runs | Report = None,
    output: str | os.PathLike[str] | None = None,
    *,
    format: Format | None = None,
    by: By = "dialogue",
    cost: CostChoice | None = None,
    effort: Effort = None,
    latency: float | None = None,
    baseline: str | None = None,
    pool: Sequence[str] | None = None,
    cap: str | None = None,
    exclude: str | None = None,
    db: Location = DEFAULT_DATABASE,
) -> None:
    """Write a run's dialogues or rounds, its texts for another scorer, or a study's translations.

    The other arguments are those of `report`. For the same rows in memory, see `frames`.

    Args:
        output: A new file or, for text and a study's own XLIFF files, a folder. By default standard output.
        format: By default as `output` ends, or else "jsonl".
        by: What a row is. "person" is for timed people.
    """
    for key, value, offered in (("format", format or "jsonl", get_args(Format)), ("by", by, get_args(By))):
        if value not in offered:
            raise InputError(f"An export cannot have {key}={value!r:.40}: choose from {', '.join(offered)}.")
    path = None if output is None else Path(output)
    form = format or bilingual_for(path) or (format_for(path) if path else "jsonl")
    of_figures = {"baseline": baseline, "pool": pool, "cap": cap, "exclude": exclude}
    changes: Json = {
        key: one for key, one in (of_figures | {"effort": effort, "latency": latency}).items() if one is not None
    }
    if (misplaced := [key for key in changes if key in of_figures]) and by != "person":
        raise InputError(f"--{misplaced[0]} changes figures and not the data: leave it out, or give --by person.")
    with compared(run, db, cost, **changes) as comparison:
        told = [*_write(comparison, form, by, path), comparison.run.provenance.caveat]
        if comparison.cost.definition.is_forecast:
            told.append(f"{comparison.cost.definition.explanation} {comparison.forecast_warning}".strip())
    for sentence in filter(None, told):
        log.info("%s", sentence)


def _write(comparison: Comparison, form: Format, by: By, output: Path | None) -> list[str]:
    """Returns what the user should be told."""
    if form == "jsonl" or form == "csv":
        warn_of_pending(comparison.store, comparison.run)
        count = write_out(records_of(comparison, by), form, output)
        return [f"Wrote {count:,} rows to {output}."] if output else []
    if form != "text":
        if by != "dialogue":
            raise InputError("TMX and XLIFF hold each person's translations: leave out --by.")
        return write_translations(comparison.store, _study_in(comparison), form, output)
    if output is None or by != "dialogue":
        raise InputError("Text is a file for each system, with its responses: give --output a folder, and no --by.")
    warn_of_pending(comparison.store, comparison.run)
    return [f"Wrote to {output}: {', '.join(write_texts(comparison, output))}."]


def write_texts(comparison: Comparison, folder: Path) -> list[str]:
    """Line-aligned files, as other scorers take them. Returns their names."""
    texts, names = experiment_of(comparison.run).texts(comparison), []
    make_folder(folder)
    with ExitStack() as written:  # all or none, so that none is in the way of another try
        for name, lines in texts:
            names.append(re.sub(r"\W+", "-", name).strip("-") + ".txt")
            file = written.enter_context(new_file(folder / names[-1]))
            file.writelines(f"{' '.join((line or '').splitlines())}\n" for line in lines)
            file.close()
    return names


def _study_in(comparison: Comparison) -> Run:
    if not is_timed(comparison.run):
        raise InputError(
            f"TMX and XLIFF hold a study's translations, and run {comparison.run.id} is no study: "
            "name one, or give --format jsonl, csv or text."
        )
    return comparison.run


def warn_of_pending(store: Store, run: Run) -> None:
    """`study status` counts such segments, so an export without them would seem to have lost work."""
    if is_study(run) and (note := pending_note(pending_segments(store, Study.open(store, run.id)).total())):
        log.warning("%s", note)


def write_translations(
    store: Store, run: Run, form: Bilingual, output: Path | None, moved: Sequence[Path] = ()
) -> list[str]:
    """To standard output, or a new file. Returns what the user should be told.

    The XLIFF of a study that keeps the tags of XLIFF texts is copies of those, which may have been `moved`.
    """
    warn_of_pending(store, run)
    if not (found := translations(store, run)):
        remedy = "see `mtloop study status`" if is_study(run) else "give --format csv for its times"
        raise InputError(f"Run {run.id} has no finished translation with its source: {remedy}.")
    study = Study.open(store, run.id) if is_study(run) else None
    if study and study.design.originals and form != "tmx":
        return write_copies(store, study, found, form, output, moved)
    if moved:
        raise InputError('--original is for the XLIFF of a study with XLIFF texts and tags = "keep": leave it out.')
    text = document(found, Pair.parse(run.settings.pair), form)
    if output is None:
        sys.stdout.write(text)
    else:
        with new_file(output) as file:
            file.write(text)
    told = [f"Wrote {len(found):,} translations to {output}."] if output else []
    if study and study.design.keeps_tags and any(placeholders(one.source) for one in found):
        told.append("Tags are written as text, such as <1>: only the XLIFF export of an XLIFF text has its own codes.")
    if changed := respelled(found, form):
        told.append(
            f"XML forbids some control characters, so they are written as their numbers, such as [U+000B], in "
            f"{len(changed):,} of the translations, first in {changed[0]}: JSONL keeps them as they are."
        )
    return told
