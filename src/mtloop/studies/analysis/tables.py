"""The tables of a study's report, and what must be said beside them."""

from collections.abc import Callable, Iterator, Sequence
from operator import itemgetter
from typing import Any, NamedTuple, TypeVar

from mtloop.harness.core.fields import Json
from mtloop.harness.reports.columns import (
    CONSISTENT,
    FAILED,
    SEGMENTS,
    cost_phrase,
    estimate,
    figure,
    p_value,
    spelled_p,
    with_interval,
)
from mtloop.harness.reports.metrics import BLEU, MS_MEDIAN, ROUNDS, Metric, cost_metric
from mtloop.harness.reports.report import Results, Row
from mtloop.harness.reports.tables import AnyTable, Column, Table, count, key_text, number, text
from mtloop.studies.analysis.aids import RETURNS, aids_table
from mtloop.studies.analysis.breaks import BreakRule
from mtloop.studies.analysis.effects import Effect
from mtloop.studies.analysis.rows import HTER, KEYSTROKES, LONG_PAUSES, QUEUE, SHORT_PAUSES, SPEED, WAITING, StudyRow
from mtloop.studies.analysis.suggestions import suggestion_tables
from mtloop.studies.analysis.work import person_order

Line = TypeVar("Line")

MOST_PERSON_LINES = 200

_CONDITION: Column[StudyRow] = text("Condition", lambda row: row.condition)


def study_tables(results: Results[StudyRow], kind: str, model: str) -> list[AnyTable]:
    """A table that would hold nothing but the names is left out."""
    settings, rows, cost = results.settings, results.rows, cost_metric(results.settings)

    def tested(metric: Metric) -> list[Column[Row]]:
        return [*with_interval(metric), p_value(metric.key, rows, 0)]

    pace: list[Column[StudyRow]] = [
        _CONDITION,
        number("People", lambda row: row.participants),
        SEGMENTS,
        number("Hours", lambda row: row.seconds and row.seconds / 3600, 2),
        *estimate("Words/h", "words_per_hour", 0),
        number("Median", lambda row: row.words_per_hour_median),
        _share("Saved", lambda row: row.time_saved),
        _share("Adjusted", lambda row: _saved_by(row.effect)),
        Column(
            "Faster for", lambda row: f"{row.people_faster} of {row.people_compared}" if row.people_compared else ""
        ),
    ]
    time: list[Column[StudyRow]] = [
        _CONDITION,
        *with_interval(SPEED),
        number("Median", lambda row: row.ms_per_word_median),
        figure(WAITING),
        figure(QUEUE),
        figure(RETURNS),
        count("Outliers", lambda row: row.outliers),
    ]
    typing: list[Column[StudyRow]] = [_CONDITION, *tested(KEYSTROKES), figure(SHORT_PAUSES), figure(LONG_PAUSES)]
    edits: list[Column[StudyRow]] = [
        _CONDITION,
        *tested(cost),
        figure(ROUNDS, 2),
        figure(MS_MEDIAN, heading="System ms"),
        *with_interval(HTER),
        *tested(BLEU),
        CONSISTENT,
        FAILED,
    ]
    paused = any(row.value(SHORT_PAUSES.key) is not None for row in rows)
    others: list[AnyTable] = [
        *_effects_table([row for row in rows if row.baseline], model),
        *_rule_table(results),
        Table("Time for each word", time, [rows]),
        Table("Keystrokes and pauses" if paused else "Keystrokes", typing, [rows]),
        *suggestion_tables(rows),
        aids_table(rows),
        Table(f"Edits and quality, {cost_phrase(settings.cost)}", edits, [rows], backs_verdict=True),
        *([people_table(results)] if len(person_records(rows)) <= MOST_PERSON_LINES else []),
        _questionnaires_table([summary for summary in results.questionnaires if summary["answers"]]),
    ]
    main = Table(f"Run {results.run}: {kind}, {settings.pair}, {settings.title}", pace, [rows])
    return [main, *(table for table in others if len(table.shown) > 1)]


def person_records(rows: Sequence[StudyRow]) -> list[Json]:
    """A record for each person and condition."""
    records: list[Json] = [
        {"participant": one["participant"], "condition": row.condition, **one} for row in rows for one in row.by_person
    ]
    return sorted(records, key=lambda record: person_order(record["participant"]))


def people_table(results: Results[StudyRow]) -> Table[Json]:
    cost = cost_metric(results.settings)
    columns: list[Column[Any]] = [
        *(key_text("Participant", "participant"), key_text("Condition", "condition")),
        number("Segments", itemgetter("segments")),
        number("Words/h", itemgetter("words_per_hour")),
        number("Median", itemgetter("words_per_hour_median")),
        _share("Saved", itemgetter("time_saved")),
        number(HTER.label, itemgetter(HTER.key), HTER.digits),
        number(cost.label, itemgetter("cost"), cost.digits),
        number(KEYSTROKES.label, itemgetter(KEYSTROKES.key), KEYSTROKES.digits),
    ]
    return Table("By person", columns, [person_records(results.rows)])


def rule_of(results: Results[StudyRow]) -> BreakRule | None:
    return BreakRule.of(results.settings.json.get("cap"), results.settings.json.get("exclude"))


def column_notes(results: Results[StudyRow]) -> Iterator[str]:
    rows = results.rows

    def any_has(key: str) -> bool:
        return any(row.value(key) is not None for row in rows)

    yield "Words/h is all source words over all time, and Median that of the middle segment."
    if any_has("time_saved"):
        yield "Saved is how much less time a word took than under the baseline, by plain totals."
    if any(_saved_by(row.effect) is not None for row in rows):
        yield (
            "Adjusted is that saving, allowing for who worked on what. Compare conditions by it, and by the interval "
            "in the table of effects, where a saving is a negative change in time."
        )
    if any(row.people_compared for row in rows):
        yield "Faster for counts the people who had more words an hour than under the baseline."
    yield from (f"{row.condition} pools {', '.join(row.pooled)}." for row in rows if row.pooled)
    if rule := rule_of(results):
        yield f"In every figure of time, {rule}: {sum(row.over_limit for row in rows):,} of them."
    means = {"keys": KEYSTROKES.key, "pauses": SHORT_PAUSES.key, "waiting": WAITING.key, "cost": "cost"}
    if shown := [name for name, key in (means | {"rounds": ROUNDS.key}).items() if any_has(key)]:
        yield f"Means per segment: {', '.join(shown)}."
    if any_has(HTER.key):
        yield "HTER is of the first response against the accepted text."
    if any_has(BLEU.key):
        yield "BLEU is of the accepted text against the reference."
    if len(person_records(rows)) > MOST_PERSON_LINES:
        yield "The figures by person are too many to show: `mtloop export --by person` writes them."


def effect_notes(rows: Sequence[StudyRow]) -> list[str]:
    """Conditions of which the same must be said share a note."""
    said: dict[str, list[str]] = {}
    for row in rows:
        if row.effect and row.effect["note"]:
            said.setdefault(row.effect["note"], []).append(row.condition)
    return [f"{', '.join(names)}{' (each)' * (len(names) > 1)}: {note}" for note, names in said.items()]


def decisive_warning(rows: Sequence[StudyRow]) -> str:
    """Empty unless a few times decide a figure."""
    changes = [
        f"{row.condition} has {row.words_per_hour:,.0f} words an hour, but {without:,.0f} "
        f"without {row.decisive_times:,} of its {row.segments:,} times"
        for row in rows
        if (without := row.words_per_hour_without_decisive)
    ]
    remedy = "If they are breaks, report with a rule, such as --exclude 5x or --cap 10m."
    return f"A few very long times decide the speed: {'; '.join(changes)}. {remedy}" if changes else ""


def _share(heading: str, value: Callable[[Line], float | None]) -> Column[Line]:
    return Column(heading, lambda line: "" if (found := value(line)) is None else f"{found:.1%}")


def _saved_by(effect: Effect | None) -> float | None:
    return None if effect is None or effect["percent"] is None else -effect["percent"] / 100


def _percent(value: float | None) -> str:
    return "" if value is None else f"{value:+.1f}%"


class _EffectLine(NamedTuple):
    row: StudyRow
    waiting: str
    effect: Effect


def _effects_table(rows: Sequence[StudyRow], model: str) -> list[Table[_EffectLine]]:
    columns: list[Column[_EffectLine]] = [
        text("Condition", lambda line: line.row.condition),
        text("Waiting", lambda line: line.waiting if line.row.effect_without_waiting else None),
        Column("Time", lambda line: _percent(line.effect["percent"])),
        Column("95%", lambda line: " to ".join(map(_percent, line.effect["interval"] or ()))),
        Column("p", lambda line: spelled_p(line.effect["p"])),
        number("People in both", lambda line: line.effect["participants"]),
        text("Confounded with", lambda line: " and ".join(line.row.confounded_with or ())),
    ]
    sections = [
        [_EffectLine(row, "counted", row.effect) for row in rows if row.effect],
        [_EffectLine(row, "left out", one) for row in rows if (one := row.effect_without_waiting)],
    ]
    titles = [f"Effect on time against {row.baseline}, from {model}" for row in rows[:1]]
    return [Table(title, columns, sections, backs_verdict=True) for title in titles]


def _rule_table(results: Results[StudyRow]) -> list[Table[StudyRow]]:
    if not (rule := rule_of(results)):
        return []
    columns: list[Column[StudyRow]] = [
        _CONDITION,
        number(rule.outcome.title(), lambda row: row.over_limit),
        number("Words/h", lambda row: row.words_per_hour),
        number("no rule", lambda row: row.without_rule["words_per_hour"]),
        _share("Saved", lambda row: row.time_saved),
        _share("no rule", lambda row: row.without_rule["time_saved"]),
        _share("Adjusted", lambda row: _saved_by(row.effect)),
        _share("no rule", lambda row: _saved_by(row.effect_without_rule)),
        Column("p", lambda row: spelled_p(row.effect["p"]) if row.effect else ""),
        Column("no rule", lambda row: spelled_p(row.effect_without_rule["p"]) if row.effect_without_rule else ""),
    ]
    return [Table(f"With and without the rule that {rule}", columns, [results.rows], backs_verdict=True)]


def _questionnaires_table(answered: Sequence[Json]) -> Table[Json]:
    columns: list[Column[Json]] = [
        text("Question", lambda line: line["question"]),
        text("Asked", lambda line: line["asked"]),
        text("Condition", lambda line: line["condition"]),
        number("Answers", lambda line: line["answers"]),
        number("Mean", lambda line: line["mean"], 2),
        text("Counts", lambda line: "; ".join(f"{option}: {n}" for option, n in line["counts"].items())),
    ]
    return Table("Questionnaires", columns, [answered])
