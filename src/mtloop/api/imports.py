"""Brings in what was made elsewhere: logs of people, and scores."""

import os
from collections.abc import Sequence
from pathlib import Path

from mtloop.harness.core.fields import Json
from mtloop.harness.core.languages import Pair
from mtloop.harness.data.testset import References, Text
from mtloop.harness.experiments.imported_logs import ImportedLogs
from mtloop.harness.measures.costs import CostChoice
from mtloop.harness.reports.imported_scores import ScoreFile, import_scores
from mtloop.harness.reports.own_measures import OwnMeasures
from mtloop.harness.reports.report import Report
from mtloop.harness.store.database import DEFAULT_DATABASE, Location
from mtloop.harness.store.runs import Store

File = str | os.PathLike[str]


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
    paths = [Path(file) for file in ([files] if isinstance(files, str | os.PathLike) else files)]
    return ImportedLogs().carry_out(paths, source, reference, Pair.parse(pair), editor, OwnMeasures(cost), db)


def attach_score_file(file: ScoreFile, run: str | None, db: Location) -> Json:
    """What `mtloop import scores --json` prints."""
    with Store(db) as store:
        found = store.run(run)
        row = import_scores(store, found, file)
    return {"run": found.id, "settings": {"file": str(file.path), "column": file.column}, "rows": [row]}
