"""The tables and notes of a simulated run beside a run of people."""

from mtloop.harness.presenting.run_tables import cost_digits
from mtloop.harness.reports.report import Report
from mtloop.harness.reports.tables import Column, Row, Table, number, text, with_interval

_SYSTEM = text("Simulated", "label")
_MODELS = {True: "same", False: "different", None: "unknown"}
_ALIKE = {True: "yes", False: "no", None: "tie"}


def agreement_tables(report: Report) -> list[Table]:
    settings, digits = report.settings, cost_digits(report.settings["cost"])
    costs = [
        *(_SYSTEM, text("People's", "against"), text("Matched by", "matched_by")),
        *(Column("Models", lambda row: _MODELS[row["same_model"]], left=True), number("Segments", "segments")),
        *(*with_interval("Cost", "cost", digits), *with_interval("People's cost", "people_cost", digits)),
    ]
    given = " editing towards a given reference" if "caveat" in report.provenance else ""
    title = f"Run {report.run} (editor {settings['editor']}) against run {settings['against']} (people{given})"
    correlations = {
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
    return [
        Table(f"{title}, {settings['pair']}, {settings['cost']} cost", costs, [report.rows]),
        *_pairs(getattr(report, "ranking", None), digits),
        *(
            Table(name, [_SYSTEM, *(one for pair in keys.items() for one in with_interval(*pair, 2))], [report.rows])
            for name, keys in correlations.items()
            if any(row[key] is not None for row in report.rows for key in keys.values())
        ),
    ]


def agreement_notes(report: Report) -> list[str]:
    settings, rows = report.settings, report.rows
    differing = ", ".join(row["label"] for row in rows if row["same_model"] is False)
    unknown = ", ".join(row["label"] for row in rows if row["same_model"] is None)
    notes = [
        *_on_ranking(getattr(report, "ranking", None)),
        differing
        and f"The two runs used different models or settings for {differing}, so a gap need not be the editor's.",
        unknown and f"Nothing says whether the two runs used the same model for {unknown}.",
        report.provenance.get("caveat", ""),
        settings["unmatched"] and f"Not matched: {', '.join(settings['unmatched'])}. --match pairs systems by hand.",
        settings["other_references"] and f"The runs' references differ on {settings['other_references']} sentences.",
        "People in a study accept a text of their own, and a simulated editor works towards the reference."
        if settings["people"] == "study"
        else "",
        "Beyond length is Pearson's correlation with source length held constant.",
        "A mean of people is steadier than one person, so set two people's agreement beside Simulation against one."
        if any(row["people_pearson"] is not None for row in rows)
        else "",
        "Intervals resample sentences, so they hold for these people and not for others.",
        "" if report.finished else "One of the runs is not finished.",
    ]
    return [note for note in notes if note]


def _pairs(ranking: Row | None, digits: int) -> list[Table]:
    columns = [
        *(text("First", "first"), text("Second", "second")),
        *(*with_interval("Simulated", "simulated", digits), *with_interval("People", "people", digits)),
        Column("Alike", lambda row: _ALIKE[row["alike"]], left=True),
        Column("In resamples", lambda row: f"{row['alike_in_resamples']:.0%}"),
    ]
    return [Table("Ranking: the first's cost less the second's", columns, [ranking["pairs"]])] if ranking else []


def _on_ranking(ranking: Row | None) -> list[str]:
    if ranking is None:
        return ["There is no ranking, which takes two matched systems and five sentences."]
    pairs, (low, high) = ranking["pairs"], ranking["intervals"]["kendall_tau"]
    unsure = sum(pair["intervals"]["people"][0] <= 0 <= pair["intervals"]["people"][1] for pair in pairs)
    return [
        f"The simulation and the people order {sum(bool(pair['alike']) for pair in pairs)} of {len(pairs)} pairs of "
        f"systems alike (Kendall's tau {ranking['kendall_tau']:.2f}, 95%: {low:.2f} to {high:.2f}), "
        f"and every pair in {ranking['alike_in_resamples']:.0%} of resamples.",
        f"In {unsure} of the pairs the people's own difference may be chance." if unsure else "",
    ]
