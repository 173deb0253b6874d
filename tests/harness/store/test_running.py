"""A run that is under way is told from one that was stopped."""

import subprocess
import sys
from pathlib import Path

import pytest
from support.scripted import Filler

import mtloop
from mtloop.harness.experiments.simulate import Simulate
from mtloop.harness.store.runs import Store

HOLDER = """
from mtloop.harness.store.runs import Store
with Store("mtloop.db") as store, store.database.running(1):
    input("held\\n")
"""


@pytest.mark.also_on_postgresql
def test_only_a_stopped_run_is_told_to_resume(command):
    class Stopped(Filler):
        def respond(self, requests):
            if requests[0].segment == "0":
                during.append(command("report 1").out)
                with Store("mtloop.db") as store, Store("other.db", create=True) as other:
                    elsewhere.extend([store.database.is_running(2), other.database.is_running(1)])
                raise KeyboardInterrupt
            return super().respond(requests)

    during, elsewhere = [], []
    with pytest.raises(KeyboardInterrupt):
        mtloop.simulate(Stopped(), ["a"], ["b"])
    said = [("Still running" in text, "--resume" in text) for text in (*during, command("report 1").out)]
    assert (said, elsewhere) == ([(True, False), (False, True)], [False, False])
    assert not list(Path().glob("*-run*"))


@pytest.mark.also_on_postgresql
def test_the_list_of_runs_shows_the_stage(command, monkeypatch):
    class Watched(Filler):
        def respond(self, requests):
            look()
            return super().respond(requests)

    def look():
        stages.extend(row["stage"] for row in mtloop.runs())
        tables.append(command("runs").out)

    stages, tables, measure_arms = [], [], Simulate.measure_arms
    monkeypatch.setattr(Simulate, "measure_arms", lambda *arguments: (look(), measure_arms(*arguments)))
    mtloop.simulate(Watched(), ["a"], ["b"], rounds=0)
    look()
    assert stages[-3:] == ["running", "scoring", None]
    assert ["running" in tables[-3], "scoring" in tables[-2], "Now" in tables[-1]] == [True, True, False]


@pytest.mark.slow
def test_a_killed_process_runs_nothing():
    with Store("mtloop.db", create=True) as store:
        with subprocess.Popen([sys.executable, "-c", HOLDER], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
            holder.stdout.readline()
            was_running = store.database.is_running(1)
            holder.kill()
        assert (was_running, store.database.is_running(1)) == (True, False)
