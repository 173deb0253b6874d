"""Scores translations that were made elsewhere. Nothing is stored."""

from collections.abc import Sequence

import numpy as np

from mtloop.harness.core.dialogue import Segment
from mtloop.harness.core.errors import InputError
from mtloop.harness.core.fields import Json
from mtloop.harness.core.progress import progress_bar
from mtloop.harness.core.tags import placeholders
from mtloop.harness.core.tokenization import warn_if_tokenized
from mtloop.harness.data import testset
from mtloop.harness.data.dataset import Record
from mtloop.harness.data.formats.inline_codes import Numbering, pieces_of_text
from mtloop.harness.data.outputs import translations_in
from mtloop.harness.data.testset import (
    Columns,
    Data,
    References,
    Text,
    name_of,
    refuse_long,
    refuse_long_references,
    side_by_side,
)
from mtloop.harness.experiments.settings import Reading
from mtloop.harness.measures.jobs import IntactTags, TermsUsed
from mtloop.harness.measures.scores import Scoring, count_references, ter_counts, unspaced_script
from mtloop.harness.measures.statistics import Figure, Floats, mean, ratio, summed
from mtloop.harness.plugins.scorers import OwnMetric, signatures_of
from mtloop.harness.reports.columns import with_interval
from mtloop.harness.reports.jobs import TAGS_INTACT, TERM_SUCCESS, columns_of, job_notes, shown_metrics
from mtloop.harness.reports.metrics import SCORES, attached_metric
from mtloop.harness.reports.report import Report, Results, Row, laid_out_by
from mtloop.harness.reports.tables import Column, Layout, Table

_LINES_AT_ONCE = 500


class ScoreRow(Row):
    ter_edits: int
    ter_words: float


def score_texts(
    hypothesis: Text,
    reference: References | None,
    data: Data | None,
    columns: Columns | None,
    reading: Reading,
    metrics: Sequence[OwnMetric],
) -> Report:
    names = {"hypothesis": name_of(hypothesis, "hypothesis")} | testset.names_of(data, columns, reference=reference)
    hypothesis = translations_in(hypothesis, reading.languages, reading.encoding)
    if data is None:
        assert reference is not None
        if wanting := [metric.name for metric in metrics if metric.needs_sources]:
            raise InputError(f"The metric {wanting[0]} reads the sources: give --data, or use `mtloop compare`.")
        sides = {"hypothesis": hypothesis} | testset.reference_sides(reference)
        rows = list(side_by_side(sides, reading.encoding))[: reading.limit]
        rows = list(map(_with_placeholders, rows)) if reading.keeps_tags else rows
        segments = [
            testset.segment_of(Record("", row[1], other_references=row[2:]), position)
            for position, row in enumerate(rows)
        ]
        return _scored([row[0] for row in rows], segments, names, reading, metrics)
    found = testset.read_data(
        data, columns or (), None, reading.languages, reading.encoding, reading.limit, reading.keeps_tags
    )
    texts = testset.lines_for(found, hypothesis, "hypothesis", reading.encoding)
    reading = reading.model_copy(update={"tokenized": reading.tokenized or found.tokenized})
    return _scored([texts[one.position] for one in found.segments], list(found.segments), names, reading, metrics)


def _with_placeholders(row: tuple[str, ...]) -> tuple[str, ...]:
    """With no source, the tags are numbered as the first reference has them."""
    hypothesis, reference, *others = row
    numbering = Numbering(pieces_of_text(reference))
    return numbering.read(hypothesis), numbering.source, *map(numbering.read, others)


def score_layout(report: Report) -> Layout:
    results = Results(report, ScoreRow)
    (row,) = results.rows
    columns: list[Column[ScoreRow]] = [column for metric in SCORES for column in with_interval(metric, 2)]
    columns.append(Column("Edits/words", lambda row: f"{row.ter_edits}/{row.ter_words}"))
    columns += [column for metric in shown_metrics([row]) for column in columns_of(metric)]
    for name in results.attached:
        columns += with_interval(attached_metric(name, results.provenance), heading=name)
    return Layout([Table(f"{row.system}: {row.segments} segments", columns, [[row]])], job_notes([row]))


def _scored(
    texts: Sequence[str], segments: Sequence[Segment], names: Json, reading: Reading, metrics: Sequence[OwnMetric]
) -> Report:
    if not texts:
        raise InputError(
            f"There are no lines in {names['hypothesis']} and {names['reference']}: give one sentence a line."
        )
    refuse_long(texts, names["hypothesis"])
    refuse_long_references(segments, names["reference"])
    references = [segment.reference for segment in segments]
    if not reading.tokenized:
        warn_if_tokenized(references, names["reference"])
    script = unspaced_script(reading.languages.target, references)
    count = count_references(len(segment.references) for segment in segments)
    scoring = Scoring(reading.tokenized, script, reading.ter, reading.ignore_case, count, reading.keeps_tags)
    if reading.ter == "pyter3":
        scoring.refuse_long_for_pyter((one, [text]) for one, text in zip(segments, texts, strict=True))
    scores = scoring.scores()
    places, figures = np.arange(len(texts), dtype=float), {}
    rows = [(text, *one.references) for text, one in zip(texts, segments, strict=True)]
    portions: list[list[Floats]] = []
    with progress_bar("Scoring", len(rows)) as advance:
        for start in range(0, len(rows), _LINES_AT_ONCE):
            portions.append([score.table(rows[start : start + _LINES_AT_ONCE]) for score in scores.values()])
            advance(len(portions[-1][0]))
    for (name, score), *tables in zip(scores.items(), *portions, strict=True):
        figures[name] = Figure(places, np.vstack(tables), summed(score.total))
    counts = {"system": names["hypothesis"], "segments": len(texts), "failed": 0}
    row = ScoreRow.of(counts | ter_counts(*figures["ter"].table.sum(axis=0)))
    for metric in metrics:
        values = metric.score([segment.source for segment in segments], texts, references)
        figures[f"score_{metric.name}"] = Figure(places, np.array(values)[:, None], mean)
        row.record(f"scored_{metric.name}", len(values))
    terms = TermsUsed(reading.languages.target, reading.keeps_tags)
    counted = {
        TERM_SUCCESS: [terms.count(text, one.terms) for text, one in zip(texts, segments, strict=True) if one.terms],
        TAGS_INTACT: [
            IntactTags().count(text, tagged)
            for text, one in zip(texts, segments, strict=True)
            if reading.keeps_tags and placeholders(tagged := one.source or one.reference)
        ],
    }
    for share, found in counted.items():
        if found:
            figures[share.key] = Figure(places[: len(found)], np.array(found, float), ratio)
    row.record_figures(figures, reading.seed)
    signatures = {name: score.published_signature for name, score in scores.items()}
    signatures |= {TERM_SUCCESS.key: terms.published_signature} if TERM_SUCCESS.key in figures else {}
    described = {metric.name: metric.described for metric in metrics}
    report = Report(
        run=None,
        settings=names | reading.model_dump(),
        rows=[row.json],
        signatures=signatures | signatures_of(described),
        provenance={"metrics": described} if metrics else {},
    )
    return laid_out_by(report, score_layout)
