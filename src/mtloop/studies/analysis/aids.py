"""What people did with a job's aids, and with the way back in a document. docs/reference/study-data.md has each key."""

from collections.abc import Iterator, Sequence

from mtloop.harness.reports.columns import figure
from mtloop.harness.reports.comparison import Comparison
from mtloop.harness.reports.metrics import Metric
from mtloop.harness.reports.tables import Column, Table, text
from mtloop.studies.analysis.rows import StudyRow, logged

TERMS_SHOWN = logged("terms_shown", "Terms", 2)
TERMS_INSERTED = logged("terms_inserted", "inserted", 2)
MATCHES_SHOWN = logged("matches_shown", "Matches", 2)
MATCHES_INSERTED = logged("matches_inserted", "inserted", 2)
FIRST_WAIT = logged("first_wait_ms", "First response ms", 0)
RETURNS = logged("returns", "Returns", 2)

_USE = (TERMS_SHOWN, TERMS_INSERTED, MATCHES_SHOWN, MATCHES_INSERTED)


def metrics_of(comparison: Comparison) -> list[Metric]:
    """Only those that the study can have."""
    design = comparison.run.settings.json
    keys = {key for condition in design["conditions"] for key, value in condition.items() if value}
    return [
        *(_USE if keys & {"glossary", "memory", "learn"} else ()),
        *([FIRST_WAIT] if "learn" in keys else ()),
        *([RETURNS] if design.get("documents") else ()),
    ]


def aids_table(rows: Sequence[StudyRow]) -> Table[StudyRow]:
    condition: Column[StudyRow] = text("Condition", lambda row: row.condition)
    return Table("Aids, per segment", [condition, *map(figure, (*_USE, FIRST_WAIT))], [rows])


def aids_notes(rows: Sequence[StudyRow]) -> Iterator[str]:
    if any(row.value(TERMS_INSERTED.key) or row.value(MATCHES_INSERTED.key) for row in rows):
        yield (
            "The cost counts an inserted term or match as typed, as it does pasted text. Judge aids by time and keys."
        )
    if any(row.value(FIRST_WAIT.key) is not None for row in rows):
        yield "First response ms is the wait before a segment, while the system learns and answers. It is in no time."
    if any(row.value(RETURNS.key) is not None for row in rows):
        yield "Returns counts how often an accepted segment was opened again. That work is in the segment's figures."
