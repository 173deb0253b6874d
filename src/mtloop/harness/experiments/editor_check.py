"""How far editors' revisions are from a person's, given what the person saw and what they ended with."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from pydantic import Field

from mtloop.harness.core.alignment import common_words
from mtloop.harness.core.dialogue import Segment
from mtloop.harness.core.errors import InputError
from mtloop.harness.core.fields import Json
from mtloop.harness.core.progress import progress_bar
from mtloop.harness.core.revision import Revision
from mtloop.harness.data.config import Checked
from mtloop.harness.editors.editor import EditorAtWork, EditorSpec
from mtloop.harness.editors.human_like.flaws import words_and_blanks
from mtloop.harness.editors.human_like.habits import HumanLike
from mtloop.harness.editors.human_like.steps import IMTLAB, Logged, Step, mark_of
from mtloop.harness.editors.oracle import Oracle
from mtloop.harness.measures.costs import CostDefinition
from mtloop.harness.measures.statistics import Floats, by_segment, paired_p
from mtloop.harness.reports.columns import cost_phrase, estimate, p_value
from mtloop.harness.reports.report import Row, record_p
from mtloop.harness.reports.tables import Column, Layout, Table, text
from mtloop.harness.store.runs import Run, Store

DISTANCES = ("cost_distance", "blanks_distance", "place_distance", "finishing_distance")
HABITS = ("cost", "blanks", "finishing")

log = logging.getLogger(__name__)


class _Traits(NamedTuple):
    cost: float
    blanks: int
    finishing: bool
    places: frozenset[int]

    def beside(self, other: "_Traits") -> tuple[float, ...]:
        """In the order of DISTANCES, then of HABITS."""
        place = len(self.places ^ other.places) / max(len(self.places | other.places), 1)
        distances = (
            abs(self.cost - other.cost),
            abs(self.blanks - other.blanks),
            place,
            self.finishing != other.finishing,
        )
        return *distances, self.cost, self.blanks, self.finishing


class CheckRow(Row):
    editor: str
    steps: int
    fitted_to_these_logs: bool | None


class CheckSettings(Checked):
    cost: str
    seed: int = Field(ge=0, lt=2**63)
    draws: int = Field(ge=1, le=100)


def check_against(
    editors: Sequence[EditorSpec], logs: Sequence[Logged], run: Run, cost: CostDefinition, settings: CheckSettings
) -> Json:
    """What `mtloop editors check --json` prints. The oracle is added, as the baseline."""
    oracle = next((one for one in editors if type(one.editor) is Oracle), None) or EditorSpec("oracle")
    editors = [*editors, *([] if oracle in editors else [oracle])]
    steps = [step for logged in logs for step in logged.steps()]
    if not (seen := [step for step in steps if step.seen]):
        raise InputError(f"Run {run.id} has no logged response of a system that takes templates: give another run.")
    marks = {mark_of(dialogue) for logged in logs for dialogue in logged.dialogues}
    flattered = [_was_fitted_to(marks, one) for one in editors]
    rows = checked_rows(editors, oracle, seen, cost, settings.seed, settings.draws)
    for row, fitted in zip(rows, [*flattered, None], strict=True):
        row.fitted_to_these_logs = fitted
    used = {"pair": run.settings.pair, "people": people_in(logs), "steps_left_out": len(steps) - len(seen)}
    return {
        "run": run.id,
        "settings": settings.model_dump() | used | caveat_of([run]),
        "rows": [row.json for row in rows],
    }


def logs_of(store: Store, run: Run, person: str | None) -> list[Logged]:
    words = run.words
    logs = [Logged(arm.uses, words, list(store.dialogues(arm.id).values())) for arm in store.arms(run.id)]
    if person is not None and person not in people_in(logs):
        raise InputError(f"There is no {person} in run {run.id}: choose from {', '.join(people_in(logs)) or 'nobody'}.")
    return [replace(one, dialogues=[its for its in one.dialogues if person in (None, its.editor)]) for one in logs]


def people_in(logs: Sequence[Logged]) -> list[str]:
    return sorted({dialogue.editor for logged in logs for dialogue in logged.dialogues})


def caveat_of(runs: Sequence[Run]) -> dict[str, str]:
    return {"caveat": IMTLAB} if any(run.provenance.caveat for run in runs) else {}


def checked_rows(
    editors: Sequence[EditorSpec],
    baseline: EditorSpec,
    steps: Sequence[Step],
    cost: CostDefinition,
    seed: int,
    draws: int,
) -> list[CheckRow]:
    """A row for each editor, tested against the baseline, which is one of them, and a last one for the people."""
    segments = np.array([step.segment for step in steps], float)
    theirs = [_traits(step, step.revision, step.closing, cost) for step in steps]
    seeds = range(seed * draws, (seed + 1) * draws)
    figures = []
    with progress_bar("Checking", len(editors)) as advance:
        for editor in editors:
            table = np.array([_drawn(editor, *both, cost, seeds) for both in zip(steps, theirs, strict=True)])
            figures.append({name: by_segment(segments, table[:, at]) for at, name in enumerate((*DISTANCES, *HABITS))})
            advance(1)
    figures.append({name: by_segment(segments, np.array([getattr(one, name) for one in theirs])) for name in HABITS})

    rows = []
    for label, its_figures in zip([*(editor.label for editor in editors), "people"], figures, strict=True):
        row = CheckRow.of(
            {"editor": label, "steps": len(steps), "segments": len(set(segments))} | dict.fromkeys(DISTANCES)
        )
        row.record_figures(its_figures, seed)
        row.baseline, row.p = None, {}
        rows.append(row)
    against = figures[editors.index(baseline)]
    tested = [at for at, editor in enumerate(editors) if editor is not baseline]
    for name in DISTANCES:
        record_p(name, [(rows[at], paired_p(figures[at][name], against[name], seed)) for at in tested])
    for at in tested:
        rows[at].baseline = baseline.label
    return rows


def check_layout(checked: Json) -> Layout:
    settings, rows = checked["settings"], [CheckRow.of(row) for row in checked["rows"]]
    editor: Column[CheckRow] = text("Editor", lambda row: row.editor)
    distances = [
        column
        for key in DISTANCES
        for column in (*estimate(key.removesuffix("_distance").title(), key, 2), p_value(key, rows))
    ]
    means = [column for key in HABITS for column in estimate(key.title(), key, 2)]
    title = f"Run {checked['run']}: distance from {', '.join(settings['people'])}, {rows[0].steps:,} steps"
    tables = [
        Table(f"{title}, {cost_phrase(settings['cost'])}", [editor, *distances], [rows[:-1]]),
        Table("Means per step", [editor, *means], [rows]),
    ]
    left_out = settings["steps_left_out"]
    notes = [
        "Lower is closer. Place runs from 0, the same words changed, to 1, none of the same.",
        "Finishing is how often only one of the two ends the dialogue.",
        "p is against the oracle: paired by segment, with Holm's correction.",
        f"{left_out:,} steps are left out, as the log lacks the text that the person saw." if left_out else "",
        settings.get("caveat", ""),
    ]
    return Layout(tables, notes)


def _was_fitted_to(marks: set[str], spec: EditorSpec) -> bool:
    fitted = isinstance(spec.editor, HumanLike) and not marks.isdisjoint(spec.editor.habits.marks)
    if fitted:
        log.warning(
            "%s was fitted to these logs, which flatters it: fit to one --person, check on another.", spec.label
        )
    return fitted


def _drawn(editor: EditorSpec, step: Step, theirs: _Traits, cost: CostDefinition, seeds: range) -> Floats:
    """The mean over draws of each one's distance: not that of their mean, which would favour editors that draw."""
    turn = step.turn
    segment = Segment(step.segment, turn.source, turn.reference)
    at_work = EditorAtWork(
        segment, editor.editor, editor.label, turn.words, turn.uses, editor.patience, 0, own_history=False
    )
    revisions = [replace(at_work, seed=seed).revise(turn.history) for seed in seeds]
    measured = {one: _traits(step, one, not one.template.blanks, cost).beside(theirs) for one in set(revisions)}
    return np.asarray(np.mean([measured[one] for one in revisions], axis=0))


def _traits(step: Step, revision: Revision, finishing: bool, cost: CostDefinition) -> _Traits:
    words = step.turn.words
    places = places_changed(words.split(step.turn.text), words_and_blanks(revision, words))
    return _Traits(cost.count(revision, words), revision.template.blanks, finishing, places)


def places_changed(before: Sequence[str], after: Sequence[str]) -> frozenset[int]:
    """Each word that is gone, and the word before which something is only put in."""
    same = [(-1, -1), *common_words(before, after), (len(before), len(after))]
    places: set[int] = set()
    for (our, their), (our_next, their_next) in pairwise(same):
        places.update(range(our + 1, our_next) or [our_next] * (their_next - their > 1))
    return frozenset(places)
