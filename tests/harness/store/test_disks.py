"""Disks that are read-only or full."""

import json
import os
import resource
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
import sqlalchemy as sa
from support.scripted import Filler

import mtloop

TEXTS = [f"sentence {number} " + "word " * 30 for number in range(40)]
READING = """
import json, sys, mtloop
from mtloop import cli
db = sys.argv[1]
cli.run(["report", "--json", "--cost", "ksmr", "--db", db])
cli.run(["export", "--db", db])
cli.run(["simulate", "--system", "draft", "--source", "s", "--draft", "s", "--reference", "s", "--db", db])
"""


def without_the_right_to_write(*arguments):
    """Root may write anywhere, until it gives that capability up."""
    modest = ["setpriv", "--bounding-set", "-dac_override", "--inh-caps", "-dac_override"] * (os.geteuid() == 0)
    if modest and not shutil.which("setpriv"):
        pytest.skip("needs setpriv, when run as root")
    return subprocess.run([*modest, sys.executable, *arguments], capture_output=True, text=True)


@pytest.mark.slow
@pytest.mark.parametrize("still_open", [False, True])
def test_a_database_in_a_read_only_folder_is_read_and_never_written(write, still_open):
    (folder := Path("archive ?#%")).mkdir()
    db = folder / "runs.db"
    mtloop.simulate(Filler(), ["a b"], ["a c"], db=db)
    write("s", ["a"])
    with closing(sqlite3.connect(db)) as owner:
        owner.execute("SELECT * FROM runs").fetchall()
        mtloop.simulate(Filler(), ["a b", "d"], ["a c", "e"], db=db)  # it stays in the log while the owner is there
        if not still_open:
            owner.close()
        for path in [*folder.iterdir(), folder]:
            path.chmod(0o555)
        done = without_the_right_to_write("-c", READING, db)
        folder.chmod(0o755)
    report, *exported = map(json.loads, done.stdout.splitlines())
    assert report["rows"] == mtloop.report(2, db=db, cost="ksmr").rows
    assert [row["final"] for row in exported] == ["a c", "e"]
    assert done.stderr.count("\n") == 1
    assert "readonly" in done.stderr


@contextmanager
def files_of_at_most(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("options", ["--output out.jsonl", "--output out.csv --by round", "--format text --output out"])
def test_an_export_that_does_not_fit_leaves_nothing_in_the_way(command, options):
    mtloop.simulate(Filler("long" * 500, uses="source"), ["a"] * 40, ["b " * 500] * 40, rounds=0)
    with closing(sqlite3.connect("mtloop.db")) as open_already:  # so that only the export needs room
        open_already.execute("SELECT * FROM runs").fetchall()
        with files_of_at_most(33_000):
            refusal = command("export", options).refusal
    assert "free some space" in refusal
    assert not [path for path in Path().rglob("*") if path.is_file() and "mtloop.db" not in path.name]
    assert command("export", options).status == 0


def test_a_report_that_does_not_fit_leaves_the_earlier_one(command):
    mtloop.simulate(Filler(), ["a"], ["b"])
    Path("table.md").write_text("earlier")
    with closing(sqlite3.connect("mtloop.db")) as open_already:
        open_already.execute("SELECT * FROM runs").fetchall()
        with files_of_at_most(100):
            assert "free some space" in command("report --output table.md").refusal
    assert Path("table.md").read_text() == "earlier"
    assert not list(Path().glob(".*"))


def test_a_run_on_a_full_disk_says_how_to_go_on_and_that_works():
    def fill_up(connection):
        if system.has_begun:
            connection.exec_driver_sql("PRAGMA max_page_count = 1")  # SQLite takes that as: no more than it has

    class Watched(Filler):
        has_begun = False

        def respond(self, requests):
            self.has_begun = True
            return super().respond(requests)

    system = Watched()
    sa.event.listen(sa.Engine, "begin", fill_up)
    try:
        with pytest.raises(mtloop.InputError, match=r"disk is full\): free some space, and repeat .* --resume"):
            mtloop.simulate(system, TEXTS, TEXTS[::-1])
    finally:
        sa.event.remove(sa.Engine, "begin", fill_up)
    resumed = mtloop.simulate(system, TEXTS, TEXTS[::-1], resume=True)
    assert (resumed.run, resumed.finished, resumed.rows[0]["segments"]) == (1, True, len(TEXTS))


def test_temporary_files_that_do_not_fit_give_one_sentence(command, write):
    texts = "--source", write("s", TEXTS), "--reference", write("r", TEXTS), "--draft", write("d", TEXTS)
    with files_of_at_most(100):
        assert "free some space" in command("simulate --system draft", *texts).refusal
