"""Any report as tables and notes, or as flat rows."""

from mtloop.harness.presenting.agreement_tables import agreement_notes, agreement_tables
from mtloop.harness.presenting.editor_tables import further_notes
from mtloop.harness.presenting.people_tables import import_tables, notes_on_logs, templates_tables
from mtloop.harness.presenting.run_tables import SYSTEM, constraints_tables, replay_tables, sections, simulate_tables
from mtloop.harness.presenting.study_tables import study_tables
from mtloop.harness.reports.report import Report
from mtloop.harness.reports.tables import Column, Row, Table, number, p_value, with_interval

_TABLES = {
    "constraints": constraints_tables,
    "simulate": simulate_tables,
    "replay": replay_tables,
    "study": study_tables,
    "import": import_tables,
    "templates": templates_tables,
    "against": agreement_tables,
}
_NOTES = {
    "constraints": ["p is for BLEU, against the baseline with as many constraints."],
    "simulate": [
        "Cost is the editor's work per segment, up to the finished text.",
        "By hand is what post-editing the system's first response would have cost.",
        "BLEU is of the last response.",
    ],
    "replay": ["p is for TER. Systems that were given words of the reference are tested only against each other."],
    "import": [
        "Cost is a person's work per dialogue. Turns count the first response, and Success is the log's own word.",
        "By hand is what post-editing the first response would have cost, and BLEU is of the last response.",
        "Intervals and tests resample sentences with all their dialogues, so they hold for these people alone.",
    ],
    "templates": [
        "Each answer is scored against the text that the person accepted. Exact is the share that needs no edit.",
        "Cost is what finishing the answer by hand would take. The person's earlier work is not in it.",
        "Intervals and tests resample sentences with all their templates.",
    ],
    "study": [
        "ms/word is per source word. Keys, pauses, waiting, cost and rounds are means per segment.",
        "HTER is of the first response against the accepted text, and BLEU of that text against the reference.",
    ],
}
_TIMES = {
    "constraints": "ms is the median time of a response.",
    "simulate": "ms is the median wait after a revision.",
    "replay": "ms is the median time of a response.",
    "templates": "ms is the median time of a response.",
}


def tables_of(report: Report) -> list[Table]:
    """The first is the main one."""
    if report.run is None:
        return [_score_table(report.rows[0])]
    tables = _TABLES[report.settings["experiment"]](report)
    for name in [key.removeprefix("scored_") for key in report.rows[0] if key.startswith("scored_")]:
        figure = [*with_interval("Mean", f"score_{name}", 3), p_value(f"score_{name}")]
        columns = [number("Constraints", "constraints"), SYSTEM, *figure, number("Scored", f"scored_{name}")]
        tables.append(Table(f"Imported: {name}", columns, sections(report.rows)))
    return tables


def notes_on(report: Report) -> list[str]:
    if report.run is None:
        return []
    experiment, rows = report.settings["experiment"], report.rows
    if experiment == "against":
        return agreement_notes(report)
    baselines = dict.fromkeys(row["baseline"] for row in rows if row["baseline"])
    timed = any(row["ms_median"] is not None for row in rows)
    unfinished = "This run is not finished: repeat its command with --resume."
    notes = [
        report.provenance.get("caveat", ""),
        *_NOTES[experiment],
        *notes_on_logs(report),
        "Consistency is the share of the words left alone by the editor that the next response still has."
        if any(row.get("consistency") is not None for row in rows)
        else "",
        *further_notes(report.settings, rows),
        _TIMES.get(experiment, "") if timed else "",
        f"Baseline: {', '.join(baselines)}. Tests are paired, with Holm's correction." if baselines else "",
        "No latency is measured with --batch." if report.settings.get("batch", 1) > 1 else "",
        "Outliers are times far from a person's usual. They count: the dashboard lists them."
        if any(row.get("outliers") for row in rows)
        else "",
        "Times of different runs do not compare." if len({row["run"] for row in rows}) > 1 else "",
        "Systems differ in their segments. Each figure is of its own, and p of those shared with the baseline."
        if any(row.get("on_shared") for row in rows)
        else "",
        "" if report.finished else "Not everyone has finished." if experiment == "study" else unfinished,
    ]
    return [note for note in notes if note]


def flat_rows(report: Report) -> list[Row]:
    """One level, and the same keys in each. A figure's interval and p stand beside it."""
    caveat = {key: value for key, value in report.provenance.items() if key == "caveat"}
    rows = [_flat(row) | {"cost_definition": report.settings.get("cost")} | caveat for row in report.rows]
    keys = dict.fromkeys(key for row in sorted(rows, key=len, reverse=True) for key in row)
    return [{key: row.get(key) for key in keys} for row in rows]


def _flat(row: Row) -> Row:
    flat: Row = {}
    for key, value in row.items():
        if key in ("intervals", "p", "on_shared", "curve") and isinstance(value, dict | list):
            continue
        if isinstance(value, dict):
            flat |= {f"{key}_{inner}": part for inner, part in value.items() if inner != "interval"}
        elif key == "editors":
            flat[key] = "; ".join(value)
        elif not key.startswith("effect"):
            flat[key] = value
        if bounds := value.get("interval") if isinstance(value, dict) else row["intervals"].get(key):
            flat[f"{key}_low"], flat[f"{key}_high"] = bounds
        if key in row.get("p", ()):
            flat[f"{key}_p"] = row["p"][key]
    return flat


def _score_table(row: Row) -> Table:
    names = {"bleu": "BLEU", "chrf": "chrF", "ter": "TER"}
    scores = [column for key, name in names.items() for column in with_interval(name, key, 2)]
    edits = Column("Edits/words", lambda row: f"{row['ter_edits']}/{row['ter_words']}")
    return Table(f"{row['system']}: {row['segments']} segments", [*scores, edits], [[row]])
