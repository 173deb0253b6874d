"""Real local processes. test_cluster.py has Ray."""

import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from support.scripted import Filler
from support.witnesses import REFERENCES, SOURCES, is_running, named, noted, results, wait_until

import mtloop
from mtloop.harness.experiments.workers import local
from mtloop.harness.experiments.workers.pool import TRIES


@pytest.mark.parametrize(("experiment", "batch"), [("simulate", 1), ("constraints", 5), ("replay", 3)])
@pytest.mark.slow
def test_workers_give_what_one_process_does_and_no_time(experiment, batch):
    def run(**settings):
        drafts = {"draft": SOURCES} if experiment == "replay" else {}
        return getattr(mtloop, experiment)([named(), Filler()], SOURCES, REFERENCES, batch=batch, **drafts, **settings)

    report = run(workers=2, db="two.db")
    assert len(set(noted("loaded")) - {os.getpid()}) == len(noted("loaded")) == 2
    assert sorted(noted("closed")) == sorted(noted("loaded"))
    assert not any(map(is_running, noted("loaded")))
    assert {row["ms_median"] for row in report.rows} == {None}
    assert mtloop.frames(db="two.db").rounds["ms"].isna().all()
    run(db="one.db")
    assert results("two.db") == results("one.db")


@pytest.mark.slow
def test_a_killed_workers_batch_is_done_again_and_the_runs_compare(caplog):
    mtloop.simulate(named("dies_on=7"), SOURCES, REFERENCES, batch=4, workers=2)
    assert len(noted("died")) == caplog.text.count("killed by signal 9") == 1
    mtloop.simulate(named(), SOURCES, REFERENCES, batch=4, db="one.db")
    assert results("mtloop.db") == results("one.db")
    mtloop.simulate(named(), SOURCES, REFERENCES, batch=4)
    assert mtloop.report([1, 2]).rows[1]["p"]["cost"] == 1


@pytest.mark.slow
def test_a_segment_that_kills_every_worker_stops_a_run_that_one_process_resumes():
    system = named(f"dies_on=5,deaths={TRIES}")
    with pytest.raises(mtloop.InputError, match=rf"{TRIES} workers died .* line 6:"):
        mtloop.simulate(system, SOURCES, REFERENCES, workers=2)
    assert len(noted("died")) == TRIES
    assert not any(map(is_running, noted("loaded")))
    assert 5 <= mtloop.report().rows[0]["segments"] < len(SOURCES)
    resumed = mtloop.simulate(system, SOURCES, REFERENCES, resume=True)
    assert (resumed.run, resumed.rows[0]["ms_median"]) == (1, None)
    mtloop.simulate(system, SOURCES, REFERENCES, db="one.db")
    assert results("mtloop.db")[0] == results("one.db")[0]


class Tiring(Filler):
    tired = False

    def respond(self, requests):
        if self.tired and requests[0].segment == "9":
            raise KeyboardInterrupt
        return super().respond(requests)


@pytest.mark.slow
def test_a_run_that_workers_finish_keeps_no_times_of_its_first_part(monkeypatch, caplog):
    mtloop.simulate(Filler(), SOURCES, REFERENCES)
    assert mtloop.simulate(Filler(), SOURCES, REFERENCES, workers=2, resume=True).rows[0]["ms_median"] > 0
    monkeypatch.setattr(Tiring, "tired", True)
    with pytest.raises(KeyboardInterrupt):
        mtloop.simulate(Tiring(), SOURCES, REFERENCES)
    assert [(row["segments"], row["ms_median"] > 0) for row in mtloop.report().rows] == [(9, True)]
    report = mtloop.simulate(Filler(), SOURCES, REFERENCES, workers=2, resume=True)
    [row] = report.rows
    assert (report.run, report.settings["workers"], row["segments"]) == (2, 2, len(SOURCES))
    assert {row["ms_median"], row["ms_first"], *(point["ms"] for point in row["curve"])} == {None}
    assert "dropped the times" in caplog.text


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.slow
def test_no_worker_outlives_its_run_which_resumes(ending, write):
    texts = "--source", write("en", SOURCES), "--reference", write("de", REFERENCES)
    arguments = [sys.executable, "-m", "mtloop", "simulate", "--system", named("hangs_on=20"), *texts, "--workers=2"]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True, process_group=0) as process:
        try:
            wait_until(lambda: noted("hanging"))
            os.killpg(process.pid, ending)  # as a terminal does
            said = process.communicate(timeout=60)[1]
        finally:
            process.kill()
    wait_until(lambda: not any(map(is_running, noted("loaded"))), 0 if ending == signal.SIGINT else 20)
    assert "Traceback" not in said
    assert sorted(noted("closed")) == sorted(noted("loaded"))
    if ending == signal.SIGINT:
        assert (process.returncode, "--resume" in said) == (130, True)
        assert mtloop.report().rows[0]["segments"] >= 19  # all that was handed out before, but for the other worker's
    Path("go-on").touch()
    resumed = mtloop.simulate(named("hangs_on=20"), SOURCES, REFERENCES, resume=True)
    assert (resumed.run, resumed.rows[0]["segments"]) == (1, len(SOURCES))


@pytest.mark.slow
def test_what_workers_cannot_load_is_refused_before_the_run_is_stored(write):
    locked = Filler()
    locked.lock = threading.Lock()
    for system, message in (
        (locked, "filler cannot be copied to workers .* FILE.py:Class"),
        (named(kind="Drifting"), "different versions of witness"),
        (named(kind="Stillborn"), f"died {TRIES} times as it loaded .*status 3"),
        (f"outputs:file={write('short', ['a'])}", "short has 1 line,"),
    ):
        with pytest.raises(mtloop.InputError, match=message):
            mtloop.simulate(system, SOURCES, REFERENCES, workers=2)
    assert not Path("mtloop.db").exists()
    assert not any(map(is_running, noted("loaded")))


@pytest.mark.slow
def test_an_experiment_file_takes_workers(command, write):
    write("en", SOURCES), write("de", REFERENCES)
    write("a.toml", ['experiment = "simulate"', f'systems = ["{named()}"]', 'source = "en"', 'reference = "de"'])
    assert command("run a.toml --workers 2 --json").json["settings"]["workers"] == len(noted("loaded")) == 2
    assert "a wrong workers" in command("run a.toml --workers 0").refusal
    assert "HOST:PORT" in command("run a.toml --ray local").refusal


@pytest.mark.parametrize(("workers", "asked", "threads"), [(3, "", "2"), (2, "3", "3"), (2, "64", "4"), (9, "", "1")])
def test_cores_and_gpus_are_divided(monkeypatch, workers, asked, threads):
    monkeypatch.setattr(local, "_cores", lambda: 8)
    monkeypatch.setenv("OMP_NUM_THREADS", asked)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "2,5")
    found = local.environments(workers, "auto")
    assert {one[name] for one in found for name in ("OMP_NUM_THREADS", "MKL_NUM_THREADS")} == {threads}
    assert [one["CUDA_VISIBLE_DEVICES"] for one in found] == (["2", "5"] * 5)[:workers]
    assert {one["CUDA_VISIBLE_DEVICES"] for one in local.environments(workers, "cuda:1")} == {"2,5"}
