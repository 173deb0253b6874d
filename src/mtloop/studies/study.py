"""A stored study."""

from dataclasses import dataclass
from typing import Self

from mtloop.harness.core.dialogue import Segment
from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.harness.store.runs import Arm, Run, Store
from mtloop.studies.design.design import Design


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
        if found.experiment != "study":
            raise InputError(f"Run {found.id} is not a study: `mtloop runs` lists the runs.")
        design = Design.of(**found.settings)
        everything = [*store.segments(found.id), *practice_segments(design)]
        return cls(found, design, store.arms(found.id), {segment.position: segment for segment in everything})

    @property
    def pair(self) -> Pair:
        return Pair.parse(self.design.pair)


def study_runs(store: Store) -> list[Run]:
    if not (found := [run for run in store.runs() if run.experiment == "study"]):
        raise InputError(f"There is no study in {store.database.name}: check --db, or see `mtloop study create`.")
    return found


def practice_segments(design: Design) -> list[Segment]:
    return [Segment(-1 - number, one.source, "", one.draft) for number, one in enumerate(design.practice)]
