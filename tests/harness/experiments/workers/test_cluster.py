"""A real Ray, with two workers."""

import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from support import learners, ray_head
from support.postgres import PASSWORD
from support.witnesses import REFERENCES, SOURCES, is_running, named, noted, results, wait_until

import mtloop

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def cluster():
    with ray_head.running() as started:
        yield started


@pytest.fixture(autouse=True)
def on_loopback(monkeypatch):
    for name, value in ray_head.ENVIRONMENT.items():
        monkeypatch.setenv(name, value)


def test_a_worker_is_killed_on_the_way_and_the_results_are_those_of_one_process(cluster, caplog):
    report = mtloop.simulate(named("dies_on=7"), SOURCES, REFERENCES, batch=2, ray=cluster[0])
    assert len(noted("died")) == caplog.text.count("A worker died") == 1
    assert 2 <= len(set(noted("loaded")) - {os.getpid()}) == len(noted("loaded")) <= 3
    assert (report.finished, report.settings["ray"]) == (True, cluster[0])
    wait_until(lambda: not any(map(is_running, noted("loaded"))), 20)
    mtloop.simulate(named(), SOURCES, REFERENCES, batch=2, db="one.db")
    assert results("mtloop.db") == results("one.db")


def test_systems_that_learn_give_the_results_of_one_process(cluster):
    systems = [learners.named(), learners.named(label="other")]
    settings = {"data": learners.written(), "rounds": 1, "learn": True, **learners.AIDS}
    mtloop.simulate(systems, ray=cluster[0], **settings)
    mtloop.simulate(systems, db="one.db", **settings)
    assert results("mtloop.db") == results("one.db")


def test_ctrl_c_ends_the_workers_and_ray_never_gets_the_password(cluster, postgresql, write):
    (address, folder), db, system = cluster, postgresql.new_schema(), named("hangs_on=20")
    texts = "--source", write("en", SOURCES), "--reference", write("de", REFERENCES)
    arguments = [sys.executable, "-m", "mtloop", "simulate", "--system", system, *texts, "--ray", address, "--db", db]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as process:
        try:
            wait_until(lambda: noted("hanging") or process.poll() is not None)
            process.send_signal(signal.SIGINT)
            said = process.communicate(timeout=60)[1]
        finally:
            process.kill()
    assert (process.returncode, "Traceback" in said) == (130, False), said
    wait_until(lambda: not any(map(is_running, noted("loaded"))), 20)
    [row] = mtloop.report(db=db).rows
    assert (row["segments"] >= 19, row["ms_median"]) == (True, None)
    Path("go-on").touch()
    assert mtloop.simulate(system, SOURCES, REFERENCES, db=db, resume=True).run == 1
    logs = b"".join(path.read_bytes() for path in Path(folder).rglob("*") if path.is_file())
    assert PASSWORD[:6] not in logs.decode(errors="replace") + jobs_known_to(address)


def jobs_known_to(address):
    import ray

    with ray.init(address, log_to_driver=False):
        jobs = repr(ray._private.state.jobs())
    assert "'Entrypoint': 'mtloop'" in jobs
    return jobs


def test_a_cluster_that_is_too_small_or_not_there_is_refused(cluster):
    with pytest.raises(mtloop.InputError, match="has room for 2 workers"):
        mtloop.simulate(named(), SOURCES, REFERENCES, ray=cluster[0], workers=3)
    with socket.socket() as ours:  # it does not listen
        ours.bind(("127.0.0.1", 0))
        with pytest.raises(mtloop.InputError, match=r"Cannot join .*refused"):
            mtloop.simulate(named(), SOURCES, REFERENCES, ray=f"127.0.0.1:{ours.getsockname()[1]}")
    assert not Path("mtloop.db").exists()
