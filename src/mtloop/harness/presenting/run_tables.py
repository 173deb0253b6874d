"""The tables of runs with simulated or replayed editors."""

from itertools import groupby

from mtloop.harness.presenting.editor_tables import further_columns
from mtloop.harness.reports.report import Report
from mtloop.harness.reports.tables import Column, Row, Table, number, p_value, text, with_interval

SYSTEM = text("System", "label")
FAILED = Column("Failed", lambda row: str(row["failed"] or ""))
KEPT = Column("Kept", lambda row: _rounded_down(row["kept"]))
CONSISTENCY = Column("Consistency", lambda row: _rounded_down(row.get("consistency")))


def constraints_tables(report: Report) -> list[Table]:
    columns = [
        *(number("Constraints", "constraints"), SYSTEM, *with_interval("BLEU", "bleu", 2), p_value("bleu")),
        *(number("chrF", "chrf", 2), number("TER", "ter", 2), KEPT, FAILED, *with_interval("ms", "ms_median", 0)),
        *further_columns(),
    ]
    return [Table(_title(report), [*columns, *_counts(report)], sections(report.rows))]


def simulate_tables(report: Report) -> list[Table]:
    digits = cost_digits(report.settings["cost"])
    cost = *with_interval("Cost", "cost", digits), p_value("cost"), number("By hand", "post_editing_cost", digits)
    others = number("Rounds", "rounds", 1), number("BLEU", "bleu", 1), KEPT, CONSISTENCY, FAILED
    editor = "" if report.settings.get("editor", "oracle") == "oracle" else f", editor {report.settings['editor']}"
    title = f"{_title(report)}{editor}, {report.settings['cost']} cost"
    return [
        Table(
            title,
            [SYSTEM, *cost, *further_columns(), *others, number("ms", "ms_median"), *_counts(report)],
            [report.rows],
        ),
        curve_table(report),
    ]


def curve_table(report: Report) -> Table:
    curves = [[{"label": row["label"], **point} for point in _thinned(row["curve"])] for row in report.rows]
    cost = number("Cost so far", "cost", cost_digits(report.settings["cost"]))
    steps = [number("Round", "round"), cost, number("BLEU", "bleu", 1), number("ms so far", "ms")]
    return Table("Round by round", [SYSTEM, *steps], curves)


def _thinned(curve: list[Row]) -> list[Row]:
    """The first ten rounds, then every tenth and the last, as a typist takes hundreds."""
    return [point for point in curve if point["round"] < 10 or point["round"] % 10 == 0 or point is curve[-1]]


def replay_tables(report: Report) -> list[Table]:
    scores = *with_interval("TER", "ter", 2), p_value("ter"), *with_interval("BLEU", "bleu", 2)
    columns = [SYSTEM, text("Given", "given"), *scores, KEPT, FAILED, number("ms", "ms_median"), *_counts(report)]
    columns += further_columns()
    segments = [number(key.title(), key) for key in ("modified", "improved", "worsened")]
    templates = [number("Empty templates", "templates_empty"), number("No blank", "templates_without_blank")]
    edits = [
        [{"label": row["label"], "edits": label, **row[key]} for row in report.rows]
        for key, label in (("edits_made", "made to the draft"), ("edits_left", "left to make"))
    ]
    kinds = [number(kind.title(), kind) for kind in report.rows[0]["edits_made"]]
    against_draft = [SYSTEM, *segments, number("Precision", "precision", 2), *templates]
    return [
        Table(_title(report), columns, sections(report.rows)),
        Table("Segments, against the draft", against_draft, sections(report.rows)),
        Table("TER's edits", [SYSTEM, text("Edits", "edits"), *kinds], edits),
    ]


def cost_digits(definition: str) -> int:
    return 3 if definition == "ksmr" else 1


def sections(rows: list[Row]) -> list[list[Row]]:
    return [list(group) for _, group in groupby(sorted(rows, key=lambda row: row["group"]), lambda row: row["group"])]


def _rounded_down(share: float | None) -> str:
    """So that one breach in a thousand never reads as none."""
    return "" if share is None else f"{int(round(share * 1000, 6)) / 1000:.3f}"


def _title(report: Report) -> str:
    settings, segments = report.settings, max(row["segments"] for row in report.rows)
    runs = list(dict.fromkeys(str(row["run"]) for row in report.rows))
    named = f"Run{'s' * (len(runs) > 1)} {', '.join(runs)}"
    return f"{named}: {settings['experiment']}, {settings['pair']}, {segments} segments"


def _counts(report: Report) -> list[Column]:
    return [] if report.finished else [number("Segments", "segments"), number("Shared", "shared_segments")]
