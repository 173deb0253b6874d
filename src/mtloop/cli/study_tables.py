"""A study's report as tables for the terminal."""

from typing import TYPE_CHECKING

from mtloop.cli.printing import Column, Row, number, print_notes, print_table, text, with_interval

if TYPE_CHECKING:
    from mtloop import Report

_CONDITION = text("Condition", "condition")


def print_study(report: "Report") -> None:
    settings = report.settings
    effort = [
        *(_CONDITION, number("People", "participants"), number("Segments", "segments")),
        *(*with_interval("ms/word", "ms_per_word", 0), *with_interval("Keys", "keystrokes", 1)),
        *(number("Pauses 300", "pauses_300", 1), number("Pauses 1000", "pauses_1000", 1)),
        *(number("Waiting ms", "waiting_ms"), number("In queue", "queue_ms")),
    ]
    print_table(f"Run {report.run}: study, {settings['pair']}, {settings['title']}", effort, [report.rows])
    text_columns = [
        *(_CONDITION, *with_interval("Cost", "cost", 3 if settings["cost"] == "ksmr" else 1)),
        *(number("Rounds", "rounds", 2), number("System ms", "ms_median")),
        *(*with_interval("HTER", "hter", 1), *with_interval("BLEU", "bleu", 1)),
        Column("Failed", lambda row: str(row["failed"] or "")),
    ]
    print_table(f"Edits, in {settings['cost']} cost, and quality", text_columns, [report.rows])
    _effects([row for row in report.rows if row["baseline"]])
    if answered := [row for row in getattr(report, "questionnaires", []) if row["answers"]]:
        counts = Column("Counts", lambda row: "  ".join(f"{key}: {n}" for key, n in row["counts"].items()), left=True)
        columns = [text("Question", "question"), _CONDITION, number("Answers", "answers"), number("Mean", "mean", 2)]
        print_table("Questionnaires", [*columns, counts], [answered])
    print_notes(
        "ms/word is per source word. Keys, pauses, waiting, cost and rounds are means per segment.",
        "HTER is of the first response against the accepted text, and BLEU of that text against the reference.",
        "" if report.finished else "Not everyone has finished: see `mtloop study status`.",
    )


def _effects(rows: list[Row]) -> None:
    if not rows:
        return
    effects = [
        [{"condition": row["condition"], "waiting": waiting, **row[key]} for row in rows]
        for key, waiting in (("effect", "counted"), ("effect_without_waiting", "left out"))
    ]
    columns = [
        *(_CONDITION, text("Waiting", "waiting")),
        Column("Time", lambda row: "" if row["percent"] is None else f"{row['percent']:+.1f}%"),
        Column("95%", lambda row: " to ".join(f"{bound:+.1f}%" for bound in row["interval"] or ())),
        *(number("p", "p", 3), number("People", "participants"), text("", "note")),
    ]
    print_table(f"Effect on time against {rows[0]['baseline']}, from a mixed model; p after Holm", columns, effects)
