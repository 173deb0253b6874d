"""The tables of a study."""

from mtloop.harness.presenting.run_tables import CONSISTENCY, FAILED, cost_digits
from mtloop.harness.reports.report import Report
from mtloop.harness.reports.tables import Column, Row, Table, number, p_value, spelled_p, text, with_interval

_CONDITION = text("Condition", "condition")


def study_tables(report: Report) -> list[Table]:
    settings = report.settings
    time = [
        *(_CONDITION, number("People", "participants"), number("Segments", "segments")),
        *(*with_interval("ms/word", "ms_per_word", 0), number("Waiting ms", "waiting_ms")),
        *(number("In queue", "queue_ms"), Column("Outliers", lambda row: str(row["outliers"] or ""))),
    ]
    typing = [
        *(_CONDITION, *with_interval("Keys", "keystrokes", 1), p_value("keystrokes")),
        *(number("Pauses of 300 ms", "pauses_300", 1), number("of 1,000 ms", "pauses_1000", 1)),
    ]
    edits = [
        *(_CONDITION, *with_interval("Cost", "cost", cost_digits(settings["cost"])), p_value("cost")),
        *(number("Rounds", "rounds", 2), number("System ms", "ms_median"), *with_interval("HTER", "hter", 1)),
        *(*with_interval("BLEU", "bleu", 1), p_value("bleu"), CONSISTENCY, FAILED),
    ]
    return [
        Table(f"Run {report.run}: study, {settings['pair']}, {settings['title']}", time, [report.rows]),
        Table("Keystrokes and pauses", typing, [report.rows]),
        Table(f"Edits, in {settings['cost']} cost, and quality", edits, [report.rows]),
        *_effects([row for row in report.rows if row["baseline"]]),
        *_questionnaires([row for row in report.questionnaires if row["answers"]]),
    ]


def _effects(rows: list[Row]) -> list[Table]:
    effects = [
        [{"condition": row["condition"], "waiting": waiting, **row[key]} for row in rows]
        for key, waiting in (("effect", "counted"), ("effect_without_waiting", "left out"))
    ]
    columns = [
        *(_CONDITION, text("Waiting", "waiting")),
        Column("Time", lambda row: "" if row["percent"] is None else f"{row['percent']:+.1f}%"),
        Column("95%", lambda row: " to ".join(f"{bound:+.1f}%" for bound in row["interval"] or ())),
        *(Column("p", lambda row: spelled_p(row["p"])), number("People", "participants"), text("", "note")),
    ]
    return [
        Table(f"Effect on time against {row['baseline']}, from a mixed model", columns, effects) for row in rows[:1]
    ]


def _questionnaires(answered: list[Row]) -> list[Table]:
    counts = Column("Counts", lambda row: "; ".join(f"{key}: {n}" for key, n in row["counts"].items()), left=True)
    columns = [
        text("Question", "question"),
        _CONDITION,
        number("Answers", "answers"),
        number("Mean", "mean", 2),
        counts,
    ]
    return [Table("Questionnaires", columns, [answered])] if answered else []
