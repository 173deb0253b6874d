"""What suggestions save an editor who types with them, and how that falls as the system gets slower."""

from collections.abc import Iterator
from typing import NamedTuple, TypedDict

import numpy as np

from mtloop.harness.measures.effort.typing import LATENCIES, ByLatency
from mtloop.harness.measures.keystrokes import Typing
from mtloop.harness.measures.statistics import Floats, ratio
from mtloop.harness.reports.columns import SYSTEM, p_value, with_interval
from mtloop.harness.reports.metrics import Metric
from mtloop.harness.reports.report import Results, Row
from mtloop.harness.reports.rounds import Rounds, Values
from mtloop.harness.reports.tables import AnyTable, Column, Table, number, text

_UNAIDED, _AS_RUN = 0, 1


class Saving(TypedDict):
    """Shares of what typing the reference unaided takes."""

    latency: float
    keys_saved_share: float
    time_saved_share: float


class SavingLine(NamedTuple):
    label: str
    saving: Saving


def _keys_and_seconds(rounds: Rounds) -> tuple[Floats, Floats]:
    """Each as [dialogues, blocks]."""
    comparison = rounds.comparison
    assert comparison.typing
    blocks = rounds.measure(ByLatency(comparison.words, comparison.typing))[rounds.closing]
    blocks = blocks.reshape(len(rounds), ByLatency.blocks, ByLatency.width // ByLatency.blocks)
    rates = comparison.forecast.model.rates
    source = rounds.measure(comparison.forecast.counts)[rounds.first, :2] @ rates[:2]
    return blocks[:, :, -1], blocks[:, :, :-1] @ rates + source[:, None]


def _saved(spent: Floats, block: int) -> Floats:
    return np.column_stack([spent[:, _UNAIDED] - spent[:, block], spent[:, _UNAIDED]])


def _share(key: str, label: str, unit: str, side: int) -> Metric:
    def values(rounds: Rounds) -> Values:
        return Values(_saved(_keys_and_seconds(rounds)[side], _AS_RUN), ratio)

    # A system that suggests nothing has the run's segments, but no such share.
    return Metric(
        key=key, label=label, values=values, unit=unit, digits=3, lower_is_better=False, covers_all_segments=False
    )


KEYS_SAVED = _share("keys_saved_share", "Keys saved", "share of the keys of typing unaided", 0)
TIME_SAVED = _share("time_saved_share", "Time saved", "share of the forecast time of typing unaided", 1)


def savings_by_latency(rounds: Rounds) -> list[Saving]:
    """Empty for a system that suggests nothing."""
    keys, seconds = (np.nansum(table, axis=0) for table in _keys_and_seconds(rounds))
    return [
        Saving(
            latency=latency,
            keys_saved_share=float(1 - keys[block] / keys[_UNAIDED]),
            time_saved_share=float(1 - seconds[block] / seconds[_UNAIDED]),
        )
        for block, latency in enumerate(LATENCIES if keys[_UNAIDED] else (), _AS_RUN + 1)
    ]


def saving_lines(results: Results[Row]) -> list[list[SavingLine]]:
    """For each system that has any."""
    each = ([SavingLine(row.label, one) for one in row.json.get("by_latency", ())] for row in results.rows)
    return [lines for lines in each if lines]


def savings_tables(results: Results[Row]) -> list[AnyTable]:
    shares = (KEYS_SAVED, TIME_SAVED)
    as_run = [SYSTEM, *(column for one in shares for column in (*with_interval(one), p_value(one.key, results.rows)))]
    columns: list[Column[SavingLine]] = [
        text("System", lambda line: line.label),
        number("Latency, ms", lambda line: 1000 * line.saving["latency"]),
        number(KEYS_SAVED.label, lambda line: line.saving["keys_saved_share"], 3),
        number(TIME_SAVED.label, lambda line: line.saving["time_saved_share"], 3),
    ]
    tables: list[AnyTable] = [
        Table("Against typing unaided", as_run, [[row for row in results.rows if row.json["by_latency"]]]),
        Table("If every suggestion took so long", columns, saving_lines(results)),
    ]
    return tables if saving_lines(results) else []


def typing_notes(results: Results[Row], typing: Typing) -> Iterator[str]:
    yield (
        f"The editor types {typing.speed:g} keys a second, and does not use a suggestion that comes after the next key."
    )
    if typing.latency is not None:
        yield f"Each suggestion is taken to come after {typing.latency:g} s."
    elif any(row.value("ms_median") is not None for row in results.rows):
        yield "Each suggestion came after its measured time, so a repeat may differ: fix one with completer:latency=S."
    else:
        yield "No time was measured, so every suggestion counts as instant: state one with completer:latency=S."
    yield (
        "Savings are shares of what typing the reference unaided takes. Time is a forecast, with an assumed rate for "
        "reading a suggestion, and no allowance for the other wording that a person would accept."
    )
    yield "The forecast for post-editing has that allowance, so it is not like for like with typing."
    yield "The savings at other latencies are estimates, from the suggestions of this run."
