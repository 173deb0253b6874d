"""The page Studies."""

import streamlit as st

from mtloop.dashboards.charts.figures import effect_chart, people_chart
from mtloop.dashboards.elements import draw_charts, draw_tables, note, offer_report, say
from mtloop.dashboards.selection import select
from mtloop.harness.reports.comparison import Comparison
from mtloop.harness.reports.tables import Column, Table, key_text, number, participants_table, text
from mtloop.harness.store.runs import Store
from mtloop.studies.analysis.experiment import StudyExperiment
from mtloop.studies.analysis.people import Outlier, PersonTimes, by_person, outliers
from mtloop.studies.analysis.questionnaires import answers, as_asked
from mtloop.studies.analysis.work import works_of
from mtloop.studies.design.participants import whereabouts
from mtloop.studies.study import Study

_WHO: list[Column[PersonTimes | Outlier]] = [
    text("Participant", lambda line: line.participant),
    text("Condition", lambda line: line.condition),
]
_SPEED: Column[PersonTimes | Outlier] = number("ms/word", lambda line: line.ms_per_word)


def show(store: Store) -> None:
    selection = select(store, StudyExperiment, several=False)
    selection = selection.with_chosen_baseline(selection.comparison.entries).with_chosen_cost()
    study, report = Study.open(store, selection.run.id), selection.report
    say(selection.experiment.headline(report), "verdict")
    people, flagged = selection.remembered("people", lambda: _people(selection.comparison))
    draw_charts(
        [*effect_chart(report, selection.palette), *([people_chart(people, selection.palette)] if people else [])]
    )
    layout = selection.experiment.layout(report)
    draw_tables(*layout.tables)
    note(*layout.notes)
    left, right = st.columns(2, gap="medium")
    with left:
        draw_tables(participants_table("Progress, live", whereabouts(store, study)))
    with right:
        figures: list[Column[PersonTimes]] = [
            number("Segments", lambda person: person.segments),
            _SPEED,
            number("Keys", lambda person: person.keystrokes, 1),
        ]
        draw_tables(Table("By person", [*_WHO, *figures], [people]))
    _outliers(flagged)
    free = {question.id: as_asked(question) for question in study.design.questions if question.type == "text"}
    written = [
        row | {"question": free[row["question"]]}
        for row in answers(store, study)
        if row["question"] in free and row["answer"]
    ]
    columns = [key_text(key.title(), key) for key in ("participant", "condition", "question", "answer")]
    draw_tables(Table("Written answers", columns, [written]))
    offer_report(selection)


def _people(comparison: Comparison) -> tuple[list[PersonTimes], list[Outlier]]:
    works = works_of(comparison)
    return by_person(works), outliers(works)


def _outliers(flagged: list[Outlier]) -> None:
    columns: list[Column[Outlier]] = [
        *_WHO,
        number("Segment", lambda outlier: outlier.segment),
        _SPEED,
        Column("Times the usual", lambda outlier: f"{outlier.times_usual:.3g}"),
        number("Away ms", lambda outlier: outlier.away_ms),
    ]
    draw_tables(Table("Outliers", columns, [flagged]))
    note(
        "They are flagged, and count in every figure. Choose this run in Dialogues to play them back."
        if flagged
        else "No time is an outlier."
    )
