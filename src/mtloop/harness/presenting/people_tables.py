"""The tables of imported logs, and of people's templates replayed."""

from dataclasses import replace

from mtloop.harness.presenting.editor_tables import further_columns
from mtloop.harness.presenting.run_tables import CONSISTENCY, FAILED, KEPT, SYSTEM, cost_digits, curve_table, sections
from mtloop.harness.reports.report import Report
from mtloop.harness.reports.tables import Column, Table, number, p_value, text, with_interval

_LAST = 5  # a few dialogues run to dozens of rounds
BY_HAND = (
    "The cost of post-editing is computed, with whole words retyped. People also mend words, "
    "so not all that they save is the system's doing."
)


def import_tables(report: Report) -> list[Table]:
    settings, digits = report.settings, cost_digits(report.settings["cost"])
    work = [
        *(SYSTEM, Column("People", lambda row: str(len(row["editors"]))), number("Dialogues", "dialogues")),
        *(*with_interval("Cost", "cost", digits), p_value("cost"), number("Turns", "turns", 2)),
        number("Success", "success", 3),
        *further_columns(),
    ]
    responses = [
        *(SYSTEM, Column("Not logged", lambda row: str(row["unlogged"] or ""))),
        *(number("By hand", "post_editing_cost", digits), number("BLEU", "bleu", 1), KEPT, CONSISTENCY),
    ]
    curve = curve_table(report)
    title = f"Run {report.run}: people editing towards a given reference with {settings['origin']}'s own models"
    return [
        Table(f"{title}, {settings['pair']}, {settings['cost']} cost", work, [report.rows]),
        Table("The logged responses", responses, [report.rows]),
        replace(curve, title=f"{curve.title}, to round {_LAST}", sections=[one[: _LAST + 1] for one in curve.sections]),
    ]


def templates_tables(report: Report) -> list[Table]:
    settings = report.settings
    columns = [
        *(SYSTEM, text("Given", "given"), *with_interval("TER", "ter", 2), p_value("ter"), number("BLEU", "bleu", 2)),
        *(number("Exact", "exact", 3), *with_interval("Cost", "cost", cost_digits(settings["cost"])), p_value("cost")),
        *further_columns(),
        *(KEPT, FAILED, number("ms", "ms_median"), *([] if report.finished else [number("Templates", "segments")])),
    ]
    templates, sentences = (max(row[key] for row in report.rows) for key in ("segments", "sentences"))
    runs = ", ".join(dict.fromkeys(str(row["run"]) for row in report.rows))
    title = (
        f"Run {runs}: {templates} templates that people made in run {settings['from_run']}, on {sentences} sentences"
    )
    given = " that they edited towards a given reference" if "caveat" in report.provenance else ""
    return [Table(f"{title}{given}, {settings['pair']}, {settings['cost']} cost", columns, sections(report.rows))]


def notes_on_logs(report: Report) -> list[str]:
    """What only imported runs need said."""
    rows = report.rows
    unlogged = any(row.get("unlogged") for row in rows)
    return [
        BY_HAND if report.settings["experiment"] == "import" else "",
        "Not logged counts the dialogues that lack responses. They are in Cost, Turns and Success, and in no figure "
        "of responses."
        if unlogged
        else "",
        "The logs lack some text that was typed over, so the paper cost may be too low: --cost imtlab is exact."
        if unlogged and report.settings["cost"] == "paper"
        else "",
        "The systems had different people, so a difference may be the people's."
        if len({tuple(row.get("editors", ())) for row in rows}) > 1
        else "",
    ]
