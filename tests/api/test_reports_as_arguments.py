from dataclasses import asdict

import numpy as np
import pytest
from support.scripted import Filler

import mtloop

TEXTS = ["a b", "c"], ["a x y", "z"]


def test_frames_and_report_take_the_report_that_an_experiment_returned(monkeypatch, tmp_path):
    made = mtloop.simulate([Filler(), Filler("y", name="other")], *TEXTS, db="own.db", cost="imtlab", baseline="other")
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    mtloop.simulate(Filler(), ["other"], ["text"])  # run 1 of the default database
    frames = mtloop.frames(made)
    assert list(frames.rows["cost"]) == [row["cost"] for row in made.rows]
    assert list(frames.dialogues["source"]) == TEXTS[0] * 2
    assert mtloop.report(made) == made
    changed = mtloop.report(made, cost="ksmr")
    assert (changed.settings["cost"], changed.settings["baseline"]) == ("ksmr", "other")
    assert list(mtloop.frames(changed).rows["cost"]) == [row["cost"] for row in changed.rows]
    with pytest.raises(mtloop.InputError, match="is not this report's"):
        mtloop.frames(mtloop.Report(**asdict(made)))


def test_a_report_of_scores_has_rows_alone():
    scored = mtloop.score(*TEXTS)
    frames = mtloop.frames(scored)
    assert (frames.rows["ter"][0], len(frames.dialogues), len(frames.rounds)) == (scored.rows[0]["ter"], 0, 0)


def test_a_runs_number_may_come_from_a_table():
    made = mtloop.simulate(Filler(), *TEXTS)
    assert mtloop.report(np.int64(1)) == mtloop.report(mtloop.frames(1).rows["run"]) == made
    with pytest.raises(mtloop.InputError, match=r"There is no run 1\.5"):
        mtloop.report(1.5)
