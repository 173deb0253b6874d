"""Finds each system's quickest way of working on a slice of the segments, and runs it that way on the rest."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random
from typing import Any

from mtloop.harness.core.dialogue import Dialogue, Segment
from mtloop.harness.core.progress import progress_bar
from mtloop.harness.core.words import WORD_RULES
from mtloop.harness.data.testset import Spool
from mtloop.harness.editors.editor import EditorSpec
from mtloop.harness.experiments.aids import RunAids
from mtloop.harness.experiments.automatic import AutomaticExperiment
from mtloop.harness.experiments.runner import Deliver, Executor, Task, go_on, run_to_resume, tasks_of
from mtloop.harness.experiments.settings import Settings
from mtloop.harness.reports.comparison import forecast_by
from mtloop.harness.store.runs import Arm, Choice, Provenance, Run, Store

FEWEST_SEGMENTS = 10  # with fewer there is no trial, and each system works in its first way
_SHARE, _SMALLEST, _LARGEST = 10, 4, 50  # the slice is a tenth, within these bounds
_SAME_WITHIN = 6  # digits of a second


Ways = Sequence[dict[str, int]]  # for each system, by editor, the place among the executor's arms


def ways_of(
    experiment: AutomaticExperiment[Any], settings: Settings, editor: EditorSpec | None, arms: Sequence[Arm]
) -> Ways:
    ways, start = [], 0
    while start < len(arms):
        its = experiment.assignments(arms[start], settings, editor)
        ways.append({one.editor_name: at for at, one in enumerate(its, start)})
        start += len(ways[-1])
    return ways


def carry_out_at_best(
    store: Store,
    settings: Settings,
    provenance: Provenance,
    executor: Executor,
    ways: Ways,
    segments: Sequence[Segment],
    resume: bool,
    aids: RunAids,
) -> Run:
    """The executor has an arm for each way of each system. The run has one for each system.

    The choice rests on measured waits, so a resumed run keeps the one that it began with.
    """
    arms = [executor.arms[min(its.values())] for its in ways]
    if not (run := run_to_resume(store, settings, provenance, arms) if resume else None):
        provenance.choice = _trial(executor, ways, segments, settings, provenance.words, aids)
        run = store.add_run(settings.model_dump(mode="json"), provenance, arms, segments)
    assert run.provenance.choice is not None
    chosen = [its[editor] for its, editor in zip(ways, run.provenance.choice["editors"], strict=True)]
    left_out = run.left_out
    rest = Spool(one for one in segments if one.position not in left_out) if left_out else segments
    at_best = executor if len(chosen) == len(executor.arms) else _Chosen(executor, chosen)
    return go_on(store, run, settings, at_best, rest, aids)


def slice_of(segments: Sequence[Segment], seed: int) -> list[Segment]:
    """Drawn from the whole test set, as its beginning or end may be of one domain."""
    usable = [at for at, one in enumerate(segments) if one.source and one.reference]
    if len(usable) < FEWEST_SEGMENTS:
        return []
    size = min(max(len(usable) // _SHARE, _SMALLEST), _LARGEST)
    return [segments[at] for at in sorted(Random(seed).sample(usable, size))]


def _trial(
    executor: Executor, ways: Ways, segments: Sequence[Segment], settings: Settings, words: str, aids: RunAids
) -> Choice:
    """The slice is scattered, so it has no context, and nothing is learned from it."""
    tried = [at for its in ways if len(its) > 1 for at in its.values()]
    sliced = slice_of(segments, settings.seed) if tried else []
    forecast = forecast_by(settings, WORD_RULES[words], to_reference=True)
    seconds: dict[int, float] = defaultdict(float)

    def deliver(task: Task, dialogues: Sequence[Dialogue]) -> None:
        seconds[tried[task.arm]] += sum(forecast.seconds(forecast.counted(one)).sum() for one in dialogues)
        advance(len(dialogues))

    if sliced:
        with progress_bar("Trying ways of working", len(tried) * len(sliced)) as advance:
            tasks = tasks_of(sliced, settings.batch, [()] * len(tried), settings.is_timed, words, aids)
            _Chosen(executor, tried).work(tasks, deliver)
    trials = [{name: float(seconds[at]) / len(sliced) for name, at in its.items() if at in seconds} for its in ways]
    return Choice(
        slice=[one.position + 1 for one in sliced],
        editors=[_quickest(trial) if trial else next(iter(its)) for its, trial in zip(ways, trials, strict=True)],
        trials=trials,
    )


def _quickest(seconds: dict[str, float]) -> str:
    """Of ways that tie, as where no request was made, the last is the plainest."""
    return min(reversed(seconds), key=lambda name: round(seconds[name], _SAME_WITHIN))


class _Chosen:
    """Some of an executor's arms, numbered anew."""

    def __init__(self, executor: Executor, places: Sequence[int]) -> None:
        self._executor, self._places = executor, places
        self.arms = [executor.arms[at] for at in places]

    def work(self, tasks: Iterator[Task], deliver: Deliver) -> None:
        self._executor.work(
            (replace(task, arm=self._places[task.arm]) for task in tasks),
            lambda task, dialogues: deliver(replace(task, arm=self._places.index(task.arm)), dialogues),
        )
