"""A run's contents for other tools: files, and pandas."""

import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from mtloop.api.results import Runs, comparison_of
from mtloop.harness.core.errors import InputError
from mtloop.harness.data.export import Bilingual, document, new_file, respelled
from mtloop.harness.presenting.reports import flat_rows
from mtloop.harness.reports.comparison import Comparison
from mtloop.harness.reports.records import dialogue_rows, round_rows
from mtloop.harness.store.database import DEFAULT_DATABASE, Location
from mtloop.harness.store.runs import Store
from mtloop.studies.reporting import report_of
from mtloop.studies.study import Study

if TYPE_CHECKING:
    from pandas import DataFrame

Row = dict[str, Any]


@dataclass(frozen=True)
class Frames:
    """The report's rows, a row for each dialogue, and one for each round."""

    rows: "DataFrame"
    dialogues: "DataFrame"
    rounds: "DataFrame"


def frames(run: Runs = None, *, db: Location = DEFAULT_DATABASE, **changes: Any) -> Frames:
    """Takes what `report` takes."""
    from pandas import DataFrame

    with Store(db) as store:
        comparison = comparison_of(store, run, **changes)
        tables = flat_rows(report_of(comparison)), rows_of(comparison, "dialogue"), rows_of(comparison, "round")
        return Frames(*(DataFrame(list(rows)) for rows in tables))


def rows_of(comparison: Comparison, unit: Literal["dialogue", "round"]) -> Iterable[Row]:
    if unit == "round" or comparison.experiment != "study":
        return round_rows(comparison) if unit == "round" else dialogue_rows(comparison)
    from mtloop.studies.analysis.exports import by_segment

    rows, cost = by_segment(comparison, Study.open(comparison.store, comparison.runs[0].id)), comparison.reporting.cost
    return [dict.fromkeys(("system", "label"), row["condition"]) | {"cost": row[f"cost_{cost}"]} | row for row in rows]


def write_texts(comparison: Comparison, folder: Path) -> list[str]:
    """Line-aligned files, as other scorers take them. Returns their names."""
    if comparison.experiment != "study" and not all(run.finished for run in comparison.runs):
        raise InputError("The run is not finished, so its lines would not align: finish it with --resume.")
    make_folder(folder)
    names = []
    for name, lines in _texts(comparison):
        with new_file(folder / f"{name}.txt") as file:
            file.writelines(f"{' '.join((line or '').splitlines())}\n" for line in lines)
        names.append(f"{name}.txt")
    return names


def study_in(comparison: Comparison) -> Study:
    if comparison.experiment != "study":
        raise InputError(
            f"TMX and XLIFF hold a study's translations, and run {comparison.runs[0].id} is no study: "
            "name one, or give --format jsonl, csv or text."
        )
    return Study.open(comparison.store, comparison.runs[0].id)


def write_translations(store: Store, study: Study, form: Bilingual, output: Path | None) -> list[str]:
    """To standard output, or a new file. Returns what the user should be told."""
    from mtloop.studies.analysis.exports import translations

    if not (found := translations(store, study)):
        raise InputError(f"Study {study.run.id} has no finished translation: see `mtloop study status`.")
    text = document(found, study.pair, form)
    if output is None:
        sys.stdout.write(text)
    else:
        with new_file(output) as file:
            file.write(text)
    told = [f"Wrote {len(found):,} translations to {output}."] if output else []
    if changed := respelled(found, form):
        told.append(
            f"XML forbids some control characters, so they are written as their numbers, such as [U+000B], in "
            f"{len(changed):,} of the translations, first in {changed[0]}: JSONL keeps them as they are."
        )
    return told


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {folder} ({error.strerror}): name another.") from None


def _texts(comparison: Comparison) -> Iterator[tuple[str, list[str | None]]]:
    store = comparison.store
    if comparison.experiment == "study":
        rows = list(rows_of(comparison, "dialogue"))
        columns = {name: [row[name] for row in rows] for name in ("item", "source", "reference", "translation")}
    else:
        segments = store.segments(comparison.runs[0].id)
        columns = {name: [getattr(one, name) for one in segments] for name in ("source", "reference", "draft")}
    yield from ((name, lines) for name, lines in columns.items() if any(lines))
    for number, entry in enumerate(comparison.entries if comparison.experiment != "study" else [], 1):
        dialogues = sorted(store.dialogues(entry.arm.id).values(), key=lambda dialogue: dialogue.segment.position)
        name = f"{number}-{entry.label[:80]}" + ("" if entry.arm.constraints is None else f"-{entry.arm.group}")
        yield re.sub(r"[^\w]+", "-", name).strip("-"), [[*dialogue.scored_texts()][-1] for dialogue in dialogues]
