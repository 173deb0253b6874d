"""What a `Report` does in a notebook or a script: it shows itself, and writes tables and charts."""

import os
from html import escape
from pathlib import Path

from mtloop.api.reports import compared
from mtloop.catalogue import layout_of
from mtloop.harness.core.errors import InputError
from mtloop.harness.data.export import write_over
from mtloop.harness.reports.formats import as_html, as_latex, as_markdown, as_text, printable
from mtloop.harness.reports.report import Report, own_layout
from mtloop.harness.reports.tables import Layout
from mtloop.harness.store.database import DEFAULT_DATABASE

File = str | os.PathLike[str]

# A notebook has none of the dashboard's styles, and its own would set names to the right.
_STYLE = (
    ".mtloop-table .text { text-align: left !important; } .mtloop-table .number { text-align: right; } "
    ".mtloop-table td { white-space: nowrap; font-variant-numeric: tabular-nums; } "
    ".mtloop-table :is(td, th) { padding: 0.2em 0.7em; } .mtloop-table table { border-collapse: collapse; } "
    ".mtloop-table tbody { border-block: 1px solid #8888; } "
    ".mtloop-table caption { caption-side: top; text-align: left; font-weight: 600; }"
)


def _layout(report: Report) -> Layout:
    tables, notes = (own_layout(report) or layout_of)(report)
    return Layout(tables, [*notes, *report.printed_signatures()])


def text(report: Report) -> str:
    tables, notes = _layout(report)
    return "\n".join([*(f"{printable(table.title)}\n\n{as_text(table)}\n" for table in tables), *map(printable, notes)])


def html(report: Report) -> str:
    """A fragment. The classes keep a notebook from reading dollar signs as mathematics."""
    tables, notes = _layout(report)
    parts = [*map(as_html, tables), f"<p>{'<br>'.join(escape(note) for note in notes)}</p>"]
    return f'<div class="tex2jax_ignore mathjax_ignore"><style>{_STYLE}</style>{"".join(parts)}</div>'


def latex(report: Report, file: File | None) -> str:
    return _written(as_latex(*_layout(report)), file, ".tex")


def markdown(report: Report, file: File | None) -> str:
    return _written(as_markdown(*_layout(report)), file, ".md")


def charts(report: Report, folder: File) -> list[Path]:
    from mtloop.dashboards.charts.vega import FORMATS
    from mtloop.dashboards.document import write_charts

    if own_layout(report):
        raise InputError("This report has tables only: charts are drawn of an experiment's run.")
    with compared(report, DEFAULT_DATABASE) as comparison:
        names = write_charts(comparison, report, Path(folder))
    return [Path(folder, f"{name}.{form}") for name in names for form in FORMATS]


def _written(content: str, file: File | None, suffix: str) -> str:
    """A report may replace an earlier report, but not a database or a text that was named by mistake."""
    if file is not None:
        if Path(file).suffix.lower() != suffix:
            raise InputError(f"Cannot tell that {file} is for a report: let it end in {suffix}.")
        write_over(Path(file), content.encode())
    return content
