"""What people did with a job's aids, and with the way back in a document. docs/reference/study-data.md has each key."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from mtloop.harness.core.aids import offer_of
from mtloop.harness.reports.columns import figure
from mtloop.harness.reports.comparison import Comparison
from mtloop.harness.reports.jobs import TERM_SUCCESS, share_of, terms_used
from mtloop.harness.reports.metrics import Metric
from mtloop.harness.reports.rounds import Values
from mtloop.harness.reports.tables import Column, Table, text
from mtloop.studies.analysis.rows import StudyRow, logged, of_work
from mtloop.studies.analysis.work import Work


def _terms_in_accepted(work: Work) -> Values:
    count = terms_used(work.comparison).count
    counts = [count(dialogue.closing.text, offer_of(dialogue).terms) for dialogue in work.dialogues]
    return share_of(np.array(counts, float).reshape(-1, 2))


TERMS_USED = replace(
    TERM_SUCCESS,
    key="term_success_accepted",
    label="Term success",
    values=of_work(_terms_in_accepted),
    per_segment=None,
)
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
        *([TERMS_USED] if "glossary" in keys else ()),
        *([FIRST_WAIT] if "learn" in keys else ()),
        *([RETURNS] if design.get("documents") else ()),
    ]


def aids_table(rows: Sequence[StudyRow]) -> Table[StudyRow]:
    condition: Column[StudyRow] = text("Condition", lambda row: row.condition)
    return Table("Aids, per segment", [condition, *map(figure, (*_USE, TERMS_USED, FIRST_WAIT))], [rows])


def aids_notes(rows: Sequence[StudyRow]) -> Iterator[str]:
    if any(row.value(TERMS_INSERTED.key) or row.value(MATCHES_INSERTED.key) for row in rows):
        yield (
            "The cost counts an inserted term or match as typed, as it does pasted text. Judge aids by time and keys."
        )
    if any(row.value(TERMS_USED.key) is not None for row in rows):
        yield "Term success is the share of the source's terms whose translation is in the accepted text."
    if any(row.value(FIRST_WAIT.key) is not None for row in rows):
        yield (
            "First response ms is the wait before a segment, as the system learns and answers. It is in no other "
            "figure: not in Words/h, in Waiting ms, or in the effect with waiting counted."
        )
    if any(row.value(RETURNS.key) is not None for row in rows):
        yield "Returns counts how often an accepted segment was opened again. That work is in the segment's figures."
