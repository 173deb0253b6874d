"""Real child processes. The functions that they run are in a file of their own, as a user's would be."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support.witnesses import is_running, wait_until

from mtloop.harness.core.child_process import PythonProcess

FUNCTIONS = """
import os, subprocess, sys, time

def echo(pipe, greeting):
    print("a stray line", flush=True)
    pipe.send((greeting, os.environ.get("COLOUR"), sys.stdin.read(), os.getpgrp()))
    while True:
        pipe.send(pipe.recv())

def busy(pipe):
    try:
        pipe.send(subprocess.Popen(["sleep", "120"]).pid)
        time.sleep(120)
    finally:
        open("closed", "w").close()

def crash(pipe):
    os._exit(3)
"""


@pytest.fixture
def functions(monkeypatch, tmp_path):
    Path("functions.py").write_text(FUNCTIONS)
    monkeypatch.syspath_prepend(tmp_path)
    return __import__("functions")


def test_it_has_its_own_environment_and_group_and_leaves_our_output_alone(functions, capfd):
    child = PythonProcess(functions.echo, "hello", environment=os.environ | {"COLOUR": "red"})
    assert child.pipe.recv() == ("hello", "red", "", child.pid)
    child.send([1])
    assert child.pipe.recv() == [1]
    child.end()
    assert (child.is_running, *capfd.readouterr()) == (False, "", "a stray line\n")


@pytest.mark.parametrize(("ending", "closed"), [("end", True), ("kill", False)])
def test_what_it_started_ends_with_it(functions, ending, closed):
    child = PythonProcess(functions.busy)
    grandchild = child.pipe.recv()
    getattr(child, ending)()
    wait_until(lambda: not is_running(grandchild), 20)
    assert (child.is_running, Path("closed").exists()) == (False, closed)


def test_a_crash_shows_on_the_pipe_and_is_described(functions):
    child = PythonProcess(functions.crash)
    with pytest.raises(EOFError):
        child.pipe.recv()
    child.send("too late")
    assert child.end() == "it ended with status 3"


@pytest.mark.usefixtures("functions")
def test_it_ends_with_a_killed_parent_whose_script_it_never_runs():
    Path("parent.py").write_text(
        "import functions, os, signal\n"
        "from mtloop.harness.core.child_process import PythonProcess\n"
        "child = PythonProcess(functions.echo, 'hello')\n"
        "child.pipe.recv()\n"
        "print(child.pid, flush=True)\n"
        "os.kill(os.getpid(), signal.SIGKILL)\n"
    )
    parent = subprocess.run([sys.executable, "parent.py"], capture_output=True, text=True, timeout=60)
    assert (parent.returncode, parent.stderr) == (-signal.SIGKILL, "a stray line\n")
    wait_until(lambda: not is_running(int(parent.stdout)), 20)
