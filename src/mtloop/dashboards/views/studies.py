"""The page Studies."""

import streamlit as st

from mtloop.dashboards.charts.catalogue import effect_chart, people_chart
from mtloop.dashboards.drawing import draw_charts, draw_tables, note, offer_report, say
from mtloop.dashboards.selection import select
from mtloop.dashboards.views.runs import REFRESH_SECONDS
from mtloop.harness.presenting.listings import participants_table
from mtloop.harness.presenting.reports import notes_on, tables_of
from mtloop.harness.presenting.verdict import headline
from mtloop.harness.reports.tables import Column, Row, Table, number, text
from mtloop.harness.store.runs import Store
from mtloop.studies.analysis.people import by_person, outliers
from mtloop.studies.analysis.questionnaires import answers
from mtloop.studies.analysis.work import Work
from mtloop.studies.design.participants import whereabouts
from mtloop.studies.study import Study

_WHO = [text("Participant", "participant"), text("Condition", "condition")]


def show(store: Store) -> None:
    selection = select(store, "study", several=False).with_chosen_baseline().with_chosen_cost()
    study, report = Study.open(store, selection.run.id), selection.report
    say(headline(report), "verdict")
    people, flagged = selection.remembered("people", lambda: _people(store, study))
    draw_charts(
        [*effect_chart(report, selection.palette), *([people_chart(people, selection.palette)] if people else [])]
    )
    draw_tables(*tables_of(report))
    note(*notes_on(report))
    left, right = st.columns(2, gap="large")
    with left:
        _progress(store, study)
        _outliers(flagged)
    with right:
        figures = [number("Segments", "segments"), number("ms/word", "ms_per_word"), number("Keys", "keystrokes", 1)]
        draw_tables(Table("By person", [*_WHO, *figures], [people]))
    free = {question.id for question in study.design.questions if question.type == "text"}
    written = [row for row in answers(store, study) if row["question"] in free and row["answer"]]
    draw_tables(Table("Written answers", [*_WHO, text("Question", "question"), text("Answer", "answer")], [written]))
    offer_report(selection)


def _people(store: Store, study: Study) -> tuple[list[Row], list[Row]]:
    works = [Work(store, arm.id) for arm in study.arms]
    return by_person(study, works), outliers(study, works)


@st.fragment(run_every=REFRESH_SECONDS)
def _progress(store: Store, study: Study) -> None:
    draw_tables(participants_table("Progress, live", whereabouts(store, study)))


def _outliers(flagged: list[Row]) -> None:
    usual = Column("Times the usual", lambda row: f"{row['times_usual']:.3g}")
    columns = [*_WHO, number("Segment", "segment"), number("ms/word", "ms_per_word"), usual]
    draw_tables(Table("Outliers", [*columns, Column("Away ms", lambda row: f"{row['away_ms']:.0f}")], [flagged]))
    note(
        "They are flagged, and count in every figure. Dialogues plays them back."
        if flagged
        else "No time is an outlier."
    )
