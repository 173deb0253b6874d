"""The figures and tables of a job. A row has each only if its run had the tags, terms or matches that it is about."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypedDict

import numpy as np

from mtloop.harness.core.languages import Pair
from mtloop.harness.measures.jobs import BestMatch, IntactTags, Recall, TermsUsed
from mtloop.harness.measures.measure import Measure
from mtloop.harness.measures.statistics import Floats, ratio
from mtloop.harness.reports.columns import CONSTRAINTS, SYSTEM, p_value, rounded_down, with_interval
from mtloop.harness.reports.comparison import Comparison
from mtloop.harness.reports.metrics import Metric, cost_metric, mean_of
from mtloop.harness.reports.report import Results, Row
from mtloop.harness.reports.rounds import Mask, Rounds, Values
from mtloop.harness.reports.tables import AnyTable, Column, Table, number, text

BY_MATCH, ALONG_JOB = "cost_by_match", "cost_along_job"  # keys of a row

# As CAT tools bill them. Each band has its least percentage.
_BANDS = {"100%": 100, "95–99%": 95, "85–94%": 85, "75–84%": 75, "50–74%": 50, "No match": 0}
_MOST_STRETCHES = 10
_SHORTEST_STRETCH = 5  # segments


class PartCost(TypedDict):
    """The mean cost of a match band, or of a stretch of the job."""

    part: str
    segments: int
    cost: float


def terms_used(comparison: Comparison) -> TermsUsed:
    return TermsUsed(Pair.parse(comparison.settings.pair).target, comparison.words.tagged)


def _recall(comparison: Comparison) -> Recall:
    segments = partial(comparison.store.segments, comparison.run.id)
    return Recall(segments, Pair.parse(comparison.settings.pair).target, comparison.words)


def share_of(counts: Floats) -> Values:
    """Of those found and all, for each dialogue. One that has none is left out."""
    return Values(np.where(counts[:, 1:] > 0, counts, np.nan), ratio)


def _share(key: str, label: str, noun: str, unit: str, counts: Callable[[Rounds], Floats]) -> Metric:
    def metric(values: Callable[[Rounds], Values], per_segment: Metric | None = None) -> Metric:
        return Metric(
            key=key,
            label=label,
            noun=noun,
            values=values,
            unit=unit,
            digits=3,
            lower_is_better=False,
            covers_all_segments=False,
            per_segment=per_segment,
        )

    def values(rounds: Rounds) -> Values:
        return share_of(counts(rounds))

    return metric(values, metric(lambda rounds: mean_of(np.divide(*values(rounds).table.T))))


def _recalled(*occurrences: int) -> Callable[[Rounds], Floats]:
    return lambda rounds: rounds.added_up(_recall(rounds.comparison)).reshape(-1, 2, 2)[:, occurrences].sum(axis=1)


TERM_SUCCESS = _share(
    "term_success",
    "Terms",
    "term success",
    "share of the source's terms",
    lambda rounds: rounds.added_up(terms_used(rounds.comparison)),
)
TAGS_INTACT = _share(
    "tags_intact", "Tags", "share of intact tags", "share of responses", lambda rounds: rounds.added_up(IntactTags())
)
RECALLS = (
    _share("recall_first", "R0", "recall at first occurrence", "share of words", _recalled(0)),
    _share("recall_second", "R1", "recall at second occurrence", "share of words", _recalled(1)),
    _share("recall_both", "R0+1", "recall at both occurrences", "share of words", _recalled(0, 1)),
)
JOB_METRICS = (TERM_SUCCESS, TAGS_INTACT, *RECALLS)
_NOTES = {
    TERM_SUCCESS.key: "Terms is the share of the source's terms whose translation the first response has, as in WMT25.",
    TAGS_INTACT.key: "Tags is the share of responses to a tagged source that have each tag once, and well nested.",
    RECALLS[0].key: "R0 and R1 are the first response's recall of content words that the job has for the first time "
    "and for the second (Simianer et al. 2019).",
}


def job_metrics(comparison: Comparison) -> list[Metric]:
    settings = comparison.settings
    return [
        *[TERM_SUCCESS] * settings.offers_terms,
        *[TAGS_INTACT] * comparison.words.tagged,
        *RECALLS * settings.offers_matches,
    ]


def job_measures(comparison: Comparison) -> list[Measure]:
    settings = comparison.settings
    measures: list[Measure] = [terms_used(comparison)] if settings.offers_terms else []
    measures += [IntactTags()] if comparison.words.tagged else []
    return [*measures, _recall(comparison), BestMatch()] if settings.offers_matches else measures


def count_job(row: Row, rounds: Rounds) -> None:
    if not rounds.comparison.settings.offers_matches:
        return
    costs = cost_metric(rounds.comparison.settings).values(rounds).table[:, 0]
    # Of several runs that are set side by side, one may have had no memory.
    had_memory = next(run.settings.offers_matches for run in rounds.comparison.runs if run.id == rounds.entry.run)
    for key, parts in ((BY_MATCH, _bands(rounds) if had_memory else ()), (ALONG_JOB, _stretches(rounds))):
        found = [(part, costs[inside]) for part, inside in parts if inside.any()]
        setattr(row, key, [PartCost(part=part, segments=len(one), cost=float(one.mean())) for part, one in found])


def parts_of(row: Row, key: str) -> list[PartCost]:
    return list(getattr(row, key, ()))


def parts_in(rows: Sequence[Row], key: str) -> list[str]:
    """Those that any row has. The bands go from the best to none, whichever rows lack some."""
    found = dict.fromkeys(one["part"] for row in rows for one in parts_of(row, key))
    return [part for part in (_BANDS if key == BY_MATCH else found) if part in found]


def _bands(rounds: Rounds) -> Iterator[tuple[str, Mask]]:
    # Rounded down, so that only the same text is 100%.
    percent = np.floor(np.nan_to_num(rounds.measure(BestMatch())[rounds.first, 0]) * 100 + 1e-9)
    above = np.inf
    for band, least in _BANDS.items():
        yield band, (least <= percent) & (percent < above)
        above = least


def _stretches(rounds: Rounds) -> Iterator[tuple[str, Mask]]:
    """Of the whole job, so that they are the same for all systems, however far each has got."""
    total = rounds.comparison.run.segments
    for stretch in np.array_split(np.arange(total), min(_MOST_STRETCHES, max(total // _SHORTEST_STRETCH, 1))):
        yield f"{stretch[0] + 1}–{stretch[-1] + 1}", np.isin(rounds.segments, stretch)


def shown_metrics(rows: Sequence[Row]) -> list[Metric]:
    return [metric for metric in JOB_METRICS if any(row.value(metric.key) is not None for row in rows)]


def job_tables(results: Results[Row], lowest_p: float) -> list[AnyTable]:
    tables: list[AnyTable] = []
    metrics = shown_metrics(results.rows)
    for title, shown in (
        ("Terms and tags", [one for one in metrics if one not in RECALLS]),
        ("Recall of new words", [one for one in metrics if one in RECALLS]),
    ):
        columns = [
            one for metric in shown for one in (*columns_of(metric), p_value(metric.key, results.rows, lowest_p))
        ]
        if columns:
            tables.append(Table(title, [CONSTRAINTS, SYSTEM, *columns], results.sections(), backs_verdict=True))
    cost = cost_metric(results.settings)
    for key, heading, title in ((BY_MATCH, "Best match", "by match band"), (ALONG_JOB, "Segments", "along the job")):
        if len(parts := parts_in(results.rows, key)) > 1:
            tables.append(_parts_table(f"{cost.title} {title}", heading, key, parts, results.rows, cost.digits))
    return tables


def columns_of(metric: Metric) -> list[Column[Row]]:
    """One broken tag in ten thousand responses must not read as none."""
    figure, interval = with_interval(metric)
    return [
        Column(metric.label, lambda row: rounded_down(row.value(metric.key))) if metric is TAGS_INTACT else figure,
        interval,
    ]


def _parts_table(
    title: str, heading: str, key: str, parts: Sequence[str], rows: Sequence[Row], digits: int
) -> Table[str]:
    """A line for each part, and a column for each system."""
    each = [{one["part"]: one for one in parts_of(row, key)} for row in rows]

    def costs(label: str, own: dict[str, PartCost]) -> Column[str]:
        return number(label, lambda part: own[part]["cost"] if part in own else None, digits)

    def sizes(own: dict[str, PartCost]) -> Column[str]:
        return number("Count", lambda part: own[part]["segments"] if part in own else None)

    columns: list[Column[str]] = [text(heading, str)]
    counted: dict[str, int] = {}
    for row, own in zip(rows, each, strict=True):
        # Learning moves segments to other bands, so a count stands before the systems that it holds for.
        counts = {part: one["segments"] for part, one in own.items()}
        if key == BY_MATCH and counts and counts != counted:
            columns.append(sizes(own))
            counted = counts
        columns.append(costs(row.label, own))
    return Table(title, columns, [parts])


def job_notes(rows: Sequence[Row]) -> list[str]:
    return [_NOTES[metric.key] for metric in shown_metrics(rows) if metric.key in _NOTES]
