"""The page Latency."""

from mtloop.dashboards.charts.figures import history_chart, latency_charts
from mtloop.dashboards.elements import draw_charts, draw_tables, note, say
from mtloop.dashboards.selection import select
from mtloop.harness.reports.columns import CONSTRAINTS, SYSTEM, p_value, with_interval
from mtloop.harness.reports.latency import PastWaits, history_of, latency_of
from mtloop.harness.reports.metrics import MS_MEDIAN, MS_P95
from mtloop.harness.reports.report import Row
from mtloop.harness.reports.tables import Column, Table, number, text
from mtloop.harness.store.runs import Store


def show(store: Store) -> None:
    selection = select(store, several=False)
    experiment, comparison, palette = selection.experiment, selection.comparison, selection.palette
    latency = selection.remembered("latency", lambda: latency_of(experiment, comparison))
    if not latency.percentiles:
        batched = "This run was made with --batch, which measures no latency." if comparison.settings.batch > 1 else ""
        unasked = "No wait was timed in this run. Outputs from a file have none, and nor has plain post-editing."
        say(experiment.why_untimed or batched or (unasked if selection.run.finished else "No wait has been timed yet."))
        return
    labels = {percentile.label for percentile in latency.percentiles}
    selection = selection.with_chosen_baseline([entry for entry in comparison.entries if entry.label in labels])
    results = experiment.results(selection.report)
    p = p_value(MS_MEDIAN.key, results.rows, experiment.lowest_p)
    columns: list[Column[Row]] = [
        *(CONSTRAINTS, SYSTEM, *with_interval(MS_MEDIAN, 1, "Median")),
        Column(p.heading, lambda row: p.cell(row) if row.baseline in labels else ""),
        text("Against", lambda row: row.baseline if row.baseline in labels and p.cell(row) else None),
        *with_interval(MS_P95, 1, "95th percentile"),
    ]
    timed = [
        [row for row in rows if row.label in labels and row.value(MS_MEDIAN.key) is not None]
        for rows in results.sections()
    ]
    wait = "Wait after a revision" if experiment.first_wait else "Time of a response"
    draw_tables(Table(f"{wait}, in ms", columns, timed))

    finished = [(run.started, run.finished) for run in store.runs()]
    history = selection.remembered(["history", finished], lambda: history_of(experiment, comparison))
    draw_charts([*latency_charts(latency, experiment, palette), history_chart(history, palette)])
    pasts: list[Column[PastWaits]] = [
        number("Run", lambda past: past.run),
        text("System", lambda past: past.series),
        number("Median ms", lambda past: past.ms_median, 1),
        text("Machine", lambda past: past.machine),
    ]
    draw_tables(Table("The runs of the history", pasts, [history]))
    untimed = dict.fromkeys(entry.label for entry in comparison.entries if entry.label not in labels)
    note(
        f"Not in the tables, as nobody waits for them here: {', '.join(untimed)}." if untimed else "",
        "p is for the median. In the history, a system has a line for each of its settings and machines.",
        "A machine's speed changes from day to day, so trust ratios within one run more than the history.",
    )
