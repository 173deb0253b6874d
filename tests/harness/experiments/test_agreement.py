"""A simulation beside people."""

from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from support.logged import REFERENCES, SOURCES
from support.scripted import Filler

import mtloop
from mtloop.harness.measures.correlation import halves, ranking
from mtloop.harness.measures.effort.model import shipped_model


def test_costs_are_matched_by_text_and_correlate_as_scipy_says(people, command):
    systems = [Filler(name="lcd"), Filler(name="mine", uses="prefix")]
    mtloop.simulate(systems, ["Not theirs", *SOURCES[::-1]], ["Nicht ihrer", *REFERENCES[::-1]], rounds=1)
    costs = mtloop.frames(2, cost="imtlab").dialogues.query("system == 'lcd'").set_index("source").cost[SOURCES]
    theirs = np.mean(people, axis=0) + 2
    found = command("report 2 --against 1 --json").json
    [row] = found["rows"]
    assert (row["against"], row["matched_by"], row["same_model"], row["segments"]) == ("dba (IMTLab)", "kind", False, 8)
    assert (found["settings"]["unmatched"], found["ranking"]) == (["mine", "prefix (IMTLab)"], None)
    expected = {
        "people_cost": theirs.mean(),
        "pearson": stats.pearsonr(costs, theirs)[0],
        "spearman": stats.spearmanr(costs, theirs)[0],
        "length_pearson": stats.pearsonr(range(8), theirs)[0],
        "people_spearman": stats.spearmanr(*people)[0],
        "pearson_beyond_length": stats.pearsonr(
            *(side - np.polyval(np.polyfit(range(8), side, 1), range(8)) for side in (costs.to_numpy(), theirs))
        )[0],
    }
    assert {key: row[key] for key in expected} == pytest.approx(expected)
    for name in ("a.md", "a.tex", "a.html"):
        command("report 2 --against 1 --match mine=prefix --output", name)
        assert all(
            words in Path(name).read_text("utf-8") for words in ("different models", "of 1 pairs", "Too few people")
        )
    assert "pearson_low" in command("report 2 --against 1 --format csv").out
    assert "has no system" in command("report 2 --against 1 --match mine=leca").refusal
    assert "one import or study" in command("report 2 --against 2").refusal


def test_a_ranking_is_only_as_sure_as_the_gaps_are_large():
    chance = np.random.default_rng(0)
    simulated = np.array([[0.0], [10], [20]]) + chance.normal(size=(3, 50))
    assert ranking(simulated, simulated[None], list("abc"), 0)["alike_in_resamples"] == 1
    assert ranking(simulated, -simulated[None], list("abc"), 0)["kendall_tau"] == -1
    noise = chance.normal(size=(3, 50))
    level = noise - noise.mean(axis=1, keepdims=True)
    assert ranking(simulated, level[None], list("abc"), 0)["alike_in_resamples"] < 0.4


def test_the_ceiling_shows_the_pairs_on_which_people_differ():
    noise = np.random.default_rng(0).normal(size=(2, 3, 50))
    each = np.array([[0.0, 10, 20], [0, 20, 10]])[..., None] + noise
    pairs = ranking(each[0], each, list("abc"), 0)["pairs"]
    assert [pair["halves_of_people"] for pair in pairs] == [1, 1, 0]
    assert [pair["halves_of_sentences"] > 0.9 for pair in pairs] == [True, True, False]
    assert [pair["halves_of_people"] for pair in ranking(each[0], each[:1], list("abc"), 0)["pairs"]] == [None] * 3


@pytest.mark.parametrize(("count", "ways"), [(1, 0), (2, 1), (3, 3), (4, 3), (8, 35), (9, 100), (10, 100), (500, 100)])
def test_halves_are_all_splits_where_those_are_few(count, ways):
    splits = halves(count, 0)
    assert len(splits) == ways
    assert all(half.sum() == count // 2 for half in splits)
    assert ways == 100 or len({frozenset([half.tobytes(), (~half).tobytes()]) for half in splits}) == ways


def test_beside_people_who_had_to_reach_the_reference_a_forecast_makes_no_allowance(people, command):
    Path("near.de").write_text("".join(f"{reference} und so fort\n" for reference in REFERENCES), "utf-8")
    report = mtloop.simulate("outputs:file=near.de,name=dba", SOURCES, REFERENCES, cost="seconds")
    in_full = shipped_model().model_dump() | {"allowance": {"share": 1}}
    [row] = command("report 2 --against 1 --cost seconds --json").rows
    assert row["cost"] == pytest.approx(mtloop.report(2, effort=in_full).rows[0]["cost"])
    assert row["cost"] > report.rows[0]["cost"] + 1
    shown = " ".join(command("report 2 --against 1 --cost seconds").out.split())
    assert all(words in shown for words in ("People's forecast s", "not measured either", "neither gets an allowance"))
