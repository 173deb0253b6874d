"""Logs of people that were made elsewhere, as a run."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mtloop.api.results import report
from mtloop.harness.core.dialogue import Segment
from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.harness.data import testset
from mtloop.harness.data.formats import imtlab
from mtloop.harness.data.formats.imtlab import check_reference, check_source
from mtloop.harness.data.testset import Text, name_of
from mtloop.harness.experiments.provenance import provenance_of
from mtloop.harness.experiments.settings import Reporting
from mtloop.harness.reports.report import Report
from mtloop.harness.store.database import DEFAULT_DATABASE, Location, check_usable
from mtloop.harness.store.logs import LogFile, store_logs
from mtloop.harness.store.runs import Arm, Store

File = str | os.PathLike[str]

log = logging.getLogger(__name__)


def import_imtlab(
    files: File | Sequence[File],
    source: Text,
    reference: Text,
    *,
    pair: str,
    editor: str | None = None,
    cost: str = "paper",
    db: Location = DEFAULT_DATABASE,
) -> Report:
    """Stores IMTLab's logs, and reports the run of all logs on these texts. `editor` is by default a file's folder."""
    reporting, languages = Reporting.of(cost=cost), Pair.parse(pair)
    check_usable(db)
    segments = list(testset.read_texts(source, reference, None, "utf-8").segments)
    names = {"source": name_of(source, "source"), "reference": name_of(reference, "reference")}
    paths = [Path(file) for file in ([files] if isinstance(files, str | os.PathLike) else files)]
    read = [_read(path, segments, languages, editor, names["reference"]) for path in paths]
    logs, unsound = [file for file, _ in read], [(file.name, fault) for file, faults in read for fault in faults]
    if not (sound := sum(len(file.dialogues) for file in logs)):
        why = f" (in {unsound[0][0]}, {unsound[0][1]})" if unsound else ""
        raise InputError(f"There is no sound dialogue to import{why}: check the files.")
    check_source([one.source for one in segments], [one.reference for one in segments], names["source"])
    settings: dict[str, Any] = {"experiment": "import", "origin": imtlab.ORIGIN, "pair": str(languages), **names}
    settings |= {"draft": None, "tokenized": False, "seed": 0, **reporting.model_dump()}
    provenance = provenance_of(segments, languages, tokenized=False) | {"caveat": imtlab.CAVEAT}
    with Store(db, create=True) as store:
        run, added = store_logs(store, logs, settings, provenance, segments)
    for name, fault in unsound:
        log.warning("Left out of %s: %s.", name, fault)
    log.info("Dialogues added to run %d: %d. Already stored: %d. Unsound: %d.", run, added, sound - added, len(unsound))
    return report(run, db=db, cost=cost)


def _read(
    path: Path, segments: Sequence[Segment], pair: Pair, editor: str | None, reference: str
) -> tuple[LogFile, list[str]]:
    editor = (path.absolute().parent.resolve().name if editor is None else editor).strip()
    if not editor or not editor.isprintable():
        raise InputError(f"The person of {path} has no name that can be shown: give --editor one.")
    found = imtlab.read_log(path, [one.source for one in segments], [one.reference for one in segments], editor)
    system, direction = imtlab.named_by(path)
    if direction not in (None, f"{pair.source}-{pair.target}"):
        raise InputError(f"{path} is named as a log of {direction}, and --pair is {pair}: import each pair by itself.")
    if found.dialogues:
        check_reference(found.dialogues, str(path), reference)
    arm = Arm(system=system, uses=imtlab.uses_by(path), provenance={"origin": imtlab.ORIGIN})
    return LogFile(str(path), arm, editor, found.dialogues), found.unsound
