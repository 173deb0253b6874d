"""The table of a benchmark."""

from collections.abc import Sequence

from mtloop.harness.presenting.run_tables import FAILED, SYSTEM
from mtloop.harness.reports.report import Report
from mtloop.harness.reports.tables import Column, Row, Table, number, text


def speed_table(report: Report) -> Table:
    settings, rows = report.settings, report.rows
    peers = [row["label"] for row in rows if row["peer"]]
    alone = [row["label"] for row in rows if not row["peer"] and row["batch"] < settings["batch"]]
    times = number("Median ms", "ms_median", 1), number("p95", "ms_p95", 1), number("Mean", "ms_mean", 1)
    ratios = _over("one at a time", alone), *(_over(peer, [peer]) for peer in peers)
    columns = [SYSTEM, text("Work", "work"), number("BLEU", "bleu", 2), FAILED, *times, *ratios]
    title = f"Run {report.run}: bench, {settings['pair']}, {rows[0]['segments']} segments, {settings['precision']}"
    title += f", shortlist {settings['shortlist']}" if settings["shortlist"] else ""
    title += f", batches of up to {settings['batch']}" if settings["batch"] > 1 else ""
    return Table(title, columns, [[row for row in rows if row["peer"] == peer] for peer in (False, True)])


def notes_on_speed(report: Report) -> list[str]:
    settings, rows, systems = report.settings, report.rows, report.provenance["systems"]
    batched, fast = settings["batch"] > 1, settings["precision"] != "fp32" or settings["shortlist"]
    devices = dict.fromkeys(filter(None, (system.get("device") for system in systems.values())))
    unset = [name for name, system in systems.items() if "precision" not in system]
    notes = {
        "A round is the answer to a simulated editor's revision, and its BLEU that of the last response.": any(
            row["work"] == "round" for row in rows
        ),
        f"÷ gives the ratio of {'mean' if batched else 'median'} times with its 95% interval: "
        "below 1, this row is the faster.": any(row["time_over"] for row in rows),
        "Mean is a batch's time for each response. An interval takes five batches.": batched,
        f"The precision and the shortlist do not apply to {'; '.join(unset)}.": fast and unset,
        f"On {' and '.join(devices)}.": devices,
        "This run is not finished.": not report.finished,
    }
    return [note for note, applies in notes.items() if applies]


def _over(heading: str, labels: Sequence[str]) -> Column:
    def cell(row: Row) -> str:
        ratio = next((row["time_over"][label] for label in labels if label in row["time_over"]), None)
        if ratio is None or ratio["value"] is None:
            return ""
        bounds = "–".join(f"{bound:.2f}" for bound in ratio["interval"] or ())
        return f"{ratio['value']:.2f}" + (f" ({bounds})" if bounds else "")

    return Column(f"÷ {heading}", cell)
