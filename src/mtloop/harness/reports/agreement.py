"""A simulated run beside a run of people, on the sentences that both have."""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.words import source_words
from mtloop.harness.measures.correlation import average, estimate, partial, pearson, ranking, spearman, with_each
from mtloop.harness.measures.statistics import Floats
from mtloop.harness.reports.comparison import Comparison, Entry
from mtloop.harness.reports.matching import Matches, matched
from mtloop.harness.reports.report import Report, Row

_Costs = Mapping[str, Mapping[str, list[float]]]  # by source, then by editor: a text may stand on several lines
_AT_ONCE = 500


@dataclass(frozen=True, kw_only=True)
class Agreement(Report):
    """A row for each matched system. `ranking` needs two."""

    ranking: dict[str, Any] | None


def agreement_of(simulated: Comparison, people: Comparison, given: Matches) -> Agreement:
    ours, theirs = simulated.runs[0], people.runs[0]
    if ours.settings["pair"] != theirs.settings["pair"]:
        raise InputError(f"Runs {ours.id} and {theirs.id} are of different language pairs: name two of one pair.")
    matches, seed = matched(simulated, people, given), ours.settings["seed"]
    costs = [(_costs(simulated, one), _costs(people, other)) for one, other, _ in matches]
    if not (sources := sorted({source for left, right in costs for source in left.keys() & right.keys()})):
        raise InputError(f"Runs {ours.id} and {theirs.id} share no source sentence: simulate on the people's source.")
    lengths = np.array([source_words(source) for source in sources], float)
    tables = np.array([_by_sentence(left, right, sources) for left, right in costs])
    rows = [_identity(*match) | _figures(table, lengths, seed) for match, table in zip(matches, tables, strict=True)]
    used = [entry for one, other, _ in matches for entry in (one, other)]
    references = [{one.source: one.reference for one in simulated.store.segments(run.id)} for run in (ours, theirs)]
    settings = {"experiment": "against", "against": theirs.id, "people": theirs.experiment}
    settings |= {key: simulated.settings[key] for key in ("pair", "cost", "editor", "rounds")} | {
        "unmatched": [entry.label for entry in [*simulated.entries, *people.entries] if entry not in used],
        "sentences": len(sources),
        "other_references": sum(references[0][source] != references[1][source] for source in sources),
    }
    return Agreement(
        run=ours.id,
        settings=settings,
        rows=rows,
        finished=None not in (ours.finished, theirs.finished),
        signatures={"cost": simulated.cost.signature},
        provenance={key: value for key, value in theirs.provenance.items() if key == "caveat"},
        ranking=ranking(tables[:, 0], tables[:, 1], [row["label"] for row in rows], seed),
    )


def _costs(side: Comparison, entry: Entry) -> _Costs:
    found: dict[str, dict[str, list[float]]] = {}
    after = 0
    while dialogues := side.store.dialogues(entry.arm.id, after, _AT_ONCE):
        for dialogue in (one for one in dialogues.values() if one.segment.source):
            cost = sum(numbers[0] for numbers in side.cost.of(dialogue))
            found.setdefault(dialogue.segment.source, {}).setdefault(dialogue.editor, []).append(cost)
        after = max(dialogues)
    return found


def _by_sentence(simulated: _Costs, people: _Costs, sources: list[str]) -> Floats:
    """Rows: the simulation, the mean of the people, and the first two people where there are two."""
    table = np.full((4, len(sources)), np.nan)
    for at, source in enumerate(sources):
        if source in simulated and source in people:
            ours, each = ([fmean(costs) for _, costs in sorted(side[source].items())] for side in (simulated, people))
            table[:, at] = fmean(ours), fmean(each), *(each[:2] if len(each) > 1 else (np.nan, np.nan))
    return table


def _identity(ours: Entry, theirs: Entry, how: str) -> Row:
    """With no provenance there is no telling whether two systems are the same."""
    known = theirs.arm.provenance or ours.arm.provenance
    same = ours.arm.is_same_system(theirs.arm, any_device=True) if known else None
    return ours.identity | {"against": theirs.label, "matched_by": how, "same_model": same}


def _figures(table: Floats, lengths: Floats, seed: int) -> Row:
    simulated, people, first, second = table
    estimates = {
        "cost": estimate(average, [simulated], seed),
        "people_cost": estimate(average, [people], seed),
        "pearson": estimate(pearson, [simulated, people], seed),
        "spearman": estimate(spearman, [simulated, people], seed),
        "length_pearson": estimate(pearson, [lengths, people], seed),
        "length_spearman": estimate(spearman, [lengths, people], seed),
        "pearson_beyond_length": estimate(partial, [simulated, people, lengths], seed),
        "one_person_pearson": estimate(with_each, [simulated, first, second], seed),
        "people_pearson": estimate(pearson, [first, second], seed),
        "people_spearman": estimate(spearman, [first, second], seed),
    }
    return {
        "segments": int(np.isfinite(people).sum()),
        "segments_with_two_people": int(np.isfinite(first).sum()),
        **{name: value for name, (value, _) in estimates.items()},
        "intervals": {name: interval for name, (_, interval) in estimates.items() if interval},
    }
