"""A plan: the power of the design asked about, the smallest designs that are enough, and a grid of others."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, TypedDict

import numpy as np

from mtloop.harness.core.fields import Json
from mtloop.harness.reports.tables import AnyTable, Column, Layout, Table, number, text
from mtloop.studies.analysis.effects import MIN_PEOPLE, MIN_SEGMENTS
from mtloop.studies.design.design import MAX_PARTICIPANTS, MAX_SEGMENTS, Design
from mtloop.studies.planning.noise import Noise, public_noise
from mtloop.studies.planning.power import Contrast

ENOUGH = 0.8  # the power that studies usually aim for
USUAL_EFFECT = -20.0
_GRID_PEOPLE, _GRID_SEGMENTS = (2, 3, 4, 6, 8, 12, 16, 24), (10, 20, 40, 80, 160)  # for each condition

Role = Literal["asked", "fewest participants", "fewest segments", "grid"]


class PlanRow(TypedDict):
    participants: int
    segments: int  # for each person, under all conditions together
    conditions: int
    effect: float
    power: float  # the median over the sources of noise
    power_range: list[float] | None  # over them; None if there is only one
    role: Role


@dataclass(frozen=True)
class Planner:
    conditions: int
    effect: float
    noises: Sequence[Noise]

    def plan(self, participants: int, segments: int, design: Design | None = None) -> list[PlanRow]:
        """A study file's own blocks count if they have so many segments. Other designs have equal blocks."""
        found = [self.asked(participants, segments, design), *self._enough(participants, segments)]
        grid = [
            self._row(people * self.conditions, each * self.conditions, "grid")
            for each in _GRID_SEGMENTS
            for people in _GRID_PEOPLE
        ]
        return found + [row for row in grid if (row["participants"], row["segments"]) != (participants, segments)]

    def asked(self, participants: int, segments: int, design: Design | None) -> PlanRow:
        if design is None or sum(sizes := [len(block) for block in design.blocks]) != segments:
            return self._row(participants, segments, "asked")
        return self._row(
            participants, segments, "asked", Contrast.weakest(participants, sizes, self.conditions, design.seed)
        )

    def _enough(self, participants: int, segments: int) -> Iterator[PlanRow]:
        if self.effect:
            yield from self._first_enough(
                lambda count: self._row(count, segments, "fewest participants"), MAX_PARTICIPANTS
            )
            yield from self._first_enough(lambda count: self._row(participants, count, "fewest segments"), MAX_SEGMENTS)

    def _first_enough(self, row: Callable[[int], PlanRow], most: int) -> list[PlanRow]:
        """Among the multiples of the number of conditions, which balance. Empty if not even the largest is enough."""
        counts = range(self.conditions, most + 1, self.conditions)
        first = bisect_left(counts, True, key=lambda count: row(count)["power"] >= ENOUGH)
        return [row(count) for count in counts[first : first + 1]]

    def _row(self, participants: int, segments: int, role: Role, contrast: Contrast | None = None) -> PlanRow:
        contrast = contrast or Contrast.balanced(participants, segments, self.conditions)
        powers = [contrast.power(self.effect, noise) for noise in self.noises]
        return PlanRow(
            participants=participants,
            segments=segments,
            conditions=self.conditions,
            effect=self.effect,
            power=round(float(np.median(powers)), 4),
            power_range=[round(min(powers), 4), round(max(powers), 4)] if powers[1:] else None,
            role=role,
        )


def weak_design_warning(design: Design) -> str | None:
    if len(design.conditions) < 2:
        return None
    planner = Planner(len(design.conditions), USUAL_EFFECT, public_noise())
    row = planner.asked(design.participants, sum(map(len, design.blocks)), design)
    if row["power"] >= ENOUGH:
        return None
    return (
        f"This design {'is unlikely to detect' if row['power'] < 0.5 else 'may well miss'} a saving of "
        f"{-USUAL_EFFECT:.0f}% in time: its power is about {_share(row['power'])}, and {ENOUGH:.0%} is the usual aim. "
        f"`mtloop study plan {design.source}` says what it needs."
    )


def plan_layout(plan: Json) -> Layout:
    rows, noises = plan["rows"], [Noise(**noise) for noise in plan["settings"]["noise"]]
    asked = rows[0]
    designs: list[Column[PlanRow]] = [
        text("Design", lambda row: row["role"].capitalize()),
        number("Participants", lambda row: row["participants"]),
        number("Segments each", lambda row: row["segments"]),
        Column("Power", lambda row: _share(row["power"])),
        Column("Range", lambda row: " to ".join(map(_share, row["power_range"] or ()))),
    ]
    sources: list[Column[Noise]] = [
        text("From", lambda noise: noise.name),
        number("Residual", lambda noise: noise.residual, 2),
        number("Effect by person", lambda noise: noise.by_person, 2),
        number("Effect by segment", lambda noise: noise.by_segment, 2),
    ]
    title = f"Power to detect {effect_phrase(asked['effect'])}, with {asked['conditions']} conditions"
    tables: list[AnyTable] = [
        Table(title, designs, [[row for row in rows if row["role"] != "grid"]]),
        _grid_table(rows),
        Table("Noise, as standard deviations of log time", sources, [noises]),
    ]
    return Layout(tables, list(_notes(rows, noises)))


def effect_phrase(percent: float) -> str:
    return f"{abs(percent):g}% {'less' if percent < 0 else 'more'} time" if percent else "a change where there is none"


def grid_of(rows: Sequence[PlanRow]) -> list[PlanRow]:
    """By segments and then participants. The design asked about is among them if it lies on the grid."""
    by_size = {(row["segments"], row["participants"]): row for row in rows if row["role"] in ("asked", "grid")}
    conditions = rows[0]["conditions"]
    return [by_size[each * conditions, people * conditions] for each in _GRID_SEGMENTS for people in _GRID_PEOPLE]


def _grid_table(rows: Sequence[PlanRow]) -> Table[int]:
    powers = {(row["participants"], row["segments"]): row["power"] for row in grid_of(rows)}
    people, segments = (sorted(set(sizes)) for sizes in zip(*powers, strict=True))

    def column(count: int) -> Column[int]:
        return Column(f"{count} segments", lambda participants: _share(powers[participants, count]))

    return Table("Power of other designs", [Column("Participants", str), *map(column, segments)], [people])


def _notes(rows: Sequence[PlanRow], noises: Sequence[Noise]) -> Iterator[str]:
    asked, roles = rows[0], {row["role"] for row in rows}
    yield "Power is the chance that the report finds the effect, with p < 0.05."
    if 0 < abs(asked["effect"]) < 1:
        yield f"--effect is in percent: for a fifth less time, give {USUAL_EFFECT:g}."
    if asked["participants"] < MIN_PEOPLE or asked["segments"] < MIN_SEGMENTS:
        yield f"The report tests no effect with fewer than {MIN_PEOPLE} people or {MIN_SEGMENTS} segments."
    elif asked["participants"] < 2 * asked["conditions"]:
        yield "With fewer than two people for each condition, this figure can be too high."
    if asked["effect"]:
        yield f"The fewest are those that reach {ENOUGH:.0%}, with the other number as asked."
        if "fewest participants" not in roles:
            yield f"With {asked['segments']:,} segments, not even {MAX_PARTICIPANTS:,} participants do."
        if "fewest segments" not in roles:
            yield f"With {asked['participants']:,} participants, not even {MAX_SEGMENTS:,} segments do."
    if asked["conditions"] > 2:
        yield "The effect is taken to be of one condition alone, which is the hardest case for Holm's correction."
    if noises[1:]:
        yield "Power is the median over these public studies, and Range their lowest and highest."
        yield "Your own people may differ: run a pilot, and give it as --from-run."
    else:
        yield "A small pilot measures its noise only roughly: look at the plan without --from-run too."
    yield from (f"{noise.name}: {noise.caveat}" for noise in noises if noise.caveat)


def _share(power: float) -> str:
    """No study is certain."""
    return ">99%" if power >= 0.995 else f"{power:.0%}"
