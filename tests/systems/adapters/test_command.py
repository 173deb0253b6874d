import json
import platform
import runpy
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest
from support import outside
from support.outside import named

import mtloop
from mtloop.harness.core.loop import ask
from mtloop.systems.adapters import program
from mtloop.systems.adapters.command import ProgramSystem

PAIR = mtloop.Pair("en", "de")


def loaded(*arguments, **options):
    return closing(mtloop.load_system(named(outside.__file__, *arguments, **options)))


def alone(system, source):
    return ask(system, [mtloop.Request(source=source, pair=PAIR)])[0]


def are_gone(pids):
    deadline = time.monotonic() + 10
    while time.monotonic() < deadline:
        states = subprocess.run(["ps", "-o", "stat=", "-p", ",".join(pids)], capture_output=True, text=True).stdout
        if all(state.startswith("Z") for state in states.split()):
            return True
        time.sleep(0.05)
    return False


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("crash", "xxx out of memory"),
        ("signal", "killed by signal 9"),
        ("orphan", "ended with status 3"),
        ("late", "no answer in 1 seconds"),
        ("twice", "more than one answer"),
        ("afterthought", "more than one answer"),
        ("endless", "over 16 MB"),
        ("endless\n", "over 16 MB"),
        ("refuse", "No."),
        ("wrong key", 'neither "text" nor "error"'),
        ("wrong type", "a wrong text"),
        ("wrong id", "another request"),
    ],
)
def test_a_fault_fails_its_own_request_and_no_other(source, cause):
    with loaded(timeout=1 if source == "late" else 20) as system:
        before, failed, *after = mtloop.translate(system, ["a", source, "b", "c"])
    assert cause in failed.error
    assert [(one.text, one.error) for one in (before, *after)] == [("A", None), ("B", None), ("C", None)]


def test_chatter_is_passed_over_and_any_text_and_details_are_kept():
    with loaded() as system:
        responses = mtloop.translate(system, ["chatter", "ö\n😀\u2028\x85x"])
    assert responses == [mtloop.Response("CHATTER", {"length": 7}), mtloop.Response("Ö\n😀\u2028\x85X", {"length": 6})]


@pytest.mark.slow
def test_loading_is_neither_a_timeout_nor_part_of_any_response():
    with loaded(0.8, timeout=0.6) as system:
        first, crash, second, leave, third, fourth = (alone(system, one) for one in ("a", "crash", "b", "leave", *"cd"))
    assert [one.response.text for one in (first, crash, second, leave, third)] == ["A", "", "B", "LEAVE", "C"]
    assert max(first.ms, second.ms, fourth.ms) < 800
    assert third.ms is None


def test_a_batch_far_larger_than_a_pipe():
    sources = [f"{number}{'ü' * 20_000 * (number % 50 == 0)}x" for number in range(500)]
    with loaded() as system:
        assert [one.text for one in mtloop.translate(system, sources)] == [source.upper() for source in sources]


def test_a_command_that_no_longer_starts_fails_requests_until_it_does():
    script = Path("copy.py")
    script.write_text(text := Path(outside.__file__).read_text())
    with closing(mtloop.load_system(named(script))) as system:
        script.unlink()
        _, stuck = mtloop.translate(system, ["crash", "a"])
        script.write_text(text)
        assert "copy.py" in stuck.error
        assert alone(system, "b").response.text == "B"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("system", "cause"),
    [
        ("command:run=no-such-program", "No such file"),
        ("command:run=./text", "Permission denied"),
        ("command:run=cat,cwd=nowhere", "nowhere"),
        ("command:run=cat 'a", "no closing quotation"),
        ('command:run=""', "nothing to run"),
        ("command:run=cat | cat", "no shell"),
        ("command:run=cat", 'neither "text" nor "error"'),
        ("command:run=cat,timeout=0", "timeout"),
        ("command:run=sleep 9,startup=0.3", "raise startup="),
        (named("-c", "import missing"), "No module named 'missing'"),
        (named("-c", "input(); print('Hallo'); input()", startup=1), "'Hallo', which is no JSON"),
        (named("-c", """input(); print('{"text": ""}')"""), "ended after one answer"),
        (named("-E", "-c", """for _ in open(0): print('{"text": ""}')""", startup=1), "so it buffers"),
    ],
)
def test_a_command_that_cannot_start_is_refused_before_a_run_is_stored(command, write, system, cause):
    write("text", ["A."])
    assert cause in command("simulate --source text --reference text --system", Verbatim(system)).refusal
    assert not Path("mtloop.db").exists()


class Verbatim:
    """One argument, though it has spaces."""

    def __init__(self, text):
        self.text = text

    def __str__(self):
        return self.text


def test_arguments_reach_the_program_as_they_are(tmp_path):
    (folder := tmp_path / "a folder").mkdir()
    words = ["$HOME", "a, b; `c`", "*", "|"]
    arguments = [sys.executable, outside.__file__, "0", *words]
    with closing(ProgramSystem(arguments, PAIR, cwd=folder, environment={"GREETING": "hi"})) as system:
        assert alone(system, "where").response.text == f"{folder} hi {words}"
    with loaded(0, *words, cwd="a folder") as system:
        assert alone(system, "where").response.text == f"{folder} None {words}"


def test_closing_ends_the_command_and_its_children():
    with loaded() as system:
        pids = alone(system, "spawn").response.text.split()
    assert len(pids) == 2
    assert are_gone(pids)


def test_a_command_that_is_done_with_may_end_by_itself():
    loop = """import json\nfor line in open(0): json.loads(line); print('{"text": ""}')\nopen("done", "w")"""
    mtloop.translate(named("-c", loop), "a")
    assert Path("done").exists()


@pytest.mark.slow
def test_they_also_end_when_we_are_killed():
    translate = [sys.executable, "-m", "mtloop", "translate", "--system", named(outside.__file__)]
    with subprocess.Popen(translate, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as ours:
        print("spawn", file=ours.stdin, flush=True)
        pids = ours.stdout.readline().split()
        ours.kill()
    assert len(pids) == 2
    assert are_gone(pids)


def test_translate_takes_a_request_with_a_long_history_and_names_it_in_the_answer(command):
    request = {"source": "A.", "history": [{"text": "x" * 40_000}] * 3, "request_id": 5}
    outcome = command(
        f"translate --jsonl --system {outside.__file__}:Witness", stdin=f"\ufeff{json.dumps(request)}\r\n\n"
    )
    assert (outcome.json["request_id"], outcome.json["details"]) == (5, {"rounds": 3})


@pytest.mark.parametrize("mode", [0o644, 0o755])
def test_a_script_that_cannot_run_by_itself_is_told_from_a_wrong_path(mode):
    Path("script.py").write_text("print()")
    Path("script.py").chmod(mode)
    with pytest.raises(mtloop.InputError, match="put its interpreter first"):
        mtloop.load_system("command:run=./script.py")


@pytest.mark.parametrize(
    "line", ["translate --system command:run=cat", "translate --system fairseq:model=absent", "fairseq install there"]
)
def test_windows_is_refused_plainly(line, command, monkeypatch):
    monkeypatch.setattr(platform, "system", lambda: "Windows")
    assert "does not work on Windows" in command(line).refusal
    assert not Path("there").exists()


def test_the_kinds_can_be_imported_without_the_modules_that_windows_lacks(monkeypatch):
    for name in ("fcntl", "termios"):
        monkeypatch.setitem(sys.modules, name, None)
    assert "Program" in runpy.run_path(program.__file__)
