"""The table of a benchmark."""

from mtloop.harness.presenting.run_tables import FAILED, SYSTEM
from mtloop.harness.presenting.table import Column, Row, Table, number, text
from mtloop.harness.reports.report import Report


def speed_table(report: Report) -> Table:
    settings, rows = report.settings, report.rows
    others = dict.fromkeys(name for row in rows for name in row["time_over"])
    times = number("Median ms", "ms_median"), number("p95", "ms_p95"), number("Mean", "ms_mean")
    columns = [SYSTEM, text("Work", "work"), number("BLEU", "bleu", 2), FAILED, *times, *map(_over, others)]
    title = f"Run {report.run}: bench, {settings['pair']}, {rows[0]['segments']} segments, {settings['precision']}"
    title += f", shortlist {settings['shortlist']}" if settings["shortlist"] else ""
    title += f", batches of {settings['batch']}" if settings["batch"] > 1 else ""
    return Table(title, columns, [[row for row in rows if row["peer"] == peer] for peer in (False, True)])


def notes_on_speed(report: Report) -> list[str]:
    compared = "mean times" if report.settings["batch"] > 1 else "median times"
    devices = dict.fromkeys(filter(None, (system.get("device") for system in report.provenance["systems"].values())))
    return [
        "A round is the answer to a simulated editor's revision, and its BLEU that of the last response.",
        f"÷ gives the ratio of {compared} with its 95% interval: below 1, this row is the faster.",
        f"On {' and '.join(devices)}." if devices else "",
        "" if report.finished else "This run is not finished.",
    ]


def _over(other: str) -> Column:
    def cell(row: Row) -> str:
        if (ratio := row["time_over"].get(other)) is None or ratio["value"] is None:
            return ""
        bounds = "–".join(f"{bound:.2f}" for bound in ratio["interval"] or ())
        return f"{ratio['value']:.2f}" + (f" ({bounds})" if bounds else "")

    return Column(f"÷ {other}", cell)
