"""A report as a file: Markdown, LaTeX, CSV, or one self-contained page of HTML."""

import io
from base64 import b64encode
from html import escape
from pathlib import Path
from typing import Literal

from mtloop.dashboards import markup
from mtloop.dashboards.charts.catalogue import effect_chart, effort_charts, figure_chart, latency_charts
from mtloop.dashboards.charts.files import drawn
from mtloop.dashboards.charts.forms import Chart
from mtloop.dashboards.charts.palette import Palette
from mtloop.harness.data.export import write_rows
from mtloop.harness.presenting.reports import flat_rows, notes_on, tables_of
from mtloop.harness.presenting.verdict import cost_yardstick, groups_of, headline, yardsticks
from mtloop.harness.reports.comparison import Comparison
from mtloop.harness.reports.effort import effort_of, step_of
from mtloop.harness.reports.formats import as_html, as_latex, as_markdown
from mtloop.harness.reports.latency import latency_of
from mtloop.harness.reports.report import Report

Format = Literal["markdown", "latex", "csv", "html"]
SUFFIXES: dict[Format, str] = {"markdown": "md", "latex": "tex", "csv": "csv", "html": "html"}
STYLE = Path(__file__).with_name("style.css").read_text("utf-8")

_PAGE_STYLE = "body { max-width: 66rem; margin: 2rem auto; padding: 0 1rem; font: 1rem/1.5 system-ui, sans-serif; }"
_PAGE_STYLE += (
    " figure { display: inline-block; margin: 1rem 1rem 1rem 0; vertical-align: top; } img { max-width: 100%; }"
)


def document(comparison: Comparison | None, report: Report, form: Format) -> str:
    """With no comparison there are no charts, and the first note is the verdict."""
    notes = [*notes_on(report), *report.signatures.values()]
    if form == "csv":
        write_rows(flat_rows(report), text := io.StringIO(), "csv")
        return text.getvalue()
    if form != "html":
        return (as_markdown if form == "markdown" else as_latex)(tables_of(report), notes)
    tables = tables_of(report)
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">',
        f"<title>{escape(tables[0].title)}</title><style>{_PAGE_STYLE}\n{STYLE}</style>",
        markup.paragraph(headline(report) if comparison else notes[0], "verdict"),
        *map(as_html, tables),
        *map(_figure, charts_of(comparison, report) if comparison else ()),
        f"{markup.notes(notes)}</html>\n",
    ]
    return "\n".join(parts)


def charts_of(comparison: Comparison, report: Report) -> list[Chart]:
    palette, group = Palette(comparison), groups_of(report)[0]
    return [
        *(
            chart
            for one in list(yardsticks(report).values())[:1]
            for chart in figure_chart(report, one, group, palette)
        ),
        *effect_chart(report, palette),
        *effort_charts(effort_of(comparison, report), cost_yardstick(comparison.reporting.cost), palette),
        *(latency_charts(latency_of(comparison), step_of(comparison), palette) if len(comparison.runs) == 1 else ()),
    ]


def _figure(chart: Chart) -> str:
    image = (
        f'<img alt="{escape(chart.title)}" src="data:image/svg+xml;base64,{b64encode(drawn(chart, "svg")).decode()}">'
    )
    return f"<figure><figcaption>{escape(chart.title)}</figcaption>{image}</figure>"
