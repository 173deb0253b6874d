"""A stored study: its run, its design, and the arms and segments that go with them."""

from dataclasses import dataclass
from typing import Self

from mtloop.harness.core.dialogue import Segment
from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.harness.core.loop import Answer
from mtloop.harness.core.protocol import Response
from mtloop.harness.data.dataset import Record, with_placeholders
from mtloop.harness.store.runs import Arm, Run, Store
from mtloop.harness.store.studies import StoredAnswer
from mtloop.studies.design.design import MAX_SEGMENT_CHARACTERS, Design
from mtloop.studies.timed.settings import EXPERIMENT


@dataclass(frozen=True)
class Study:
    run: Run
    design: Design
    arms: list[Arm]  # one for each condition
    segments: dict[int, Segment]  # by position, practice included

    @classmethod
    def open(cls, store: Store, run: int | str | None = None) -> Self:
        """By default the latest."""
        found = study_runs(store)[-1] if run is None else store.run(run)
        if not is_study(found):
            raise InputError(f"Run {found.id} is not a study: `mtloop runs` lists the runs.")
        design = Design.of(**found.settings.json)
        everything = [*store.segments(found.id), *practice_segments(design)]
        return cls(found, design, store.arms(found.id), {segment.position: segment for segment in everything})

    @property
    def pair(self) -> Pair:
        return Pair.parse(self.design.pair)

    def condition_name(self, number: int | None) -> str | None:
        """None for a step that is under no condition."""
        return None if number is None else self.design.conditions[number].name


def is_study(run: Run) -> bool:
    return run.experiment == "study"


def is_timed(run: Run) -> bool:
    """Whether it has people's times: a study of our own, or an import."""
    return is_study(run) or run.experiment == EXPERIMENT


def timed_run(store: Store, run: int | str | None) -> Run:
    """By default the latest study or, if there is none, the latest import of times."""
    if run is None:
        imports = [one for one in store.runs() if is_timed(one)]
        return imports[-1] if imports and not any(map(is_study, imports)) else study_runs(store)[-1]
    return found if is_timed(found := store.run(run)) else Study.open(store, run).run


def study_runs(store: Store) -> list[Run]:
    if not (found := [run for run in store.runs() if is_study(run)]):
        raise InputError(f"There is no study in {store.database.name}: check --db, or see `mtloop study create`.")
    return found


def practice_segments(design: Design) -> list[Segment]:
    written = [Record(one.source, draft=one.draft) for one in design.practice]
    records = map(with_placeholders, written) if design.keeps_tags else written
    return [Segment(-1 - number, one.source, "", one.draft) for number, one in enumerate(records)]


def stored_answer(answer: Answer) -> StoredAnswer:
    """A response that is too long for the participant's editor is stored as a failure."""
    if len(answer.response.text) > MAX_SEGMENT_CHARACTERS:
        answer = Answer(Response(error=f"The response is over {MAX_SEGMENT_CHARACTERS:,} characters."))
    response = answer.response
    text = response.text if response.error is None else None
    return StoredAnswer(response=text, error=response.error, ms=answer.ms, details=dict(response.details) or None)
