"""Reports and charts as files."""

from pathlib import Path
from typing import Any

from mtloop.api.exporting import make_folder
from mtloop.api.results import Runs, comparison_of
from mtloop.dashboards.charts.files import FORMATS, drawn
from mtloop.dashboards.document import Format, charts_of, document
from mtloop.harness.core.errors import InputError
from mtloop.harness.store.runs import Store
from mtloop.studies.reporting import report_of


def formatted(run: Runs, db: str, form: Format, **changes: Any) -> str:
    with Store(db) as store:
        comparison = comparison_of(store, run, **changes)
        return document(comparison, report_of(comparison), form)


def write_charts(run: Runs, db: str, folder: Path, **changes: Any) -> list[str]:
    """Returns their names. Each is written as SVG and as PDF."""
    with Store(db) as store:
        comparison = comparison_of(store, run, **changes)
        charts = charts_of(comparison, report_of(comparison))
    make_folder(folder)
    for chart in charts:
        for form in FORMATS:
            write_over(folder / f"{chart.name}.{form}", drawn(chart, form))
    return [chart.name for chart in charts]


def write_over(path: Path, content: bytes) -> None:
    try:
        path.write_bytes(content)
    except OSError as error:
        raise InputError(f"Cannot write {path} ({error.strerror}): name another place.") from None
