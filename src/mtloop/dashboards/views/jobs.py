"""The page Job."""

from mtloop.dashboards.charts.jobs import job_charts
from mtloop.dashboards.elements import draw_charts, draw_tables, note, say
from mtloop.dashboards.selection import select
from mtloop.harness.reports.jobs import job_notes, job_tables
from mtloop.harness.store.runs import Store
from mtloop.studies.study import is_study


def show(store: Store) -> None:
    selection = select(store).with_chosen_cost()
    if is_study(selection.comparison.run):
        say("This page is for automatic runs. A study's terms and matches are on the page Studies.")
        return
    results = selection.experiment.results(selection.report)
    if not (tables := job_tables(results, selection.experiment.lowest_p)):
        say("This page needs a run with --learn, --memory, a glossary or --tags keep, and segments that have them.")
        return
    draw_charts(job_charts(selection.report, selection.palette))
    draw_tables(*tables)
    note(*job_notes(results.rows), selection.comparison.cost.definition.explanation)
