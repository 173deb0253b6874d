"""Brings in what was made elsewhere: logs of people, and scores."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from mtloop.api.keywords import checked_keywords
from mtloop.api.reports import compared, report
from mtloop.harness.core.errors import InputError
from mtloop.harness.core.fields import Json
from mtloop.harness.core.languages import Pair
from mtloop.harness.data.frames import as_file
from mtloop.harness.data.testset import Columns, References, Text, column_roles
from mtloop.harness.data.timed.files import ROLES, TimedOptions
from mtloop.harness.experiments.imported_logs import ImportedLogs
from mtloop.harness.measures.costs import CostChoice
from mtloop.harness.reports import imported_scores
from mtloop.harness.reports.comparison import ReportSettings
from mtloop.harness.reports.imported_scores import ScoreFile
from mtloop.harness.reports.own_measures import OwnMeasures
from mtloop.harness.reports.report import Report
from mtloop.harness.store.database import DEFAULT_DATABASE, Location
from mtloop.harness.store.runs import Store
from mtloop.studies.timed.importer import store_timed
from mtloop.studies.timed.workers import score_ahead

File = str | os.PathLike[str]


@checked_keywords()
def import_imtlab(
    files: File | Sequence[File],
    source: Text,
    reference: References,
    *,
    pair: str,
    editor: str | None = None,
    cost: CostChoice = "paper",
    db: Location = DEFAULT_DATABASE,
) -> Report:
    """Store IMTLab's logs of people as a run, and report it. Logs on the same texts join one run.

    The other arguments are those of `simulate`.

    Args:
        files: Logs named SYSTEM_PAIR.json, plain or .gz.
        editor: The person. By default each file's folder.
    """
    return ImportedLogs().carry_out(_paths(files), source, reference, Pair.parse(pair), editor, OwnMeasures(cost), db)


@checked_keywords()
def import_timed(
    files: File | Iterable[File],
    *,
    pair: str | None = None,
    columns: Columns | None = None,
    baseline: str | None = None,
    pool: Sequence[str] | None = None,
    cap: str | None = None,
    exclude: str | None = None,
    name_pattern: str | None = None,
    join: File | None = None,
    keep_names: bool = False,
    encoding: str = "utf-8",
    db: Location = DEFAULT_DATABASE,
) -> Report:
    """Store the times that people took elsewhere as a run, and report it with a row for each condition.

    `pool`, `cap` and `exclude` are those of `report`.

    Args:
        files: Phrase MXLIFF, PET's .per, CRITT segment tables, tables of times, folders of them, or a DataFrame.
        pair: By default the first file's own, or else en-de.
        columns: A table's column for each role, such as {"person": "subject", "milliseconds": "ev_time_ms"}.
        baseline: The condition that the others are tested against. By default scratch, or else the first.
        name_pattern: What the files' names say, such as "{person}_{condition}".
        join: A table that gives the condition of each file, person, document, segment or source.
        keep_names: Store people's names, and not codes.
        encoding: Of tables.
        db: The SQLite file or PostgreSQL URL that stores the run.
    """
    options = TimedOptions(
        pair=pair,
        columns=column_roles(columns, ROLES),
        encoding=encoding,
        name_pattern=name_pattern,
        join=None if join is None else _paths([join])[0],
        keep_names=keep_names,
    )
    reporting = ReportSettings.of(baseline=baseline, pool=pool or [], cap=cap, exclude=exclude)
    with as_file(files) as saved:
        run = store_timed(_paths(saved), options, db, reporting)
    score_ahead(db, run)
    return report(run, db=db)


@checked_keywords()
def import_scores(
    file: File,
    run: int | str | Report | None = None,
    *,
    column: str = "score",
    name: str | None = None,
    system: str | None = None,
    rater: str = "",
    encoding: str = "utf-8",
    db: Location = DEFAULT_DATABASE,
) -> Report:
    """Attach a score for each segment, such as ratings or COMET, to a run, and report it with them.

    Args:
        file: CSV, TSV, JSONL or one number a line, or a DataFrame with the columns of such a table.
        run: Its number, or its report. By default the latest.
        column: The one that holds the scores.
        name: In reports. By default the column's.
        system: For rows that name none.
        rater: For rows that name none. Raters are averaged.
        encoding: Of the file.
        db: The SQLite file or PostgreSQL URL that stores the run.
    """
    with compared(run, db) as comparison, as_file(file) as saved:
        scores = ScoreFile(_paths([saved])[0], encoding, column, name, system, rater)
        imported_scores.import_scores(comparison.store, comparison.run, scores)
    return report(run if isinstance(run, Report) else comparison.run.id, db=db)


def _paths(files: File | Iterable[File]) -> list[Path]:
    try:
        return [Path(file) for file in ([files] if isinstance(files, str | os.PathLike) else files)]
    except TypeError:
        raise InputError(f"The files are {files!r:.40}: give a path, or a list of paths.") from None


def attach_score_file(file: ScoreFile, run: str | None, db: Location) -> Json:
    """What `mtloop import scores --json` prints."""
    with Store(db) as store:
        found = store.run(run)
        row = imported_scores.import_scores(store, found, file)
    return {"run": found.id, "settings": {"file": str(file.path), "column": file.column}, "rows": [row]}
