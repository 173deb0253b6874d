"""Our systems beside other libraries' decoders: one model, one text and one beam, interleaved in one stored run.

Its table has each system's time for each kind of work, over each peer's time for a plain translation.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from math import nan
from typing import TypedDict

import numpy as np

from mtloop.harness.core.completion import USUAL_ALTERNATIVES, USUAL_NEXT_WORDS
from mtloop.harness.core.dialogue import Dialogue
from mtloop.harness.core.errors import InputError
from mtloop.harness.core.fields import Json
from mtloop.harness.core.loop import ask_once, failure, warm_up
from mtloop.harness.core.protocol import UNTIMED, Request, Response, System, teach, uses_of
from mtloop.harness.experiments.keystrokes import KEYSTROKES, Keystrokes
from mtloop.harness.experiments.plan import plan
from mtloop.harness.experiments.simulate import Simulate
from mtloop.harness.measures.statistics import Figure, Floats, Quantile, Reduction, ratio, summed
from mtloop.harness.plugins.names import options_of
from mtloop.harness.plugins.systems import NamedSystem, SystemSpec
from mtloop.harness.reports.columns import FAILED, SYSTEM, figure
from mtloop.harness.reports.comparison import Comparison, Entry
from mtloop.harness.reports.metrics import BLEU, MS_MEDIAN, MS_P95
from mtloop.harness.reports.report import Report, Results, Row, laid_out_by
from mtloop.harness.reports.rounds import Rounds
from mtloop.harness.reports.tables import Column, Layout, Table, number, text
from mtloop.harness.store.runs import Store

PEERS = {
    "generate": "transformers:uses=source",
    "ctranslate2-fp32": "ctranslate2:uses=source,precision=fp32",
    "ctranslate2-int8": "ctranslate2:uses=source,precision=int8",
}
_SHARE = "share_ms"  # a key of Response.details: this response's part of the time that its batch took
_ROLE = "bench"  # a key of an arm's provenance
_SUGGESTION = "suggestion"  # a kind of work
_LEAST_BATCHES = 5  # for an interval


class Ratio(TypedDict):
    value: float | None
    interval: list[float] | None


class BenchmarkRow(Row):
    work: str
    peer: bool
    batch: int
    time_over: dict[str, Ratio]  # by the other's label


def run_benchmark(
    named: Sequence[str], peers: Sequence[str], suggesting: Sequence[str], model: str | None, beam: int, settings: Json
) -> Report:
    """`settings` are those of `simulate`."""
    if unknown := [peer for peer in peers if peer not in PEERS]:
        raise InputError(f"There is no peer {unknown[0]}: choose from {', '.join(PEERS)}.")
    if suggesting and settings["batch"] > 1:
        raise InputError("Suggestions are timed one at a time: leave out --suggest or --batch.")
    if not (named or suggesting) and settings["batch"] == 1 and settings["rounds"] != 0:
        suggesting = ["prefix"]  # the built-in kinds all suggest in the same way
    named = named or _usual_systems(model, bool(settings["draft"]))
    ours = [_alike(NamedSystem.parse(name), model, beam) for name in named]
    theirs = [_alike(_peer(peer, settings["precision"]), model, beam) for peer in peers]
    typed_into = [_alike(NamedSystem.parse(name), model, beam) for name in suggesting]
    planned = plan(Simulate(), named, **settings)
    checked = planned.settings
    watches: list[System] = []
    with ExitStack() as closing:

        def loaded(spec: SystemSpec) -> System:
            """Anew each time, so that no two arms share a cache."""
            system = closing.enter_context(spec.loaded(checked.languages, checked.device, checked.numerics))
            warm_up(system, checked.languages)
            return system

        for spec, peer in [*((one, False) for one in ours), *((one, True) for one in theirs)]:
            twin = [(f"{spec.label}, one at a time", 1)] if checked.batch > 1 and not peer else []
            for label, batch in [(spec.label, checked.batch), *twin]:
                watches.append(_Stopwatch(loaded(spec), label, batch, peer))
        for spec in typed_into:
            typist = Keystrokes(loaded(spec), f"{spec.label}, keystrokes", planned.data.segments, checked.tokenized)
            typist.provenance[_ROLE] = {"peer": False, "batch": 1, "work": _SUGGESTION}
            watches.append(typist)
        run = plan(Simulate(), watches, **settings).carry_out().run
    with Store(settings["db"]) as store:
        store.name_run(store.run(run).id, "bench")
        return benchmark_report(Comparison(store, [store.run(run)]))


def benchmark_report(comparison: Comparison) -> Report:
    timed = [entry for entry in comparison.entries if _ROLE in entry.arm.provenance]
    if not timed:
        raise InputError(f"Run {comparison.run.id} is no benchmark: see it with `mtloop report`.")
    timings = [timing for entry in timed for timing in _timings(Rounds(comparison, entry))]
    return laid_out_by(comparison.report([_row(comparison, timing, timings) for timing in timings]), benchmark_layout)


def benchmark_layout(report: Report) -> Layout:
    results = Results(report, BenchmarkRow)
    settings, rows = results.settings, results.rows
    alone = [row.label for row in rows if not row.peer and row.batch < settings.batch]
    columns: list[Column[BenchmarkRow]] = [
        SYSTEM,
        text("Work", lambda row: row.work),
        *(figure(BLEU, 2), FAILED, figure(MS_MEDIAN, 1, "Median ms"), figure(MS_P95, 1)),
        number("Mean", lambda row: row.value("ms_mean"), 1),
        *(_over("one at a time", alone), *(_over(row.label, [row.label]) for row in rows if row.peer)),
    ]
    title = f"Run {results.run}: bench, {settings.pair}, {rows[0].segments} segments, {settings.precision}"
    title += f", shortlist {settings.shortlist}" if settings.shortlist else ""
    title += f", batches of up to {settings.batch}" if settings.batch > 1 else ""
    sections = [[row for row in rows if row.peer == peer] for peer in (False, True)]
    return Layout([Table(title, columns, sections)], [*_notes(results), report.signatures["bleu"]])


def _usual_systems(model: str | None, has_drafts: bool) -> list[str]:
    """The shipped adapters fit the default model alone."""
    adapted = [] if model else ["bitiimt", "infill", *(["ape"] if has_drafts else [])]
    return ["transformer", "prefix", "lcd", *adapted]


def _peer(name: str, precision: str) -> NamedSystem:
    """`generate` has no int8, so beside that it stays in fp32."""
    exact = ",precision=fp32" if (name, precision) == ("generate", "int8") else ""
    return NamedSystem.parse(f"{PEERS[name]}{exact},name={name}")


def _alike(named: NamedSystem, model: str | None, beam: int) -> SystemSpec:
    """A system keeps a model of its own, as an adapter's is, but not a beam."""
    offered = options_of(named.factory)
    if named.options.get("beam", beam) != beam:
        raise InputError(f"{named.label} sets a beam of its own: give every system the same with --beam.")
    shared = {key: value for key, value in (("model", model), ("beam", beam)) if value and key in offered}
    return SystemSpec(named.label, replace(named, options=shared | dict(named.options)))


class _Stopwatch:
    """Wraps a system, as in a benchmark a batch has a time too."""

    def __init__(self, system: System, name: str, batch: int, peer: bool) -> None:
        self.system, self.name, self.batch = system, name, batch
        self.uses = uses_of(system)
        self.needs_raw_text = getattr(system, "needs_raw_text", False)
        self.provenance = dict(getattr(system, "provenance", {})) | {_ROLE: {"peer": peer, "batch": batch}}

    def respond(self, requests: Sequence[Request]) -> list[Response]:
        portions = (requests[start : start + self.batch] for start in range(0, len(requests), self.batch))
        return [response for portion in portions for response in self._timed(portion)]

    def learn(self, request: Request, accepted: str) -> None:
        teach(self.system, request, accepted)

    def _timed(self, requests: Sequence[Request]) -> list[Response]:
        try:
            responses, ms = ask_once(self.system, requests)
        except Exception as error:  # asked again one by one, they would pass for a batch
            return [failure(error)] * len(requests)
        share = {_SHARE: ms / len(requests)}
        return [
            one if one.error or one.details.get(UNTIMED) else replace(one, details={**one.details, **share})
            for one in responses
        ]


@dataclass(frozen=True)
class _Timing:
    """One arm at one kind of work."""

    entry: Entry
    work: str
    segments: Floats
    times: Floats  # [segments, responses], NaN where there was none
    statistics: Floats | None  # BLEU's
    failed: int

    @property
    def peer(self) -> bool:
        return bool(self.entry.arm.provenance[_ROLE]["peer"])

    @property
    def batch(self) -> int:
        return int(self.entry.arm.provenance[_ROLE]["batch"])


def _timings(rounds: Rounds) -> Iterator[_Timing]:
    entry, comparison = rounds.entry, rounds.comparison
    dialogues = sorted(comparison.store.dialogues(entry.arm.id).values(), key=lambda one: one.segment.position)
    if entry.arm.provenance[_ROLE].get("work") == _SUGGESTION:
        each = [one.rounds[0].details.get(KEYSTROKES, []) for one in dialogues]
        most = max([1, *map(len, each)])
        times = np.array([[*its, *[nan] * (most - len(its))] for its in each]).reshape(-1, most)
        yield _Timing(entry, _SUGGESTION, rounds.segments, times, None, _failed(dialogues, slice(1)))
        return
    times = np.full((len(dialogues), max(rounds.longest, 1)), nan)
    for row, dialogue in zip(times, dialogues, strict=True):
        row[: len(dialogue.rounds)] = [past.details.get(_SHARE, nan) for past in dialogue.rounds]
    bleu, first = rounds.measure(comparison.scores["bleu"]), "draft" if entry.arm.uses == "draft" else "translation"
    yield _Timing(entry, first, rounds.segments, times[:, :1], bleu[rounds.first], _failed(dialogues, slice(1)))
    if rounds.longest > 1:
        failed = _failed(dialogues, slice(1, None))
        yield _Timing(entry, "round", rounds.segments, times[:, 1:], bleu[rounds.last], failed)


def _failed(dialogues: Sequence[Dialogue], which: slice) -> int:
    return sum(any(past.error is not None for past in dialogue.rounds[which]) for dialogue in dialogues)


def _row(comparison: Comparison, ours: _Timing, timings: Sequence[_Timing]) -> BenchmarkRow:
    """A batch has no latency, so where there are batches it is means that compare."""
    seed, row = comparison.settings.seed, BenchmarkRow.of(ours.entry.identity)
    row.work, row.peer, row.batch = ours.work, ours.peer, ours.batch
    row.segments, row.failed = len(ours.segments), ours.failed
    alone = ours.times if ours.batch == 1 else np.full_like(ours.times, nan)
    figures = {
        MS_MEDIAN.key: Figure(ours.segments, alone, Quantile(0.5)),
        MS_P95.key: Figure(ours.segments, alone, Quantile(0.95)),
        "ms_mean": _by_batch(ours.batch, [ours.times], ratio),
    }
    if ours.statistics is not None:
        figures = {BLEU.key: Figure(ours.segments, ours.statistics, summed(comparison.scores["bleu"].total))} | figures
    row.record_figures(figures, seed)
    others = [other for other in timings if other.peer and other is not ours]
    if ours.batch > 1 and not ours.peer:  # its twin is the next arm
        later = [other for other in timings if other.entry.arm.id > ours.entry.arm.id and other.work == ours.work]
        others[:0] = [twin for twin in later[:1] if twin.batch == 1]
    ratios = {other.entry.label: _ratio(ours, other, comparison.settings.batch) for other in others}
    row.time_over = {label: Ratio(value=one.value, interval=one.interval(seed)) for label, one in ratios.items()}
    return row


def _ratio(ours: _Timing, theirs: _Timing, batch: int) -> Figure:
    """Both sides are resampled together, on the segments that both have."""
    shared, our_rows, their_rows = np.intersect1d(ours.segments, theirs.segments, return_indices=True)
    over, under = ours.times[our_rows], theirs.times[their_rows]
    if batch > 1:
        return _by_batch(
            batch, [over, under], lambda sums, counts: ratio(sums[:, :2], counts) / ratio(sums[:, 2:], counts)
        )
    our_time, their_median = Quantile(0.95 if ours.work == _SUGGESTION else 0.5), Quantile(0.5)
    return Figure(shared, over, lambda _, weights: our_time(over, weights) / their_median(under, weights))


def _by_batch(batch: int, times: Sequence[Floats], reduce: Reduction) -> Figure:
    """Over each table's sum and count of times. A batch's responses share one measurement, so are resampled as one."""
    places = np.arange(len(times[0])) // batch
    columns = [column for table in times for column in (np.nansum(table, axis=1), (~np.isnan(table)).sum(axis=1))]
    sums = np.column_stack([np.bincount(places, column) for column in columns])
    if batch > 1 and len(sums) < _LEAST_BATCHES:
        sums = sums.sum(axis=0, keepdims=True)  # one row has no interval
    timed = (sums[:, 1::2] > 0).all(axis=1)
    return Figure(np.flatnonzero(timed).astype(float), sums[timed].astype(float), reduce)


def _over(heading: str, labels: Sequence[str]) -> Column[BenchmarkRow]:
    def cell(row: BenchmarkRow) -> str:
        found = next((row.time_over[label] for label in labels if label in row.time_over), None)
        if found is None or found["value"] is None:
            return ""
        bounds = "–".join(f"{bound:.2f}" for bound in found["interval"] or ())
        return f"{found['value']:.2f}" + (f" ({bounds})" if bounds else "")

    return Column(f"÷ {heading}", cell)


def _notes(results: Results[BenchmarkRow]) -> Iterator[str]:
    settings, rows, systems = results.settings, results.rows, results.provenance.systems
    if any(row.work == "round" for row in rows):
        yield "A round is the answer to a simulated editor's revision, and its BLEU that of the last response."
    if any(row.time_over for row in rows):
        average = "mean" if settings.batch > 1 else "median"
        yield f"÷ gives the ratio of {average} times with its 95% interval: below 1, this row is the faster."
    if any(row.work == _SUGGESTION for row in rows):
        yield (
            f"A suggestion is up to {USUAL_NEXT_WORDS} words and {USUAL_ALTERNATIVES} alternatives "
            "after a keystroke, as the reference is typed. "
            "Its ÷ is of the 95th percentile, over the other's median."
        )
    if settings.batch > 1:
        yield "Mean is a batch's time for each response. An interval takes five batches."
    unset = [name for name, system in systems.items() if "precision" not in system]
    if unset and (settings.precision != "fp32" or settings.shortlist):
        yield f"The precision and the shortlist do not apply to {'; '.join(unset)}."
    if devices := dict.fromkeys(filter(None, (system.get("device") for system in systems.values()))):
        yield f"On {' and '.join(devices)}."
    if not results.finished:
        yield "This run is not finished."
