"""Carries out a run: cuts it into tasks, has the systems do them, and stores the dialogues as they end."""

import logging
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol
from uuid import uuid4

from mtloop.harness.core.aids import UNLEARNED, Aids
from mtloop.harness.core.dialogue import Dialogue, Segment, accepted_text
from mtloop.harness.core.errors import DiskFullError, InputError
from mtloop.harness.core.loop import Conversation, Lesson, converse, tell, warm_up
from mtloop.harness.core.progress import progress_bar
from mtloop.harness.core.protocol import System
from mtloop.harness.core.words import WORD_RULES
from mtloop.harness.editors.editor import EditorAtWork, EditorSpec
from mtloop.harness.experiments.aids import ArmJob, RunAids
from mtloop.harness.experiments.automatic import AutomaticExperiment, arm_of
from mtloop.harness.experiments.settings import Settings
from mtloop.harness.store.outbox import Outbox
from mtloop.harness.store.runs import Arm, Provenance, Run, Store

_BATCHES_SORTED_TOGETHER = 32
_NAMED = 10  # segments of a batch, in a message
UNAIDED = RunAids()

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Task:
    """One batch of dialogues with one arm. Tasks depend on the settings and the data, and not on who does them."""

    arm: int  # its place among the run's arms
    segments: Sequence[Segment]
    name: str  # that of its dialogues begins so
    timed: bool
    words: str  # the name of the run's word rule, which workers cannot know before a run is found to resume
    aids: Sequence[Aids] = ()  # for each segment
    # If the run learns: what the arm has accepted since its last task. The same system must do all of the arm's tasks.
    lessons: Sequence[Lesson] | None = None


Deliver = Callable[[Task, Sequence[Dialogue]], None]


class Executor(Protocol):
    """Whoever has the systems loaded: this process, or workers."""

    arms: list[Arm]

    def work(self, tasks: Iterator[Task], deliver: Deliver) -> None: ...


class LocalSystems:
    """The systems of a run, loaded in this process."""

    def __init__(
        self,
        experiment: AutomaticExperiment[Any],
        settings: Settings,
        systems: Sequence[tuple[str, System]],
        editor: EditorSpec | None = None,
    ) -> None:
        self._settings, self._pair = settings, settings.languages
        self._assigned = [
            (system, assignment)
            for label, system in systems
            for assignment in experiment.assignments(arm_of(label, system), settings, editor)
        ]
        self._visit = uuid4().hex[:8]  # in the names of jobs, so that a server never knows one from an earlier process
        self._cold = list(systems) if settings.batch == 1 else []
        self.arms = [assignment.arm for _, assignment in self._assigned]

    def work(self, tasks: Iterator[Task], deliver: Deliver) -> None:
        self._warm_up()
        for task in tasks:
            deliver(task, self.dialogues(task))

    def dialogues(self, task: Task) -> list[Dialogue]:
        self._warm_up()
        system, (arm, editor, name, rounds) = self._assigned[task.arm]
        seed, tokenized, words = self._settings.seed, self._settings.tokenized, WORD_RULES[task.words]
        work = [(one, EditorAtWork(one, editor, name, words, arm.uses, rounds, seed)) for one in task.segments]
        job = None if task.lessons is None else f"{self._visit}-{task.arm}"
        faults = []
        for lesson in task.lessons or ():
            its_aids = replace(lesson.aids, job=job)
            request = Conversation("", lesson.segment, self._pair, arm.uses, words, aids=its_aids).request(None)
            faults.append(tell(system, replace(request, dialogue=None), lesson.accepted, tokenized))
        aids = [replace(one, job=job) for one in task.aids]
        dialogues = converse(system, work, task.name, self._pair, tokenized, task.timed, aids)
        fault = next(filter(None, faults), None)
        return [_after_failed_lesson(one, fault) for one in dialogues] if fault else dialogues

    def _warm_up(self) -> None:
        while self._cold:
            label, system = self._cold.pop(0)
            try:
                warm_up(system, self._pair)
            except KeyboardInterrupt:
                log.warning("Stopped while %s was at the sentence that warms it up.", label)
                raise


def _after_failed_lesson(dialogue: Dialogue, fault: str) -> Dialogue:
    first, *others = dialogue.rounds
    return replace(dialogue, rounds=(replace(first, details={**first.details, UNLEARNED: fault}), *others))


def carry_out(
    store: Store,
    settings: Settings,
    provenance: Provenance,
    executor: Executor,
    segments: Sequence[Segment],
    resume: bool,
    aids: RunAids = UNAIDED,
) -> Run:
    resumed = run_to_resume(store, settings, provenance, executor.arms) if resume else None
    run = resumed or store.add_run(settings.model_dump(mode="json"), provenance, executor.arms, segments)
    return go_on(store, run, settings, executor, segments, aids)


def go_on(
    store: Store, run: Run, settings: Settings, executor: Executor, segments: Sequence[Segment], aids: RunAids
) -> Run:
    """`settings` are this command's, which may place the work otherwise than the run began."""
    stored = Settings.of(**run.settings.json)
    timed, placing = stored.is_timed, {"workers", "ray"}
    moved = settings.model_dump(include=placing) != stored.model_dump(include=placing)
    if moved and settings.has_workers and store.count_dialogues(run.id) < len(executor.arms) * len(segments):
        # Times of the first few segments would stand in a table beside figures of them all.
        store.drop_times(run.id, run.settings.json | settings.model_dump(include=placing))
        if timed:
            log.warning("Workers measure no latency, so run %d has dropped the times that it had.", run.id)
        timed = False
    return hold_dialogues(store, run, executor, segments, timed, aids=aids)


def hold_dialogues(
    store: Store,
    run: Run,
    executor: Executor,
    segments: Sequence[Segment],
    timed: bool,
    unit: str = "line",
    aids: RunAids = UNAIDED,
) -> Run:
    """Those that the run still lacks. `unit` is what a warning calls a segment. Returns the finished run."""
    arms = store.arms(run.id)
    done = [store.finished_segments(arm.id) for arm in arms]
    total, stored = len(arms) * len(segments), sum(map(len, done))
    warned: set[str] = set()
    under_way: list[Task] = []
    accepted = [_accepted_texts(store, arm.id) for arm in arms] if aids.in_order and stored < total else []

    def handed_out(tasks: Iterator[Task]) -> Iterator[Task]:
        for task in tasks:
            under_way.append(task)
            yield task

    def deliver(task: Task, dialogues: Sequence[Dialogue]) -> None:
        under_way[:] = [one for one in under_way if (one.arm, one.segments) != (task.arm, task.segments)]
        outbox.add(arms[task.arm].id, dialogues)
        if accepted:
            accepted[task.arm].update((one.segment.position, accepted_text(one)) for one in dialogues)
        _warn_of_first_failure(arms[task.arm].system, dialogues, unit, warned)

    try:
        with (
            store.database.running(run.id),
            progress_bar(f"Run {run.id}", total, stored) as advance,
            Outbox(store, advance) as outbox,
        ):
            if stored < total and aids.in_order:
                for turn in _turns(segments, accepted, timed, run.words.name, aids):
                    executor.work(handed_out(iter(turn)), deliver)
            elif stored < total:
                tasks = tasks_of(segments, run.settings.batch, done, timed, run.words.name, aids)
                executor.work(handed_out(tasks), deliver)
    except KeyboardInterrupt:
        for task in [one for one in under_way if one.segments][:1]:  # a system that hangs does so on the oldest
            lines = ", ".join(str(position + 1) for position in sorted(one.position for one in task.segments)[:_NAMED])
            more = " and others" * (len(task.segments) > _NAMED)
            log.warning("Stopped while %s was at %s %s%s.", arms[task.arm].system, unit, lines, more)
        raise
    except DiskFullError as error:
        raise DiskFullError(f"{str(error).rstrip('.')}, and repeat the command with --resume.") from None
    store.finish_run(run.id)
    return store.run(run.id)


def tasks_of(
    segments: Sequence[Segment],
    size: int,
    done: Sequence[Container[int]],
    timed: bool,
    words: str,
    aids: RunAids = UNAIDED,
) -> Iterator[Task]:
    """`done` has, for each arm, the positions of the segments that are stored already. Nothing is learned."""
    job = aids.job()
    visit = uuid4().hex[:8]  # so that a system never meets one dialogue's name twice
    for turn, batch in enumerate(_batches(segments, size)):
        for arm in _in_rotation(len(done), turn):
            if left := [segment for segment in batch if segment.position not in done[arm]]:
                yield Task(arm, left, f"{visit}-{arm}", timed, words, [job.aids_for(one) for one in left])


def _turns(
    segments: Sequence[Segment], accepted: Sequence[dict[int, str]], timed: bool, words: str, aids: RunAids
) -> Iterator[list[Task]]:
    """The tasks of one segment after another. The caller finishes a turn, and adds its texts to `accepted`.

    A segment is taught in the next turn, when every arm has answered it. So even a system that is shared by several
    arms, and ignores the names of their jobs, never sees a translation before it has given its own.
    """
    visit, jobs = uuid4().hex[:8], [ArmJob(aids) for _ in accepted]
    for turn, segment in enumerate(segments):
        offered = [job.aids_for(segment) for job in jobs]
        yield [
            Task(arm, [segment], f"{visit}-{arm}", timed, words, [offered[arm]], jobs[arm].take_lessons())
            for arm in _in_rotation(len(jobs), turn)
            if segment.position not in accepted[arm]
        ]
        for job, its_aids, its_texts in zip(jobs, offered, accepted, strict=True):
            job.accept(segment, its_aids, its_texts.pop(segment.position))
    if aids.learn:
        yield [Task(arm, [], "", timed, words, (), job.take_lessons()) for arm, job in enumerate(jobs)]


def _accepted_texts(store: Store, arm: int) -> dict[int, str]:
    return {one.segment.position: accepted_text(one) for some in store.portions(arm) for one in some.values()}


def _in_rotation(arms: int, turn: int) -> list[int]:
    """The arms take turns to go first, so that drift and warm caches favour none."""
    return [(turn + offset) % arms for offset in range(arms)]


def _batches(segments: Sequence[Segment], size: int) -> Iterator[Sequence[Segment]]:
    """Segments of like length go together, so that little time is spent on padding."""
    window = size * _BATCHES_SORTED_TOGETHER if size > 1 else 1
    for start in range(0, len(segments), window):
        ordered = sorted(segments[start : start + window], key=lambda segment: len(segment.source))
        yield from (ordered[at : at + size] for at in range(0, len(ordered), size))


def _warn_of_first_failure(system: str, dialogues: Sequence[Dialogue], unit: str, warned: set[str]) -> None:
    for dialogue in dialogues:
        place = f"{unit} {dialogue.segment.position + 1}"
        for past in dialogue.rounds:
            if UNLEARNED in past.details and (lesson := f"{system} {UNLEARNED}") not in warned:
                warned.add(lesson)
                fault = past.details[UNLEARNED]
                log.warning(
                    "%s failed to learn before %s, and goes on without what it missed: %s", system, place, fault
                )
            if past.error is not None and system not in warned:
                warned.add(system)
                log.warning("%s failed on %s, and later failures are only counted: %s", system, place, past.error)


def runs_on(store: Store, experiment: str, provenance: Provenance) -> list[Run]:
    """Those on the same data, the likeliest to be resumed first: the unfinished, and the latest."""
    found = (run for run in store.runs() if run.experiment == experiment)
    on_this_data = [run for run in found if run.provenance.data_sha256 == provenance.data_sha256]
    return sorted(on_this_data, key=lambda run: (run.finished is None, run.id), reverse=True)


def check_same_systems(store: Store, run: Run, arms: Sequence[Arm], any_device: bool = False) -> None:
    for stored, arm in zip(store.arms(run.id), arms, strict=False):
        if stored.differs_only_in_engine(arm):
            raise InputError(
                f"Run {run.id} began with an earlier int8 engine, whose texts and times differ from this one's: "
                "leave out --resume, or finish it with the release that began it."
            )
        if not stored.is_same_system(arm, any_device):
            raise InputError(
                f"The model or device of {stored.system} has changed since run {run.id} began: "
                "restore it, or leave out --resume."
            )


def run_to_resume(store: Store, settings: Settings, provenance: Provenance, arms: Sequence[Arm]) -> Run | None:
    candidates = runs_on(store, settings.experiment, provenance)
    for run in candidates:
        if not _differences(run, settings, provenance):
            # Workers have fewer threads or other machines, and no time of theirs is kept.
            check_same_systems(store, run, arms, settings.has_workers or Settings.of(**run.settings.json).has_workers)
            return run
    latest = max(candidates, key=lambda run: run.id, default=None)
    hint = f" Run {latest.id} differs in: {', '.join(_differences(latest, settings, provenance))}." if latest else ""
    log.warning("No stored run has these settings and this data, so a new one begins.%s", hint)
    return None


def _differences(run: Run, settings: Settings, provenance: Provenance) -> list[str]:
    stored = Settings.of(**run.settings.json).deciding()
    differing = [key for key, value in settings.deciding().items() if stored[key] != value]
    return differing or ["the segments' documents"] * (run.provenance.documents_sha256 != provenance.documents_sha256)
