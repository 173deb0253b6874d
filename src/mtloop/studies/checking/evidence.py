"""Each time of a timed run, beside what the forecast and its rivals make of that work."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np

from mtloop.harness.core.dialogue import Dialogue
from mtloop.harness.core.errors import InputError
from mtloop.harness.core.progress import progress_bar
from mtloop.harness.measures.costs import paper_cost
from mtloop.harness.measures.effort.forecast import post_editing
from mtloop.harness.measures.statistics import Floats
from mtloop.harness.reports.comparison import Comparison, forecast_by
from mtloop.harness.reports.rounds import Mask
from mtloop.studies.analysis.times import Times, times_in
from mtloop.studies.analysis.work import Work, pools_of

Basis = Literal["own edits", "references"]
MEASURES = ("clock", "forecast", "paper", "ter")
SECONDS = slice(2)  # of `MEASURES`. They are never 0, so they have logarithms.
Targets = tuple[str, ...]


@dataclass(frozen=True)
class Measured:
    """A row for each time and a column for each of `MEASURES`. A row that this basis cannot measure is NaN."""

    basis: Basis
    amounts: Floats  # seconds, or edits
    words: Floats  # of the source or, for TER, of the target

    @property
    def known(self) -> Mask:
        return np.asarray(~np.isnan(self.amounts).any(axis=1))

    @property
    def rates(self) -> Floats:
        return self.amounts / self.words

    @property
    def responses(self) -> Floats:
        """What effects are fitted to: the rates, of which the times are taken in logs."""
        responses = self.rates
        responses[:, SECONDS] = np.log(np.maximum(responses[:, SECONDS], 1e-6))
        return responses


@dataclass(frozen=True)
class Evidence:
    times: Times
    tasks: Sequence[str]  # of each condition
    engines: Sequence[int]  # the conditions in which people post-edit a machine's drafts
    bases: Sequence[Measured]
    sources: set[str]
    counts: dict[str, int]  # of times: see docs/reference/forecast-checks.md


def evidence_of(comparison: Comparison, apply_rule: Callable[[Times], Times], seed: int) -> Evidence:
    """`comparison` has the cost `paper`."""
    pools = pools_of(comparison)
    works, times = [work for pool in pools for work in pool.works], apply_rule(times_in(pools))
    dialogues = [one for work in works for one in work.dialogues]
    tasks = [work.task for work in works for _ in range(len(work))]
    has_source = np.array([bool(one.segment.source.strip()) for one in dialogues], bool)
    has_texts = has_source & np.concatenate([work.has_texts for work in works])
    has_texts &= np.array(tasks) != "complete"  # no time is forecast for it
    is_timed = np.nan_to_num(times.ms) > 0
    _refuse_empty(comparison.run.id, is_timed, has_texts)

    of_references = _drafts_that_are_references(dialogues, times)
    given = _given_references(dialogues)
    borrowed = _borrowed_references(dialogues, tasks, has_texts, seed)
    # An interactive dialogue would have gone otherwise with the reference as its aim.
    by_hand = has_texts & is_timed & (np.array(tasks) != "interactive") & ~np.isin(times.conditions, of_references)
    targets = [
        (ours or theirs) if wanted else () for ours, theirs, wanted in zip(given, borrowed, by_hand, strict=True)
    ]
    own = np.concatenate([_from_own_edits(work) for work in works])
    own[~(has_texts & is_timed)] = np.nan
    bases = [
        _beside_clock("own edits", own, times),
        _beside_clock("references", _from_references(comparison, dialogues, tasks, targets), times),
    ]
    counts = {
        "times": int(bases[0].known.sum()),
        "without_texts": int((is_timed & ~has_texts).sum()),
        "without_time": int((~is_timed).sum()),
        "with_references": int(bases[1].known.sum()),
        "borrowed_references": sum(bool(one) and not ours for one, ours in zip(targets, given, strict=True)),
    }
    usable = set(times.conditions[bases[0].known].tolist()).difference(of_references)
    engines = [at for at, pool in enumerate(pools) if pool.task == "post-edit" and at in usable]
    sources = {one.segment.source for one in dialogues}
    return Evidence(times, [pool.task for pool in pools], engines, bases, sources, counts)


def _refuse_empty(run: int, is_timed: Mask, has_texts: Mask) -> None:
    if not is_timed.any():
        raise InputError(f"Run {run} has no times that count: wait for people to finish some, or loosen --exclude.")
    if not (is_timed & has_texts).any():
        raise InputError(
            f"Run {run} has times but no texts to forecast from: import the sources, drafts and final texts too."
        )


def _beside_clock(basis: Basis, figures: Floats, times: Times) -> Measured:
    """`figures` has the forecast, the `paper` cost, and TER's edits and words."""
    amounts = np.column_stack([times.ms / 1000, figures[:, :3]])
    return Measured(basis, amounts, np.column_stack([*[times.words] * 3, np.maximum(figures[:, 3], 1)]))


def _from_own_edits(work: Work) -> Floats:
    if not len(work):
        return np.zeros((0, 4))
    forecast = work.comparison.forecast
    seconds = work.totals(forecast.seconds(work.measure(forecast.counts)))
    # With no first response to keep anything of, TER is 100%.
    ter = work.first_edits()
    ter = np.where(np.nan_to_num(ter[:, 1:]) > 0, ter, work.words[:, None])
    return np.column_stack([seconds, work.totals(work.costs[:, 0]), ter])


def _from_references(
    comparison: Comparison, dialogues: Sequence[Dialogue], tasks: Sequence[str], targets: Sequence[Targets]
) -> Floats:
    """As `simulate --rounds 0` would have it, which sees nothing of what the person did."""
    words, ter = comparison.words, comparison.scores["ter"]
    forecast = forecast_by(comparison.reporting, words, to_reference=True)

    @cache  # several people may have had one draft
    def figures(source: str, draft: str, references: Targets) -> Sequence[float]:
        dialogue = post_editing(source, draft, references, words)
        seconds = float(forecast.seconds(forecast.counted(dialogue)).sum())
        return seconds, paper_cost(dialogue.closing, words), *ter.statistics(draft, *references)

    table = np.full((len(dialogues), 4), np.nan)
    with progress_bar("Forecasting", len(dialogues)) as advance:
        for at, (one, task, references) in enumerate(zip(dialogues, tasks, targets, strict=True)):
            if references:
                table[at] = figures(one.segment.source, "" if task == "scratch" else _draft(one), references)
            advance(1)
    return table


def _draft(dialogue: Dialogue) -> str:
    return (dialogue.rounds[0].text or "").strip()


def _drafts_that_are_references(dialogues: Sequence[Dialogue], times: Times) -> list[int]:
    """The conditions in which people mostly revised the reference itself. They are no engines."""
    same = [bool(_draft(one)) and _draft(one) == one.segment.reference.strip() for one in dialogues]
    shares = np.bincount(times.conditions, same) / np.maximum(np.bincount(times.conditions), 1)
    return [int(condition) for condition in np.flatnonzero(shares > 0.9)]


def _given_references(dialogues: Sequence[Dialogue]) -> list[Targets]:
    """None for a person whose edits mostly end in the reference, as it is then their own work."""
    edited = [one for one in dialogues if one.segment.reference and one.closing.text.strip() != _draft(one)]
    all_edits = Counter(one.editor for one in edited)
    ending_in_it = Counter(one.editor for one in edited if one.closing.text.strip() == one.segment.reference.strip())
    authors = {person for person, count in ending_in_it.items() if 2 * count > all_edits[person]}
    return [
        () if one.editor in authors else tuple(filter(None, map(str.strip, one.segment.references)))
        for one in dialogues
    ]


def _borrowed_references(dialogues: Sequence[Dialogue], tasks: Sequence[str], usable: Mask, seed: int) -> list[Targets]:
    """One translation from scratch is drawn for each sentence. Whoever made it gets another person's."""
    made: defaultdict[int, list[Dialogue]] = defaultdict(list)
    for at in np.random.default_rng(seed).permutation(len(dialogues)):
        if usable[at] and tasks[at] == "scratch" and dialogues[at].closing.text.strip():
            made[dialogues[at].segment.position].append(dialogues[at])
    return [
        next(((other.closing.text.strip(),) for other in made[one.segment.position] if other.editor != one.editor), ())
        for one in dialogues
    ]
