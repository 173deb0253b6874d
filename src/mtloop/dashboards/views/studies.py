"""The page Studies, of our own studies and of imported times."""

import streamlit as st

from mtloop.dashboards import controls
from mtloop.dashboards.charts.figures import study_charts
from mtloop.dashboards.elements import draw_charts, draw_tables, note, offer_report, say
from mtloop.dashboards.selection import Selection, select
from mtloop.harness.reports.tables import Column, Table, key_text, number, participants_table, text
from mtloop.harness.store.runs import Store
from mtloop.studies.analysis.breaks import Outlier, outliers
from mtloop.studies.analysis.experiment import StudyExperiment
from mtloop.studies.analysis.questionnaires import answers, as_asked
from mtloop.studies.analysis.tables import decisive_warning, effect_notes
from mtloop.studies.analysis.times import times_of
from mtloop.studies.design.participants import whereabouts
from mtloop.studies.study import Study, is_study

_MOST_OUTLIERS = 100
_LIMITS = {"3x": "3 times the usual", "5x": "5 times the usual", "10m": "10 minutes", "30s/word": "30 s a word"}


def show(store: Store) -> None:
    selection = _with_chosen_rule(_with_chosen_pools(select(store, StudyExperiment, several=False)))
    selection = _with_chosen_baseline(selection).with_chosen_cost()
    report = selection.report
    rows, layout = selection.experiment.results(report).rows, selection.experiment.layout(report)
    say(selection.experiment.headline(report), "verdict")
    cautions = [caution for caution in (decisive_warning(rows), *effect_notes(rows)) if caution]
    for caution in cautions:
        say(caution)
    draw_charts(study_charts(report, selection.palette))
    draw_tables(*layout.tables)
    note(*(line for line in layout.notes if line not in cautions))
    _outliers(selection, selection.remembered("outliers", lambda: outliers(times_of(selection.comparison))))
    if is_study(selection.run):
        _participants(store, Study.open(store, selection.run.id))
    offer_report(selection)


def _with_chosen_pools(selection: Selection) -> Selection:
    """By default the run's own. Any other pooling of a few conditions can be chosen too."""
    stored, names = selection.run.settings.json.get("pool"), selection.run.settings.systems
    if len(names) < 3 and not stored:
        return selection
    with st.sidebar:
        typed = controls.words("Pool, such as mt=google,m*", f"{selection.scope}pool").strip()
    return selection.but(pool=typed.split(";") if typed else stored) if typed or stored else selection


def _with_chosen_rule(selection: Selection) -> Selection:
    stored = {key: limit for key in ("cap", "exclude") if (limit := selection.run.settings.json.get(key))}
    offered = {f"{key} {limit}": f"{key.title()} over {limit}" for key, limit in stored.items()}
    default = next(iter(offered), "none")
    offered |= {
        f"{key} {limit}": f"{key.title()} over {said}" for key in ("cap", "exclude") for limit, said in _LIMITS.items()
    }
    with st.sidebar:
        chosen = controls.choice("Long times", f"{selection.scope}rule", {"none": "Count all", **offered}, default)
    key, _, limit = chosen.partition(" ")
    return selection.but(**{"cap": None, "exclude": None, key: limit}) if limit else selection


def _with_chosen_baseline(selection: Selection) -> Selection:
    comparison = selection.comparison
    pooled = {member: name for name, members in comparison.pools.items() for member in members}
    names = {entry.label: pooled.get(entry.label, entry.label) for entry in comparison.entries}
    default = names[comparison.baseline().label]
    with st.sidebar:
        offered = {name: name for name in names.values()}
        chosen = controls.choice("Baseline", f"{selection.scope}baseline", offered, default, elsewhere=names)
    return selection if chosen == default else selection.but(baseline=chosen)


def _outliers(selection: Selection, flagged: list[Outlier]) -> None:
    # An outlier's condition may be a pool, which Dialogues does not know.
    entries = {key: one for one in selection.comparison.entries for key in selection.store.dialogue_ids(one.arm.id)}
    segment: Column[Outlier] = number("Segment", lambda outlier: outlier.segment)
    columns: list[Column[Outlier]] = [
        text("Participant", lambda outlier: outlier.participant),
        text("Condition", lambda outlier: outlier.condition),
        segment.linked(
            lambda one: selection.dialogues_address(one.segment - 1, entries[one.dialogue], person=one.participant)
        ),
        number("ms/word", lambda outlier: outlier.ms_per_word),
        Column(
            "Times the usual",
            lambda outlier: (
                f"{outlier.times_usual:,.0f}" if outlier.times_usual >= 100 else f"{outlier.times_usual:.3g}"
            ),
        ),
        number("Away ms", lambda outlier: outlier.away_ms),
    ]
    slowest = sorted(flagged, key=lambda outlier: -outlier.times_usual)[:_MOST_OUTLIERS]
    title = "Outliers" if len(slowest) == len(flagged) else f"Outliers: the {len(slowest)} slowest of {len(flagged):,}"
    draw_tables(Table(title, columns, [slowest]))
    note(
        "They count in every figure, unless a rule for long times applies. A segment's number opens it."
        if flagged
        else "No time is an outlier."
    )


def _participants(store: Store, study: Study) -> None:
    draw_tables(participants_table("Progress, live", whereabouts(store, study)))
    free = {question.id: as_asked(question) for question in study.design.questions if question.type == "text"}
    written = [
        row | {"question": free[row["question"]]}
        for row in answers(store, study)
        if row["question"] in free and row["answer"]
    ]
    columns = [key_text(key.title(), key) for key in ("participant", "condition", "question", "answer")]
    draw_tables(Table("Written answers", columns, [written]))
