"""Small studies cut out of Green's and Toral's real ones, each with a pilot that shares no sentence with it."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from mtloop.harness.measures.statistics import holm
from mtloop.studies.analysis.effects import Timings, effect
from mtloop.studies.analysis.mixed_model import fit
from mtloop.studies.planning.noise import fitted_noise
from mtloop.studies.planning.power import Contrast, chance_beyond


class RealStudy(NamedTuple):
    times: pd.DataFrame  # person, segment, condition and ms_per_word; people of a `group` have one order of conditions
    conditions: list[str]  # the baseline, the one whose effect is sought, and any other
    drawn_per_segment: float = 1  # sentences to draw, for each that a person has under these conditions

    def sides(self, times):
        return [
            Timings(
                one.person.to_numpy(), one.segment.to_numpy(), 1.0 * one.segment.to_numpy(), one.ms_per_word.to_numpy()
            )
            for one in (times[times.condition == name] for name in self.conditions)
        ]


def green(folder: Path) -> RealStudy:
    """Two groups of eight people. One post-edits the first block and translates the second, the other the reverse."""
    table = pd.read_csv(folder / "green-en-de.csv.gz")
    block = table.segment > 14
    columns = {"person": pd.factorize(table.person)[0], "segment": table.segment, "condition": table.condition}
    columns |= {"block": block, "group": block == (table.condition == "google")}
    speeds = 1000 * table.seconds / table.source.str.split().str.len()
    return RealStudy(pd.DataFrame(columns | {"ms_per_word": speeds}), ["scratch", "google"])


def toral(folder: Path, conditions: int) -> RealStudy:
    """Six people, each with a third of the sentences under each condition, dealt at random. `mt2` is the neural one."""
    table = pd.read_csv(folder / "toral-en-ca.tsv", sep="\t")
    columns = {"person": pd.factorize(table.subject)[0], "segment": pd.factorize(table["item"])[0]}
    columns |= {"condition": table.tasktype, "block": 0, "group": 0, "ms_per_word": table.ev_time_ms / table.len_sl_wrd}
    return RealStudy(pd.DataFrame(columns), ["ht", "mt2", "mt1"][:conditions], 3 / conditions)


class Outcome(NamedTuple):
    planned: np.ndarray  # the power that each pilot gave
    as_drawn: np.ndarray  # the same, allowing for the subsamples' overlap and for their uneven assignment
    significant: float  # the share of all subsamples


def compare(study: RealStudy, designs, halvings: int, draws: int, seed: int) -> tuple[float, list[Outcome]]:
    """The whole study's effect, and an outcome for each design of so many people and segments."""
    chance, everything = np.random.default_rng(seed), study.times
    percent = effect(*study.sides(everything)[1::-1])["percent"]
    ratios = _ratios(study.sides(everything)[:2])
    planned, as_drawn, significant = np.zeros((3, len(designs), halvings))
    for halving in range(halvings):
        in_pilot = _drawn(everything, "segment", "block", everything.segment.nunique() // 2, chance)
        baseline, *others = study.sides(everything[in_pilot])
        noise, rest = fitted_noise("pilot", baseline, others), everything[~in_pilot]
        for number, (people, segments) in enumerate(designs):
            drawn = round(segments * study.drawn_per_segment)
            subsamples = [
                study.sides(
                    rest[
                        _drawn(rest, "person", "group", people, chance)
                        & _drawn(rest, "segment", "block", drawn, chance)
                    ]
                )
                for _ in range(draws)
            ]
            significant[number, halving] = np.mean([_is_significant(*sides) for sides in subsamples])
            contrast = Contrast.balanced(people, segments, len(study.conditions))
            planned[number, halving] = contrast.power(percent, noise)
            contrast = replace(contrast, error_weight=_error_weight(subsamples[0][:2], ratios))
            variance = np.dot(contrast.variances(noise), _undrawn(study, people, segments))
            as_drawn[number, halving] = chance_beyond(contrast.margins(noise), percent, variance)
    return percent, [Outcome(*each) for each in zip(planned, as_drawn, significant.mean(axis=1), strict=True)]


def _columns(sides):
    people, segments = (np.concatenate([getattr(side, name) for side in sides]) for name in ("people", "segments"))
    treated = np.repeat([0, 1], [len(side.people) for side in sides])
    return np.column_stack([np.ones(len(treated)), treated]), people, segments, treated


def _ratios(sides):
    """The variances of people's speed and of sentences' difficulty, over the residual's."""
    variances = fit(np.log(np.concatenate([side.ms_per_word for side in sides])), *_columns(sides)).variances
    return variances[[0, 2]] / variances[-1]


def _error_weight(sides, ratios):
    """As a `Contrast` has it, but of this very assignment, by generalized least squares."""
    fixed, people, segments, _ = _columns(sides)
    covariance = (
        np.eye(len(fixed)) + ratios[0] * (people == people[:, None]) + ratios[1] * (segments == segments[:, None])
    )
    return np.linalg.inv(fixed.T @ np.linalg.solve(covariance, fixed))[1, 1]


def _undrawn(study, people, segments):
    """The finite population corrections: the shares of people, sentences and times that a subsample leaves out."""
    of_people = people / study.times.person.nunique()
    of_segments = segments * study.drawn_per_segment / study.times.segment.nunique()
    return 1 - of_people, 1 - of_segments, 1 - of_people * of_segments


def _drawn(times, column, stratum, count, chance):
    """Without replacement, and equally from each stratum, so that a balanced design stays so."""
    strata = times.groupby(stratum)[column].unique()
    return times[column].isin(np.concatenate([chance.choice(one, count // len(strata), False) for one in strata]))


def _is_significant(baseline, *others):
    found = [effect(ours, baseline)["p"] for ours in others]
    return found[0] is not None and holm([p for p in found if p is not None])[0] < 0.05
