"""The page Latency."""

from mtloop.dashboards.charts.figures import history_chart, latency_charts
from mtloop.dashboards.elements import draw_charts, draw_tables, note, say
from mtloop.dashboards.selection import select
from mtloop.harness.reports.columns import CONSTRAINTS, SYSTEM, p_value, with_interval
from mtloop.harness.reports.latency import history_of, latency_of
from mtloop.harness.reports.metrics import MS_MEDIAN, MS_P95
from mtloop.harness.reports.tables import Column, Table, text
from mtloop.harness.store.runs import Store


def show(store: Store) -> None:
    selection = select(store, several=False)
    experiment = selection.experiment
    selection = selection.with_chosen_baseline(experiment.groups(selection.report)[0])
    comparison, palette = selection.comparison, selection.palette
    latency = selection.remembered("latency", lambda: latency_of(experiment, comparison))
    if not latency.percentiles:
        batched = "This run was made with --batch, which measures no latency." if comparison.settings.batch > 1 else ""
        say(experiment.why_untimed or batched or "No wait has been timed yet.")
        return
    results = experiment.results(selection.report)
    columns = [
        *(CONSTRAINTS, SYSTEM, *with_interval(MS_MEDIAN, 1, "Median")),
        *(p_value(MS_MEDIAN.key, results.rows, experiment.lowest_p), *with_interval(MS_P95, 1, "95th percentile")),
    ]
    timed = [[row for row in rows if row.value(MS_MEDIAN.key) is not None] for rows in results.sections()]
    wait = "Wait after a revision" if experiment.first_wait else "Time of a response"
    draw_tables(Table(f"{wait}, in ms", columns, timed))

    finished = [(run.id, run.finished) for run in store.runs()]
    history = selection.remembered(["history", finished], lambda: history_of(experiment, comparison))
    draw_charts([*latency_charts(latency, experiment, palette), history_chart(history, palette)])
    machines: list[Column[int | str]] = [Column("Run", str), text("Machine", history.machines.get)]
    draw_tables(Table("The runs of the history", machines, [list(history.machines)]))
    note(
        "p is against the baseline, if that has such waits.",
        "A machine's speed changes from day to day, so trust ratios within one run more than the history.",
    )
