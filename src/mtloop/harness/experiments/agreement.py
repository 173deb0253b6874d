"""`report --against`: a simulated run beside a run of people, on the sentences that both have."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.fields import Fields
from mtloop.harness.measures.correlation import (
    Ranking,
    SystemPair,
    average,
    bootstrapped,
    partial,
    pearson,
    ranking,
    spearman,
    with_each,
)
from mtloop.harness.measures.costs import stored_cost
from mtloop.harness.measures.statistics import Floats
from mtloop.harness.reports.columns import SEGMENTS, cost_phrase, estimate
from mtloop.harness.reports.comparison import Comparison, Entry
from mtloop.harness.reports.experiment import Experiment
from mtloop.harness.reports.report import Report, Results, Row
from mtloop.harness.reports.tables import AnyTable, Column, Layout, Table, interval, number, text

Matches = Mapping[str, str] | Sequence[str]  # simulated systems and their counterparts, or OURS=THEIRS for each
_Costs = Mapping[str, Mapping[str, list[float]]]  # by source, then by editor: a text may stand on several lines
_IMTLAB_NAMES = {"lcd": "dba"}
_MODELS = {True: "same", False: "different", None: "unknown"}
_ALIKE = {True: "yes", False: "no", None: "tie"}
_CORRELATIONS = {
    "Cost by segment: the simulation against the people's mean": {
        "Pearson": "pearson",
        "Spearman": "spearman",
        "Beyond length": "pearson_beyond_length",
    },
    "Source length alone against the people's mean": {"Pearson": "length_pearson", "Spearman": "length_spearman"},
    "One person against another": {
        "Pearson": "people_pearson",
        "Spearman": "people_spearman",
        "Simulation against one": "one_person_pearson",
    },
}


@dataclass(frozen=True, kw_only=True)
class Agreement(Report):
    """A row for each matched system. `ranking` needs two."""

    ranking: Ranking | None


class AgreementRow(Row):
    against: str
    matched_by: str
    same_model: bool | None
    segments_with_two_people: int


class _Settings(Fields):
    against: int
    unmatched: list[str]
    other_references: int


class Side(NamedTuple):
    experiment: Experiment[Any]
    comparison: Comparison


class _Match(NamedTuple):
    ours: Entry
    theirs: Entry
    how: str


def agreement_of(our_side: Side, their_side: Side, given: Matches) -> Agreement:
    simulated, people = our_side.comparison, their_side.comparison
    ours, theirs = simulated.run, people.run
    if ours.settings.pair != theirs.settings.pair:
        raise InputError(f"Runs {ours.id} and {theirs.id} are of different language pairs: name two of one pair.")
    matches, seed = _matched(our_side, their_side, given), ours.settings.seed
    costs = [(_costs(our_side, match.ours), _costs(their_side, match.theirs)) for match in matches]
    if not (sources := sorted({source for left, right in costs for source in left.keys() & right.keys()})):
        raise InputError(f"Runs {ours.id} and {theirs.id} share no source sentence: simulate on the people's source.")
    lengths = np.array([ours.words.source_words(source) for source in sources], float)
    tables = np.array([_by_sentence(left, right, sources) for left, right in costs])
    rows = [_row(match, table, lengths, seed) for match, table in zip(matches, tables, strict=True)]
    used = [entry for match in matches for entry in (match.ours, match.theirs)]
    references = [{one.source: one.reference for one in simulated.store.segments(run.id)} for run in (ours, theirs)]
    return Agreement(
        run=ours.id,
        settings={
            "experiment": "against",
            "against": theirs.id,
            "people": theirs.experiment,
            **{key: getattr(simulated.settings, key) for key in ("pair", "cost", "editor", "rounds")},
            "unmatched": [entry.label for entry in [*simulated.entries, *people.entries] if entry not in used],
            "sentences": len(sources),
            "other_references": sum(references[0][source] != references[1][source] for source in sources),
        },
        rows=[row.json for row in rows],
        finished=None not in (ours.finished, theirs.finished),
        signatures={"cost": simulated.cost.signature},
        provenance=({"caveat": theirs.provenance.caveat} if theirs.provenance.caveat else {})
        | ({"forecast": simulated.forecast_provenance} if simulated.cost.definition.is_forecast else {}),
        ranking=ranking(tables[:, 0], _by_person(costs, sources), [row.label for row in rows], seed),
    )


def _costs(side: Side, entry: Entry) -> _Costs:
    rounds = side.experiment.rounds(side.comparison, entry)
    totals = dict(zip(rounds.identities, rounds.totals(rounds.costs[:, 0]).tolist(), strict=True))
    found: dict[str, dict[str, list[float]]] = {}
    for portion in side.comparison.store.portions(entry.arm.id):
        for identity, dialogue in portion.items():
            if dialogue.segment.source and not np.isnan(totals.get(identity, np.nan)):
                found.setdefault(dialogue.segment.source, {}).setdefault(dialogue.editor, []).append(totals[identity])
    return found


def _by_sentence(simulated: _Costs, people: _Costs, sources: list[str]) -> Floats:
    """Rows: the simulation, the mean of the people, and the first two people where there are two."""
    table = np.full((4, len(sources)), np.nan)
    for at, source in enumerate(sources):
        if source in simulated and source in people:
            ours, each = ([fmean(costs) for _, costs in sorted(side[source].items())] for side in (simulated, people))
            table[:, at] = fmean(ours), fmean(each), *(each[:2] if len(each) > 1 else (np.nan, np.nan))
    return table


def _by_person(costs: Sequence[tuple[_Costs, _Costs]], sources: list[str]) -> Floats:
    """People's costs as [people, systems, sentences], where the simulation has that system and sentence too."""
    cells = {
        (person, system, at): fmean(own)
        for system, (simulated, people) in enumerate(costs)
        for at, source in enumerate(sources)
        if source in simulated
        for person, own in people.get(source, {}).items()
    }
    numbers = {person: number for number, person in enumerate(sorted({person for person, _, _ in cells}))}
    table = np.full((len(numbers), len(costs), len(sources)), np.nan)
    for (person, system, at), cost in cells.items():
        table[numbers[person], system, at] = cost
    return table


def _row(match: _Match, table: Floats, lengths: Floats, seed: int) -> AgreementRow:
    ours, theirs = match.ours.arm, match.theirs.arm
    simulated, people, first, second = table
    row = AgreementRow.of(match.ours.identity)
    row.against, row.matched_by = match.theirs.label, match.how
    # With no provenance there is no telling whether two systems are the same.
    row.same_model = ours.is_same_system(theirs, any_device=True) if theirs.provenance or ours.provenance else None
    row.segments, row.segments_with_two_people = int(np.isfinite(people).sum()), int(np.isfinite(first).sum())
    estimates = {
        "cost": bootstrapped(average, [simulated], seed),
        "people_cost": bootstrapped(average, [people], seed),
        "pearson": bootstrapped(pearson, [simulated, people], seed),
        "spearman": bootstrapped(spearman, [simulated, people], seed),
        "length_pearson": bootstrapped(pearson, [lengths, people], seed),
        "length_spearman": bootstrapped(spearman, [lengths, people], seed),
        "pearson_beyond_length": bootstrapped(partial, [simulated, people, lengths], seed),
        "one_person_pearson": bootstrapped(with_each, [simulated, first, second], seed),
        "people_pearson": bootstrapped(pearson, [first, second], seed),
        "people_spearman": bootstrapped(spearman, [first, second], seed),
    }
    for key, (value, _) in estimates.items():
        row.record(key, value)
    row.intervals = {key: bounds for key, (_, bounds) in estimates.items() if bounds}
    return row


# Which simulated system stands for which of the people's.


def _matched(simulated: Side, people: Side, given: Matches) -> list[_Match]:
    """The user's word comes first, then names, then kinds that leave no doubt."""
    found: dict[str, _Match] = {}
    for ours, theirs in _pairs(given):
        one, other = _named(simulated.comparison, ours), _named(people.comparison, theirs)
        if one.label in found or any(other is match.theirs for match in found.values()):
            raise InputError(f"--match names {ours} or {theirs} twice: match each system once.")
        found[one.label] = _Match(one, other, "--match")
    for how, keys in (("name", _names), ("kind", _kinds)):
        used = [match.theirs.label for match in found.values()]
        left = [(one, key) for one, key in keys(simulated) if one.label not in found]
        right = [(other, key) for other, key in keys(people) if other.label not in used]
        for one, key in left:
            fitting = [other for other, its_key in right if its_key == key]
            if key and len(fitting) == 1 and sum(its_key == key for _, its_key in left) == 1:
                found[one.label] = _Match(one, fitting[0], how)
    if not found:
        ours, theirs = (", ".join(name for _, name in _names(side)) for side in (simulated, people))
        raise InputError(f"No system of {ours} matches one of {theirs}: give --match SIMULATED=PEOPLES.")
    return [found[one.label] for one in simulated.comparison.entries if one.label in found]


def _pairs(given: Matches) -> list[tuple[str, str]]:
    if isinstance(given, Mapping):
        return list(given.items())
    # A system's options have = in them too.
    parts = [pair.rpartition("=") for pair in ([given] if isinstance(given, str) else given)]
    if not all(ours and theirs for ours, _, theirs in parts):
        raise InputError("--match takes a simulated system and its counterpart: write it as lcd=dba.")
    return [(ours, theirs) for ours, _, theirs in parts]


def _named(comparison: Comparison, name: str) -> Entry:
    if found := [entry for entry in comparison.entries if name in (entry.label, entry.arm.system)]:
        return found[0]
    offered = ", ".join(entry.arm.system for entry in comparison.entries)
    raise InputError(f"Run {comparison.run.id} has no system {name}: give --match one of {offered}.")


def _names(side: Side) -> Iterator[tuple[Entry, str]]:
    return ((entry, entry.arm.system) for entry in side.comparison.entries)


def _kinds(side: Side) -> Iterator[tuple[Entry, str]]:
    """A user's class is a kind of its own."""
    for entry, named in zip(side.comparison.entries, side.experiment.named_systems(side.comparison), strict=True):
        kind = named.partition(":")[0].strip().lower()
        yield entry, named.partition(",")[0] if kind == "python" or "." in kind else _IMTLAB_NAMES.get(kind, kind)


# The tables and notes.


def agreement_layout(report: Report) -> Layout:
    assert isinstance(report, Agreement)
    results, own = Results(report, AgreementRow), _Settings.of(report.settings)
    settings, rows, cost = results.settings, results.rows, stored_cost(results.settings.cost)
    simulated: Column[Row] = text("Simulated", lambda row: row.label)
    costs: list[Column[AgreementRow]] = [
        simulated,
        text("People's", lambda row: row.against),
        text("Matched by", lambda row: row.matched_by),
        text("Models", lambda row: _MODELS[row.same_model]),
        *(SEGMENTS, *estimate(cost.label, "cost", cost.digits)),
        *estimate(f"People's {cost.label.lower()}", "people_cost", cost.digits),
    ]
    given = " editing towards a given reference" if results.provenance.caveat else ""
    title = f"Run {results.run} (editor {settings.editor}) against run {own.against} (people{given})"
    tables: list[AnyTable] = [Table(f"{title}, {settings.pair}, {cost_phrase(settings.cost)}", costs, [rows])]
    tables += [_ranking_table(report.ranking, cost.digits)] if report.ranking else []
    for name, keys in _CORRELATIONS.items():
        if any(row.value(key) is not None for row in rows for key in keys.values()):
            tables.append(
                Table(name, [simulated, *(one for pair in keys.items() for one in estimate(*pair, 2))], [rows])
            )
    return Layout(tables, [*_on_ranking(report.ranking), *_notes(results, own)])


def _ranking_table(ranked: Ranking, digits: int) -> Table[SystemPair]:
    columns: list[Column[SystemPair]] = [
        text("First", lambda pair: pair["first"]),
        text("Second", lambda pair: pair["second"]),
        number("Simulated", lambda pair: pair["simulated"], digits),
        interval(lambda pair: pair["intervals"]["simulated"], digits),
        number("People", lambda pair: pair["people"], digits),
        interval(lambda pair: pair["intervals"]["people"], digits),
        text("Alike", lambda pair: _ALIKE[pair["alike"]]),
        Column("In resamples", lambda pair: _share(pair["alike_in_resamples"])),
        Column("Halves of people", lambda pair: _share(pair["halves_of_people"])),
        Column("Halves of sentences", lambda pair: _share(pair["halves_of_sentences"])),
    ]
    return Table("Ranking: the first's cost less the second's", columns, [ranked["pairs"]])


def _share(share: float | None) -> str:
    return "" if share is None else f"{share:.0%}"


def _on_ceiling(ranked: Ranking) -> str:
    """How far the people agree with themselves, which a simulation cannot be expected to beat."""

    def order(shares: Sequence[float | None]) -> str:
        known = [share for share in shares if share is not None]
        return f"order {round(sum(known), 1):g} of {len(known)} pairs alike" if known else ""

    people = order([pair["halves_of_people"] for pair in ranked["pairs"]])
    sentences = order([pair["halves_of_sentences"] for pair in ranked["pairs"]])
    who = "The two people" if ranked["people"] == 2 else "On average, two halves of the people"
    on_people = f"{who} {people}." if people else "Too few people had both systems to say whether people agree."
    return on_people + (sentences and f" On average, people's costs in two halves of the sentences {sentences}.")


def _on_ranking(ranked: Ranking | None) -> Iterator[str]:
    if ranked is None:
        yield "There is no ranking, which takes two matched systems and five sentences."
        return
    pairs, (low, high) = ranked["pairs"], ranked["intervals"]["kendall_tau"]
    yield (
        f"The simulation and the people order {sum(bool(pair['alike']) for pair in pairs)} of {len(pairs)} pairs of "
        f"systems alike (Kendall's tau {ranked['kendall_tau']:.2f}, 95%: {low:.2f} to {high:.2f}), "
        f"and every pair in {ranked['alike_in_resamples']:.0%} of resamples. {_on_ceiling(ranked)}"
    )
    if unsure := sum(low <= 0 <= high for low, high in (pair["intervals"]["people"] for pair in pairs)):
        yield f"In {unsure} of the pairs the people's own difference may be chance."
    yield "Halves is the share of splits in two in which the people's costs order a pair alike in both halves."


def _notes(results: Results[AgreementRow], own: _Settings) -> Iterator[str]:
    rows, caveat = results.rows, results.provenance.caveat
    if differing := ", ".join(row.label for row in rows if row.same_model is False):
        yield f"The two runs used different models or settings for {differing}, so a gap need not be the editor's."
    if unknown := ", ".join(row.label for row in rows if row.same_model is None):
        yield f"Nothing says whether the two runs used the same model for {unknown}."
    if caveat:
        yield caveat
    if own.unmatched:
        yield f"Not matched: {', '.join(own.unmatched)}. --match pairs systems by hand."
    if own.other_references:
        yield f"The runs' references differ on {own.other_references} sentences."
    if not caveat:
        yield "People in a study accept a text of their own, and a simulated editor works towards the reference."
    yield stored_cost(results.settings.cost).explanation
    if forecast := results.provenance.forecast:
        yield "The people's seconds are not measured either: they are forecast from their edits."
        if caveat:
            yield "Both sides had to reach the reference, so neither gets an allowance for that."
        if forecast["warning"]:
            yield forecast["warning"]
    yield "Beyond length is Pearson's correlation with source length held constant."
    if any(row.value("people_pearson") is not None for row in rows):
        yield (
            "A mean of people is steadier than one person, so set two people's agreement beside Simulation against one."
        )
    yield "Intervals resample sentences, so they hold for these people and not for others."
    if not results.finished:
        yield "One of the runs is not finished."
