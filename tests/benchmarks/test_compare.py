"""The comparison, with real git and real processes, on a little package that stands for mtloop and sets the clock."""

import subprocess
from functools import partial

import pytest
from benchmarks import compare, trees

PROJECT = """
[project]
name = "mtloop"
version = "0"
[project.entry-points."mtloop.systems"]
"""
PACKAGE = """
import os, time
from importlib.metadata import entry_points
from types import SimpleNamespace as Request

seconds = 0
time.perf_counter = lambda: seconds

def Pair(*languages): ...

class Template(list):
    blanks, kept = 0, ()

def load_system(kind):
    return entry_points(group="mtloop.systems")[kind].load()()

class System:
    def respond(self, requests):
        global seconds
        seconds += {seconds}
        print("a stray line")
        return [Request(error=None, text={text})]

class Dying:
    def __init__(self):
        os._exit(9)
"""
GOOD = "'Der Laden ist heute zu.'"


@pytest.fixture
def compared(tmp_path, monkeypatch, capsys):
    root = tmp_path / "repository"
    (root / "src/mtloop").mkdir(parents=True)
    for name in ("export", "snapshot"):
        monkeypatch.setattr(trees, name, partial(getattr(trees, name), root=root))

    def git(*arguments):
        settings = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
        return subprocess.run(["git", *settings, *arguments], cwd=root, check=True, capture_output=True).stdout

    def write(seconds=1, text=GOOD, **kinds):
        points = "".join(f'{kind} = "mtloop:{name}"\n' for kind, name in ({"ape": "System"} | kinds).items())
        (root / "pyproject.toml").write_text(PROJECT + points)
        (root / "src/mtloop/__init__.py").write_text(PACKAGE.format(seconds=seconds, text=text))

    def run(base, ours, *arguments):
        write(**base)
        git("init")
        git("add", ".")
        git("commit", "-m", "base")
        write(**ours)
        before = git("status", "--porcelain", "--ignored"), git("diff")
        status = compare.main(list(arguments))
        assert (git("status", "--porcelain", "--ignored"), git("diff")) == before
        out, err = capsys.readouterr()
        return status, " ".join(out.split()), err

    return run


@pytest.mark.parametrize(
    ("ours", "options", "status", "said"),
    [
        ({}, [], 0, "1000.0 1.000 1.000 to 1.000 10 within Compared 1 of 1"),
        ({"seconds": 1.2}, [], 1, "1200.0 1.200 1.200 to 1.200 10 SLOWER"),
        ({"seconds": 1.2}, ["--tolerance=25"], 0, "within"),
        ({"seconds": 0.5, "text": "'Der Laden ist zu.'"}, [], 0, "faster, with other output"),
        ({"seconds": 0.5, "text": "''"}, [], 1, "BROKEN"),
        ({"text": f"{GOOD} * (seconds < 5)"}, [], 1, "BROKEN"),
    ],
)
def test_verdicts(compared, ours, options, status, said):
    outcome = compared({}, ours, "HEAD", "--cases=ape-short", *options)
    assert outcome[0] == status
    assert said in outcome[1]


@pytest.mark.parametrize(("base", "why"), [({}, "KeyError"), ({"transformer": "Dying"}, "its process ended")])
def test_a_case_that_the_base_cannot_run_leaves_the_others(compared, base, why):
    status, out, _ = compared(base, {"transformer": "System"}, "HEAD", "--cases=transformer-short,ape-short")
    assert status == 0
    assert f"transformer-short The base cannot run it: {why}" in out
    assert "within Compared 1 of 2" in out


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["nowhere"], "git cannot export 'nowhere'"),
        (["HEAD", "--cases=ape-short,lcx*"], "No case is called 'lcx*'"),
        (["HEAD", "--tolerance=nan"], "The tolerance cannot be nan"),
        (["HEAD", "--cases=transformer-short"], "The base runs none"),
    ],
)
def test_nothing_compared_is_no_pass(compared, arguments, said):
    status, _, err = compared({}, {"transformer": "System"}, *arguments)
    assert status == 2
    assert said in err
