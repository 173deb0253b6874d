"""A report as tables for the terminal."""

from itertools import groupby
from typing import TYPE_CHECKING

from mtloop.cli.printing import Column, Row, number, p_value, print_notes, print_table, text, with_interval
from mtloop.cli.study_tables import print_study

if TYPE_CHECKING:
    from mtloop import Report

_SYSTEM = text("System", "system")
_FAILED = Column("Failed", lambda row: str(row["failed"] or ""))
# Rounded down, so that one breach in a thousand never reads as none.
_KEPT = Column("Kept", lambda row: "" if row["kept"] is None else f"{int(round(row['kept'] * 1000, 6)) / 1000:.3f}")


def print_report(report: "Report", as_json: bool) -> None:
    if as_json:
        print(report.to_json())
        return
    if report.run is None:
        scores = [
            column
            for key, name in (("bleu", "BLEU"), ("chrf", "chrF"), ("ter", "TER"))
            for column in with_interval(name, key, 2)
        ]
        edits = Column("Edits/words", lambda row: f"{row['ter_edits']}/{row['ter_words']}")
        print_table(
            f"{report.rows[0]['system']}: {report.rows[0]['segments']} segments", [*scores, edits], [report.rows]
        )
    elif report.settings["experiment"] == "study":
        print_study(report)
        _attached(report)
    else:
        {"constraints": _constraints, "simulate": _simulate, "replay": _replay}[report.settings["experiment"]](report)
        print_notes(*_cautions(report))
        _attached(report)
    print_notes(*report.signatures.values())


def _constraints(report: "Report") -> None:
    columns = [
        *(number("Constraints", "constraints"), _SYSTEM, *with_interval("BLEU", "bleu", 2), p_value("bleu")),
        *(number("chrF", "chrf", 2), number("TER", "ter", 2), _KEPT, _FAILED, *with_interval("ms", "ms_median", 0)),
    ]
    print_table(_title(report), [*columns, *_counts(report)], _sections(report.rows))
    print_notes(
        "p is for BLEU, against the baseline with as many constraints.",
        "ms is the median time of a response." if report.settings["batch"] == 1 else "",
    )


def _simulate(report: "Report") -> None:
    digits = 3 if report.settings["cost"] == "ksmr" else 1
    columns = [
        *(
            _SYSTEM,
            *with_interval("Cost", "cost", digits),
            p_value("cost"),
            number("By hand", "post_editing_cost", digits),
        ),
        *(number("Rounds", "rounds", 1), number("BLEU", "bleu", 1), _KEPT, _FAILED, number("ms", "ms_median")),
    ]
    print_table(f"{_title(report)}, {report.settings['cost']} cost", [*columns, *_counts(report)], [report.rows])
    curves = [[{"system": row["system"], **point} for point in row["curve"]] for row in report.rows]
    steps = [number("Round", "round"), number("Cost so far", "cost", digits), number("BLEU", "bleu", 1)]
    print_table("Round by round", [_SYSTEM, *steps, number("ms so far", "ms")], curves)
    print_notes(
        "Cost is the editor's work per segment, up to the finished text.",
        "By hand is what post-editing the system's first response would have cost.",
        "BLEU is of the last response.",
        "ms is the median wait after a revision." if report.settings["batch"] == 1 else "",
    )


def _replay(report: "Report") -> None:
    sections = _sections(report.rows)
    columns = [
        *(
            _SYSTEM,
            text("Given", "given"),
            *with_interval("TER", "ter", 2),
            p_value("ter"),
            *with_interval("BLEU", "bleu", 2),
        ),
        *(_KEPT, _FAILED, number("ms", "ms_median")),
    ]
    print_table(_title(report), [*columns, *_counts(report)], sections)
    segments = [number(key.title(), key) for key in ("modified", "improved", "worsened")]
    templates = [number("Empty templates", "templates_empty"), number("No blank", "templates_without_blank")]
    print_table(
        "Segments, against the draft", [_SYSTEM, *segments, number("Precision", "precision", 2), *templates], sections
    )
    edits = [
        [{"system": row["system"], "edits": label, **row[key]} for row in report.rows]
        for key, label in (("edits_made", "made to the draft"), ("edits_left", "left to make"))
    ]
    kinds = [number(kind.title(), kind) for kind in report.rows[0]["edits_made"]]
    print_table("TER's edits", [_SYSTEM, text("Edits", "edits"), *kinds], edits)
    print_notes("p is for TER. Systems that were given words of the reference are tested only against each other.")


def _attached(report: "Report") -> None:
    for name in [key.removeprefix("scored_") for key in report.rows[0] if key.startswith("scored_")]:
        figure = [*with_interval("Mean", f"score_{name}", 3), p_value(f"score_{name}")]
        columns = [number("Constraints", "constraints"), _SYSTEM, *figure, number("Scored", f"scored_{name}")]
        print()
        print_table(f"Imported: {name}", columns, [report.rows])


def _title(report: "Report") -> str:
    settings, segments = report.settings, max(row["segments"] for row in report.rows)
    return f"Run {report.run}: {settings['experiment']}, {settings['pair']}, {segments} segments"


def _counts(report: "Report") -> list[Column]:
    return [] if report.finished else [number("Segments", "segments"), number("Shared", "shared_segments")]


def _sections(rows: list[Row]) -> list[list[Row]]:
    return [list(group) for _, group in groupby(sorted(rows, key=lambda row: row["group"]), lambda row: row["group"])]


def _cautions(report: "Report") -> list[str]:
    baselines = dict.fromkeys(row["baseline"] for row in report.rows if row["baseline"])
    return [
        f"Baseline: {', '.join(baselines)}. Tests are paired, with Holm's correction." if baselines else "",
        "No latency is measured with --batch." if report.settings["batch"] > 1 else "",
        "" if report.finished else "This run is not finished: repeat its command with --resume.",
    ]
