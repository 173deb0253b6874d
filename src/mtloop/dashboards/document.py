"""A report as a file: Markdown, LaTeX, CSV, or one self-contained page of HTML."""

import io
from base64 import b64encode
from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import Literal

from mtloop.catalogue import experiment_of
from mtloop.dashboards import markup
from mtloop.dashboards.charts.figures import effort_charts, figure_chart, latency_charts, saving_charts, study_charts
from mtloop.dashboards.charts.jobs import job_charts
from mtloop.dashboards.charts.palette import Palette
from mtloop.dashboards.charts.vega import FORMATS, Chart, drawn
from mtloop.harness.data.export import make_folder, write_over, write_rows
from mtloop.harness.reports.comparison import Comparison
from mtloop.harness.reports.curves import curves_of
from mtloop.harness.reports.formats import as_html, as_latex, as_markdown
from mtloop.harness.reports.latency import latency_of
from mtloop.harness.reports.metrics import Metric, cost_metric
from mtloop.harness.reports.report import Report, flat_rows
from mtloop.harness.reports.tables import Layout
from mtloop.harness.reports.verdict import sample_caveat

Format = Literal["markdown", "latex", "csv", "html"]
SUFFIXES: dict[Format, str] = {"markdown": "md", "latex": "tex", "csv": "csv", "html": "html"}
STYLE = Path(__file__).with_name("style.css").read_text("utf-8")

_PAGE_STYLE = "body { max-width: 66rem; margin: 2rem auto; padding: 0 1rem; font: 1rem/1.5 system-ui, sans-serif; }"
_PAGE_STYLE += (
    " figure { display: inline-block; margin: 1rem 1rem 1rem 0; vertical-align: top; } img { max-width: 100%; }"
)


def run_document(
    comparison: Comparison, report: Report, form: Format, measure: Metric | None = None, group: str | None = None
) -> str:
    """By default it ranks the most telling group of systems by the experiment's headline."""
    experiment = experiment_of(comparison.run)
    group = experiment.groups(report)[0] if group is None else group
    verdict = experiment.verdict(report, measure, group) if measure else experiment.headline(report)
    charts = _charts_of(comparison, report, measure, group) if form == "html" else []
    tables, notes = experiment.layout(report, measure)
    notes = [note for note in notes if note != verdict or form != "html"]
    caveats = [caveat for caveat in [sample_caveat(comparison.run)] if caveat]
    return document(report, Layout(tables, [*caveats, *notes]), form, " ".join([verdict, *caveats]), charts)


def document(report: Report, layout: Layout, form: Format, verdict: str, charts: Sequence[Chart] = ()) -> str:
    """Only HTML has the verdict and the charts."""
    tables, notes = layout.tables, [*layout.notes, *report.printed_signatures()]
    if form == "csv":
        write_rows(flat_rows(report), text := io.StringIO(), "csv")
        return text.getvalue()
    if form != "html":
        return (as_markdown if form == "markdown" else as_latex)(tables, notes)
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">',
        f"<title>{escape(tables[0].title)}</title><style>{_PAGE_STYLE}\n{STYLE}</style>",
        markup.paragraph(verdict, "verdict"),
        *map(as_html, tables),
        *map(_figure, charts),
        f"{markup.notes(notes)}</html>\n",
    ]
    return "\n".join(parts)


def _charts_of(comparison: Comparison, report: Report, measure: Metric | None, group: str) -> list[Chart]:
    experiment, palette = experiment_of(comparison.run), Palette(comparison)
    measures = [measure] if measure else experiment.charted(report)
    charts = list(study_charts(report, palette))
    charts += [chart for main in measures for chart in figure_chart(report, main, group, palette)]
    charts += job_charts(report, palette)
    if experiment.why_no_curves or comparison.pools:  # curves are of the stored conditions
        return charts
    charts += saving_charts(report, palette)
    curves = curves_of(experiment, comparison, report)
    charts += effort_charts(curves, experiment, cost_metric(comparison.settings), palette)
    if len(comparison.runs) == 1:
        charts += latency_charts(latency_of(experiment, comparison), experiment, palette)
    return charts


def write_charts(comparison: Comparison, report: Report, folder: Path) -> list[str]:
    """Returns their names. Each is written as SVG and as PDF."""
    charts = _charts_of(comparison, report, None, experiment_of(comparison.run).groups(report)[0])
    return write_drawn(charts, folder)


def write_drawn(charts: Sequence[Chart], folder: Path) -> list[str]:
    make_folder(folder)
    for chart in charts:
        for form in FORMATS:
            write_over(folder / f"{chart.name}.{form}", drawn(chart, form))
    return [chart.name for chart in charts]


def _figure(chart: Chart) -> str:
    image = (
        f'<img alt="{escape(chart.title)}" src="data:image/svg+xml;base64,{b64encode(drawn(chart, "svg")).decode()}">'
    )
    return f"<figure><figcaption>{escape(chart.title)}</figcaption>{image}</figure>"
