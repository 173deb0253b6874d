"""A ranking of systems by forecast time: its figures, its table, and its sentence."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from mtloop.harness.measures.clusters import LEVEL
from mtloop.harness.measures.statistics import Floats, ratio, summed
from mtloop.harness.reports.columns import FAILED, KEPT, SYSTEM, figure, p_value, with_interval
from mtloop.harness.reports.forecasts import forecast_notes
from mtloop.harness.reports.metrics import CHRF, MS_MEDIAN, ROUNDS, SCORES, Metric, attached_metric, cost_metric
from mtloop.harness.reports.report import Results, Row
from mtloop.harness.reports.rounds import Rounds, Values
from mtloop.harness.reports.tables import Column, Table, number, text

POST_EDITING = "post-editing"
_SECONDS_IN_AN_HOUR = 3600
_MOST_NAMED = 3  # systems, in the sentence


class RankingRow(Row):
    editor: str  # the way of working
    tried: dict[str, float]  # each way's forecast seconds per segment of the slice
    cluster: int
    cluster_p: float | None  # of the line between it and the next row
    cost: float | None
    words_per_hour: float | None
    saving: float | None


def _seconds(rounds: Rounds) -> tuple[Floats, Floats]:
    """For each dialogue, with the system and from scratch."""
    forecast = rounds.comparison.forecast
    counts = rounds.measure(forecast.counts)
    return rounds.totals(forecast.seconds(counts)), forecast.from_scratch(counts)[rounds.first]


def _words_per_hour(rounds: Rounds) -> Values:
    words = rounds.comparison.source_words[rounds.segments.astype(int)]
    return Values(np.column_stack([_SECONDS_IN_AN_HOUR * words, _seconds(rounds)[0]]), ratio)


@summed
def _share_saved(sums: Floats) -> Floats:
    """Nothing is saved where a system is slower than none."""
    return np.asarray(np.maximum(1 - sums[:, 0] / np.where(sums[:, 1] > 0, sums[:, 1], np.nan), 0))


WORDS_PER_HOUR = Metric(
    key="words_per_hour",
    label="Words/h",
    noun="forecast speed",
    values=_words_per_hour,
    unit="source words an hour",
    digits=0,
    lower_is_better=False,
)
SAVING = Metric(
    key="saving",
    label="Saving",
    noun="forecast saving",
    values=lambda rounds: Values(np.column_stack(_seconds(rounds)), _share_saved),
    unit="share of the time from scratch",
    digits=2,
    lower_is_better=False,
)


def ranking_table(title: str, results: Results[RankingRow]) -> Table[RankingRow]:
    rows, cost = results.rows, cost_metric(results.settings)
    asked = [ROUNDS, MS_MEDIAN] if any(row.value(ROUNDS.key) for row in rows) else []
    attached = [attached_metric(name, results.provenance) for name in results.attached]
    cluster: Column[RankingRow] = number("Cluster", lambda row: row.cluster)
    way: Column[RankingRow] = text("Way of working", lambda row: row.editor)
    columns: list[Column[RankingRow]] = [
        *([cluster] if rows[-1].cluster > 1 else []),
        SYSTEM,
        *([way] if len({row.editor for row in rows}) > 1 else []),
        *with_interval(cost),
        *([p_value(cost.key, rows)] if results.settings.json.get("baseline") else []),
        figure(WORDS_PER_HOUR, heading=None if results.provenance.forecast else "Forecast words/h"),
        Column(SAVING.label, lambda row: "" if row.saving is None else f"{row.saving:.1%}" if row.saving else "none"),
        *map(figure, SCORES),
        *(figure(metric, heading=metric.name) for metric in attached),
        *map(_where_asked, asked),
        *([KEPT] if any(row.kept not in (None, 1) for row in rows) else []),
        FAILED,
    ]
    clusters = [list(members) for _, members in groupby(rows, lambda row: row.cluster)]
    return Table(title, columns, clusters if len(clusters) < len(rows) else [rows])


def _where_asked(metric: Metric) -> Column[RankingRow]:
    cell = figure(metric).cell
    return Column(metric.label, lambda row: cell(row) if row.value(ROUNDS.key) else "")


def ranking_sentence(results: Results[RankingRow]) -> str:
    best, *others = results.rows
    if best.cost is None:
        return "No segment has been done by every system yet."
    peers = [row for row in others if row.cluster == best.cluster]
    cost = cost_metric(results.settings)
    if not others:
        return f"{_named(best, results)} is forecast at {_speed(best)}{_cautions(results, [best])}."
    if results.provenance.forecast:
        claim = f"{_named(best, results)} is forecast to be quickest, at {_speed(best)}"
    else:
        claim = f"{_named(best, results)} has the lowest {cost.name}, at {best.cost:.{cost.digits}f}"
    if not peers:
        sureness = f"and is significantly ahead of {others[0].label if len(others) == 1 else 'all the others'}"
    elif len(others) == 1:
        sureness = f"but is not significantly ahead of {others[0].label}"
    elif peers == others:  # the first may still be far ahead of the last
        sureness = "but no gap between neighbours in the ranking is significant"
    else:
        sureness = f"but shares the first cluster with {_listed([row.label for row in peers])}"
    return f"{claim}, {sureness}{_cautions(results, [best, *(peers or others[:1])])}."


def _named(row: RankingRow, results: Results[RankingRow]) -> str:
    alike = len({one.editor for one in results.rows}) == 1
    return row.label if alike or row.editor == POST_EDITING else f"{row.label}, with the editor {row.editor},"


def _speed(row: RankingRow) -> str:
    saved = f"{row.saving:.0%} less time than" if row.saving else "no quicker than"
    return f"{row.words_per_hour or 0:,.0f} words an hour ({saved} from scratch)"


def _listed(names: Sequence[str]) -> str:
    *first, last = names if len(names) <= _MOST_NAMED else [*names[:2], f"{len(names) - 2} others"]
    return f"{', '.join(first)} and {last}" if first else last


def _cautions(results: Results[RankingRow], rows: Sequence[RankingRow]) -> str:
    failing = [f"; {row.label} failed on {row.failed} of {row.segments} segments" for row in rows if row.failed]
    return "".join([*([] if results.finished else [", before the run is finished"]), *failing[:_MOST_NAMED]])


def _dissent_of_chrf(rows: Sequence[RankingRow]) -> Iterator[str]:
    """A missing word is only typed, and a wrong one is read and deleted too. So an output can win by saying less."""
    best, closest = rows[0], max(rows, key=lambda row: row.value(CHRF.key) or 0)
    plausible = best.intervals.get(CHRF.key)
    if plausible and best.editor == POST_EDITING and (closest.value(CHRF.key) or 0) > plausible[1]:
        yield (
            f"chrF clearly prefers {closest.label}. A missing word is forecast to cost less than a wrong one, "
            f"so check that {best.label} leaves nothing out."
        )


def ranking_notes(results: Results[RankingRow]) -> Iterator[str]:
    rows = results.rows
    yield from _dissent_of_chrf(rows)
    if rows[-1].cluster > 1:
        yield f"A system is significantly better than all in later clusters (paired tests of all pairs, p < {LEVEL})."
    if max(Counter(row.cluster for row in rows).values()) > 2 and not results.settings.json.get("baseline"):
        yield "Two systems of one cluster may still differ: --baseline SYSTEM tests each against that one."
    editors = {row.editor for row in rows}
    if choice := results.provenance.choice:
        if size := len(choice["slice"]):
            yield f"Ways of working were chosen on {size} segments, which are left out for every system."
        elif results.settings.editor == "best" and editors != {POST_EDITING}:
            yield "There are too few segments to spare some for trying ways of working."
    if any(row.value(ROUNDS.key) for row in rows):
        waits = ", and ms their median wait" * any(row.value(MS_MEDIAN.key) is not None for row in rows)
        yield f"Rounds is the requests per segment{waits}. BLEU and chrF are of the first response."
    yield "Words/h counts source words, and Saving is against translating from scratch."
    if slower := [row.label for row in rows[1:] if row.saving == 0]:  # the sentence tells of the first
        yield f"Translating from scratch is forecast to be no slower than with {_listed(slower)}."
    if editors == {POST_EDITING}:
        yield "The time is a forecast of post-editing, not a measurement: reading, thinking and typing, with no breaks."
    else:
        way = f" for the editor {rows[0].editor}" if len(editors) == 1 else ""
        yield f"The time is a forecast{way}, not a measurement: reading, thinking, editing and waiting, with no breaks."
    yield from forecast_notes(results)
