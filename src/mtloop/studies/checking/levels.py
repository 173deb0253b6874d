"""The forecast beside the clock by condition, by sentence and by engine. Each function gives lines of one table."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from mtloop.harness.core.fields import Fields
from mtloop.harness.measures.correlation import FEWEST, Estimate, halves, known_mean
from mtloop.harness.measures.statistics import Floats, Labels
from mtloop.harness.reports.rounds import Mask
from mtloop.studies.analysis.times import Times, groups_of
from mtloop.studies.checking.estimates import Design, Jackknife, dummies, effects, kendall, spearman_in_samples
from mtloop.studies.checking.evidence import MEASURES, SECONDS, Evidence, Measured

ALL_ENGINES = "all engines"
FEWEST_ENGINES = 3  # two are compared by condition
_MOST_PAIRS = 100  # of people


class Line(Fields):
    """docs/reference/forecast-checks.md defines the keys of each table's lines."""

    condition: str
    basis: str
    times: int
    intervals: dict[str, list[float]]

    def value(self, key: str) -> float | None:
        value: float | None = vars(self).get(key)
        return value

    def record(self, estimates: Mapping[str, Estimate]) -> "Line":
        vars(self).update({key: value for key, (value, _) in estimates.items()})
        self.intervals = {key: bounds for key, (_, bounds) in estimates.items() if bounds}
        return self


class _Kind(NamedTuple):
    """Conditions that count as one."""

    name: str
    conditions: Sequence[int]


def _kinds(evidence: Evidence) -> list[_Kind]:
    """Each condition by itself, but the engines together."""
    names, engines = evidence.times.names, evidence.engines
    pooled = [_Kind(ALL_ENGINES, engines)] if len(engines) > 1 else []
    return pooled + [_Kind(name, [at]) for at, name in enumerate(names) if not pooled or at not in engines]


def by_condition(evidence: Evidence, measured: Measured, baseline: int, seed: int) -> Iterator[Line]:
    """All engines together come first. They have a saving only if the baseline is none of them."""
    times, kinds = evidence.times, _kinds(evidence)
    each = [_Kind(name, [at]) for at, name in enumerate(times.names)]
    jackknife = Jackknife.of(measured.known, times.segments, times.people, seed)
    if len(kinds) < len(each):
        yield from islice(_savings(times, measured, kinds, baseline, jackknife), 1)
    yield from _savings(times, measured, each, baseline, jackknife)


def _savings(
    times: Times, measured: Measured, kinds: Sequence[_Kind], baseline: int, jackknife: Jackknife
) -> Iterator[Line]:
    numbers = {condition: at for at, kind in enumerate(kinds) for condition in kind.conditions}
    labels, against = np.array([numbers[one] for one in range(len(times.names))])[times.conditions], numbers[baseline]
    design, logs = Design(labels, times.people, times.segments), measured.responses[:, SECONDS]
    base = measured.known & (labels == against)
    savings = np.full((len(jackknife.samples), len(kinds), 2), np.nan)
    if base.any():
        savings[:, : labels.max() + 1] = [-np.expm1(effects(logs, design, one, against)) for one in jackknife.samples]
    for at, kind in enumerate(kinds):
        if not (ours := measured.known & (labels == at)).any():
            continue
        clock, forecast = savings[:, at].T if at != against else np.full((2, len(savings)), np.nan)
        totals = _per_word(measured, ours)
        shares = totals / np.where((of_base := _per_word(measured, base)) > 0, of_base, np.nan)
        medians = np.median(measured.rates[ours], axis=0)
        line = Line.of({"condition": kind.name, "basis": measured.basis, "times": int(ours.sum())})
        yield line.record(
            {
                "clock_seconds_per_word": (float(medians[0]), None),
                "forecast_seconds_per_word": (float(medians[1]), None),
                "clock_saving": jackknife.estimate(clock, highest=1),
                "forecast_saving": jackknife.estimate(forecast, highest=1),
                "error": jackknife.estimate(forecast - clock),
            }
            | {
                f"{name}_total_saving": (None if at == against else _number(1 - share), None)
                for name, share in zip(MEASURES, shares, strict=True)
            }
        )


def _per_word(measured: Measured, chosen: Mask) -> Floats:
    return np.asarray(measured.amounts[chosen].sum(axis=0) / np.maximum(measured.words[chosen].sum(axis=0), 1))


def _number(value: float) -> float | None:
    return None if np.isnan(value) else float(value)


def by_sentence(evidence: Evidence, measured: Measured, seed: int) -> Iterator[Line]:
    """Within one person and one kind of work, so that neither their speed nor the saving counts as agreement."""
    times, rates = evidence.times, measured.rates
    rivals = np.column_stack([rates[:, 1:], times.words])
    for kind in _kinds(evidence):
        rows = np.flatnonzero(chosen := measured.known & np.isin(times.conditions, kind.conditions))
        people = [rows[places] for places in groups_of(times.people[rows]).values() if len(places) >= FEWEST]
        if not people:
            continue
        jackknife = Jackknife.of(chosen, times.segments, None, seed)
        each = [spearman_in_samples(rivals[one], rates[one, 0], jackknife.samples[:, one]) for one in people]
        found = known_mean(np.array(each))
        forecast, paper, ter, length = found.T
        pairs = [
            spearman_in_samples(rates[ours, 0], rates[theirs, 0], jackknife.samples[:, ours])
            for ours, theirs in _pairs_of(people, times.segments, seed)
        ]
        between = known_mean(np.array(pairs))[:, 0] if pairs else np.full(len(found), np.nan)
        figures = {"forecast": forecast, "paper": paper, "ter": ter, "length": length, "people": between}
        line = Line.of(
            {"condition": kind.name, "basis": measured.basis, "times": sum(map(len, people))}
            | {"participants": len(people), "pairs": len(pairs)}
        )
        yield line.record(
            {key: jackknife.estimate(values, -1, 1) for key, values in figures.items()}
            | {"lead_over_paper": jackknife.estimate(forecast - paper)}
        )


def _pairs_of(people: Sequence[Labels], sentences: Labels, seed: int) -> Iterator[tuple[Labels, Labels]]:
    """For two people at a time, their rows of the sentences that both had. Of a repeated sentence, the first."""
    owners = np.repeat(np.arange(len(people)), [len(rows) for rows in people])
    had = (dummies(owners).T @ dummies(sentences[np.concatenate(people)])).sign()
    shared = (had @ had.T).tocoo()
    enough = np.flatnonzero((shared.row < shared.col) & (shared.data >= FEWEST))
    for pair in np.random.default_rng(seed).permutation(enough)[:_MOST_PAIRS]:
        ours, theirs = people[shared.row[pair]], people[shared.col[pair]]
        _, left, right = np.intersect1d(sentences[ours], sentences[theirs], return_indices=True)
        yield ours[left], theirs[right]


def by_engine(evidence: Evidence, measured: Measured, seed: int) -> Iterator[Line]:
    """One line, if enough engines can be ranked."""
    times, responses = evidence.times, measured.responses
    design = Design(times.conditions, times.people, times.segments)
    chosen = measured.known & np.isin(times.conditions, evidence.engines)
    if len(np.unique(times.conditions[chosen])) < FEWEST_ENGINES:
        return

    def scores(rows: Mask) -> Floats:
        """As [engines, measures]. The best-known engine is the baseline, so that few are cut off from it."""
        return effects(responses, design, rows, int(np.bincount(times.conditions[rows], minlength=1).argmax()))

    def repeated(labels: Labels) -> Estimate:
        distinct = np.unique(labels[chosen])
        splits = (np.isin(labels, distinct[half]) for half in halves(len(distinct), seed))
        taus = [kendall(scores(chosen & half)[:, 0], scores(chosen & ~half)[:, 0]) for half in splits]
        return _number(float(known_mean(np.array(taus)))), None

    jackknife = Jackknife.of(chosen, times.segments, times.people, seed)
    drawn = [scores(sample) for sample in jackknife.samples]
    if (engines := int((~np.isnan(drawn[0][:, 0])).sum())) < FEWEST_ENGINES:
        return
    texts = "documents" if len(np.unique(times.documents[chosen])) > 1 else "sentences"
    taus = {
        name: jackknife.estimate(np.array([kendall(one[:, 0], one[:, at]) for one in drawn]), -1, 1)
        for at, name in enumerate(MEASURES)
        if at
    }
    line = Line.of({"basis": measured.basis, "times": int(chosen.sum()), "engines": engines, "texts": texts})
    yield line.record(
        taus
        | {"halves_of_texts": repeated(times.documents if texts == "documents" else times.segments)}
        | {"halves_of_people": repeated(times.people)}
    )
