"""The lists of runs and of participants."""

from pathlib import Path

from mtloop.harness.reports.tables import Column, Row, Table, number, text


def runs_table(title: str, rows: list[Row]) -> Table:
    columns = [
        *(number("Run", "run"), text("Name", "name"), text("Started", "started"), text("Experiment", "experiment")),
        *(text("Pair", "pair"), number("Segments", "segments")),
        Column("Done", lambda row: f"{100 * row['dialogues'] // max(row['dialogues_planned'], 1)}%"),
        Column("Source", lambda row: Path(row["source"]).name, left=True),
        Column("Systems", lambda row: "; ".join(row["systems"]), left=True),
    ]
    return Table(title, columns, [rows])


def participants_table(title: str, rows: list[Row]) -> Table:
    columns = [
        *(text("Participant", "participant"), text("State", "state"), text("Condition", "condition")),
        Column("Segments", lambda row: f"{row['segments_done']}/{row['segments']}" if row["segments"] else ""),
        text("Last seen", "last_seen"),
    ]
    return Table(title, columns, [rows])
