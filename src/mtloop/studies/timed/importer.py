"""Stores imported times as a study's dialogues and efforts, all of them or none."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from mtloop.harness.core.alignment import post_edit
from mtloop.harness.core.dialogue import ALIGNED, Dialogue, Segment
from mtloop.harness.core.fields import Json
from mtloop.harness.core.protocol import Round
from mtloop.harness.core.revision import Revision, Span
from mtloop.harness.core.words import RAW
from mtloop.harness.data.timed.dataset import TimedDataset, load_timed
from mtloop.harness.data.timed.files import TimedOptions
from mtloop.harness.data.timed.timing import SCRATCH, Timing
from mtloop.harness.experiments.provenance import provenance_of
from mtloop.harness.reports.comparison import ReportSettings, check_baseline
from mtloop.harness.reports.pools import pools_among
from mtloop.harness.store.database import Location, check_usable
from mtloop.harness.store.runs import Arm, Store
from mtloop.harness.store.studies import StoredEffort, StudyTransaction, new_item
from mtloop.studies.analysis.breaks import BreakRule
from mtloop.studies.timed.settings import EXPERIMENT

log = logging.getLogger(__name__)


def store_timed(paths: Sequence[Path], options: TimedOptions, db: Location, reporting: ReportSettings) -> int:
    """Returns the run's id. A run that already holds these measurements only takes on `reporting`."""
    check_usable(db)
    BreakRule.of(reporting.cap, reporting.exclude)
    dataset = load_timed(paths, options)
    tasks = dataset.tasks
    check_baseline(reporting.baseline, [*tasks, *pools_among(reporting.pool, list(tasks))])
    plainest = min(tasks, key=lambda name: tasks[name] != SCRATCH)
    reported = reporting.model_dump() | {"baseline": reporting.baseline or plainest}
    for warning in dataset.warnings():
        log.warning("%s", warning)
    if options.pair is None and not dataset.files[0].file.declared:
        log.info("The files name no languages, so the pair is %s: --pair gives another.", dataset.pair)
    settings, segments = _settings(dataset, options) | reported, _segments(dataset.timings)
    arms = [Arm(system=name, uses="source" if task == SCRATCH else "draft") for name, task in tasks.items()]
    provenance = provenance_of(segments, dataset.pair, RAW)
    with Store(db, create=True) as store, StudyTransaction.writing(store) as transaction:
        for run in store.runs():  # writers take turns, so what is read here stays true
            if run.settings.json.get("fingerprint") == settings["fingerprint"]:
                transaction.replace_settings(run.id, run.settings.json | reported)
                log.info("Run %d already holds these times, so they were not stored again.", run.id)
                return run.id
        made = transaction.add_finished_study(settings, provenance, arms, segments, _work(dataset, segments))
    log.info("Times stored as run %d: %s. People: %d.", made, f"{len(dataset.timings):,}", len(dataset.people))
    return made


def _settings(dataset: TimedDataset, options: TimedOptions) -> Json:
    files, tasks = _file_names(dataset, options.keep_names), dataset.tasks
    source = files[0] if len(files) == 1 else f"{len(files):,} files"
    return {
        "experiment": EXPERIMENT,
        "title": Path(source).name,
        "formats": dataset.origin,
        "pair": str(dataset.pair),
        "source": source,
        "files": files,
        "columns": dict(options.columns),
        "encoding": options.encoding,
        "name_pattern": options.name_pattern,
        "join": options.join and str(options.join),
        "keep_names": options.keep_names,
        "systems": list(tasks),
        "conditions": [{"name": name, "task": task} for name, task in tasks.items()],
        "editors": dataset.people,
        "seed": 0,
        "left_out": dataset.left_out,
        "merged": dataset.merged,
        "fingerprint": dataset.fingerprint(),
    }


def _file_names(dataset: TimedDataset, keep_names: bool) -> list[str]:
    """A tool's job, or one person's table, is often named after the person, so it is stored by its number."""
    return [
        str(one.file.path) if keep_names or _is_shared_table(one.timings) else f"file {number}"
        for number, one in enumerate(dataset.files, 1)
    ]


def _is_shared_table(timings: Sequence[Timing]) -> bool:
    return len({one.person for one in timings if not one.running_total}) > 1


def _segments(timings: Sequence[Timing]) -> list[Segment]:
    references = {one.sentence: one.reference for one in reversed(timings) if one.reference}
    firsts = {one.sentence: one for one in reversed(timings)}
    return [
        Segment(number, one.source or "", references.get(number, ""), document=one.document)
        for number, one in sorted(firsts.items())
    ]


def _work(dataset: TimedDataset, segments: Sequence[Segment]) -> Iterator[tuple[str, Dialogue, StoredEffort]]:
    done: Counter[str | None] = Counter()
    blocks: dict[str | None, int] = {}
    for one in dataset.timings:
        done[one.person] += 1
        numbers = {"ms": one.ms, "words": one.words, "keystrokes": one.keystrokes}
        numbers["has_texts"] = one.draft is not None and one.final is not None
        effort = StoredEffort(
            item=new_item(),
            position=done[one.person],
            block=blocks.setdefault(one.document, len(blocks)),
            numbers={name: float(value) for name, value in numbers.items() if value is not None},
        )
        first = Round(text=one.draft, details={ALIGNED: True} if numbers["has_texts"] else {})
        dialogue = Dialogue(segments[one.sentence], str(one.person), (first,), _revision(one))
        yield str(one.condition), dialogue, effort


def _revision(timing: Timing) -> Revision:
    """The net change, as these logs do not say in which steps it was made."""
    if timing.final is None:
        return Revision()
    if timing.draft is None:
        return Revision([Span("replace", None, timing.final)])
    return post_edit(timing.draft, timing.final, RAW)
