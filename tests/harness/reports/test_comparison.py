"""Intervals against sacrebleu's, and runs against each other."""

import pytest
from sacrebleu.metrics import BLEU, CHRF, TER
from support.scripted import Filler

import mtloop
from mtloop.api.reports import compared
from mtloop.harness.experiments.constraints import Constraints
from mtloop.harness.reports.latency import history_of

SOURCES = [f"das ist {'noch ' * number}ein Satz" for number in range(12)]
REFERENCES = [f"das ist {'noch ' * number}kein Satz" for number in range(12)]


@pytest.mark.slow
@pytest.mark.data
def test_intervals_agree_with_sacrebleus_bootstrap(data):
    drafts, references = (
        (data / f"ape/wiki21-en-de/dev.{side}").read_text("utf-8").split("\n")[:300] for side in ("mt", "pe")
    )
    [row] = mtloop.score(drafts, references, tokenized=True).rows
    for name, metric in (
        ("bleu", BLEU(tokenize="none", force=True)),
        ("chrf", CHRF()),
        ("ter", TER(case_sensitive=True)),
    ):
        theirs, (low, high) = metric.corpus_score(drafts, [references], n_bootstrap=1000), row["intervals"][name]
        assert (high - low) / 2 == pytest.approx(float(theirs._ci), rel=0.1)
        assert (high + low) / 2 == pytest.approx(float(theirs._mean), abs=0.1 * float(theirs._ci))


def test_runs_on_the_same_data_compare_as_one_run_would_but_not_in_time():
    together = mtloop.simulate([Filler(), Filler("kein", "better")], SOURCES, REFERENCES).rows
    for system in (Filler(), Filler("kein", "better"), Filler()):
        mtloop.simulate(system, SOURCES, REFERENCES)
    first, better, copy = mtloop.report([2, 3, 4]).rows
    assert [row["label"] for row in (first, better, copy)] == ["filler (run 2)", "better (run 3)", "filler (run 4)"]
    assert mtloop.report([2, 3]).rows[1]["p"]["bleu"] == together[1]["p"]["bleu"]
    assert set(copy["p"].values()) == {1}
    assert "ms_first" in together[1]["p"]
    assert "ms_first" not in better["p"]
    assert mtloop.report([2, 4], baseline="filler (run 4)").rows[0]["baseline"] == "filler (run 4)"


@pytest.mark.parametrize(
    ("changes", "reason"),
    [({"limit": 5}, "data differs"), ({"rounds": 1}, "rounds differs"), ({"tokenized": True}, "tokenized differs")],
)
def test_other_runs_are_never_mixed(changes, reason):
    for settings in ({}, changes):
        mtloop.simulate(Filler(), SOURCES, REFERENCES, **settings)
    with pytest.raises(mtloop.InputError, match=reason):
        mtloop.report([1, 2])


def test_two_systems_of_one_name_keep_their_own_latency_history():
    mtloop.constraints([Filler(), Filler()], SOURCES, REFERENCES, limit=4)
    with compared(1, "mtloop.db") as comparison:
        assert [past.series for past in history_of(Constraints(), comparison)] == ["filler", "filler #2"]
