"""The page Latency."""

from mtloop.dashboards.charts.catalogue import history_chart, latency_charts
from mtloop.dashboards.drawing import draw_charts, draw_tables, note, say
from mtloop.dashboards.selection import select
from mtloop.harness.presenting.run_tables import SYSTEM, sections
from mtloop.harness.presenting.verdict import groups_of
from mtloop.harness.reports.effort import step_of
from mtloop.harness.reports.latency import history_of, latency_of
from mtloop.harness.reports.tables import Table, number, p_value, text, with_interval
from mtloop.harness.store.runs import Store


def show(store: Store) -> None:
    selection = select(store, several=False)
    selection = selection.with_chosen_baseline(groups_of(selection.report)[0])
    comparison, palette = selection.comparison, selection.palette
    latency = selection.remembered("latency", lambda: latency_of(comparison))
    if comparison.experiment == "import":
        say("These logs have one time for a whole dialogue, which is no response's latency.")
        return
    if not latency["shares"]:
        batched = selection.run.settings.get("batch", 1) > 1
        say("This run was made with --batch, which measures no latency." if batched else "No wait has been timed yet.")
        return
    timed = [row for row in selection.report.rows if row["ms_median"] is not None]
    figures = (
        *with_interval("Median", "ms_median", 1),
        p_value("ms_median"),
        *with_interval("95th percentile", "ms_p95", 1),
    )
    wait = "Wait after a revision" if comparison.experiment in ("simulate", "study") else "Time of a response"
    draw_tables(Table(f"{wait}, in ms", [number("Constraints", "constraints"), SYSTEM, *figures], sections(timed)))
    finished = [(run.id, run.finished) for run in store.runs()]
    history = selection.remembered(["history", finished], lambda: history_of(comparison))
    draw_charts([*latency_charts(latency, step_of(comparison), palette), history_chart(history, palette)])
    machines = {row["run"]: row for row in history}.values()
    draw_tables(Table("The runs of the history", [number("Run", "run"), text("Machine", "machine")], [list(machines)]))
    note(
        "p is against the baseline, if that has such waits.",
        "A machine's speed changes from day to day, so trust ratios within one run more than the history.",
    )
