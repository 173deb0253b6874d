"""Two long-lived processes, one for each tree, that are timed in turn."""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.work import Options

from mtloop.guarding.ratios import Finding, confirmed, judge, turns


class CannotRunError(Exception):
    def __init__(self, side, reason):
        super().__init__(reason)
        self.side = side


class Side:
    def __init__(self, name, process):
        self.name, self.process = name, process

    def send(self, line):
        with suppress(BrokenPipeError):  # `reply` says that it has ended
            self.process.stdin.write(f"{line}\n".encode())

    def reply(self):
        line = self.process.stdout.readline()
        return json.loads(line) if line else {"error": f"its process ended with status {self.process.wait()}"}

    def value(self, reply, key):
        if "error" in reply:
            raise CannotRunError(self.name, reply["error"])
        return reply[key]

    def ms(self):
        self.send("")
        return self.value(self.reply(), "ms")


@contextmanager
def started(name, tree, options):
    path = os.pathsep.join([str(tree), str(Path(__file__).resolve().parents[1])])
    environment = {"OMP_NUM_THREADS": "1", **os.environ, "PYTHONPATH": path}
    command = [sys.executable, "-m", "benchmarks.worker", str(tree), json.dumps(vars(options))]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with (
        tempfile.TemporaryDirectory() as scratch,
        subprocess.Popen(command, cwd=scratch, env=environment, **pipes) as process,
    ):
        try:
            yield Side(name, process)
        finally:
            process.kill()


@contextmanager
def on_one_core(sides):
    """Cores differ in speed for minutes at a time, and a process tends to stay on its own."""
    wanted = hasattr(os, "sched_setaffinity") and os.environ.get("OMP_NUM_THREADS", "1") == "1"
    cores = os.sched_getaffinity(0) if wanted else set()

    def allow(chosen):
        for side in sides:
            if chosen and side.process.poll() is None:
                os.sched_setaffinity(side.process.pid, chosen)

    allow(sorted(cores)[-1:])
    try:
        yield
    finally:
        allow(cores)


@dataclass
class Comparison:
    ours: Path
    base: Path
    limit: float
    options: Options = field(default_factory=Options)
    findings: dict[str, Finding] = field(default_factory=dict)
    faults: dict[str, CannotRunError] = field(default_factory=dict)
    other_output: set[str] = field(default_factory=set)

    def run(self, cases):
        found = confirmed(self._measure, cases, self.limit)
        self.findings = {case: finding for case, finding in found.items() if case not in self.faults}
        return self

    def _measure(self, cases):
        found, waiting = {}, list(cases)
        while waiting:  # again only if a process has died
            with started("ours", self.ours, self.options) as ours, started("base", self.base, self.options) as base:
                while waiting and ours.process.poll() is None and base.process.poll() is None:
                    case = waiting.pop(0)
                    try:
                        found[case] = self._judge(case, ours, base, len(cases))
                    except CannotRunError as fault:
                        self.faults[case] = fault
                    print(f"{case}: {found.get(case, 'not run')}", file=sys.stderr, flush=True)
        return found

    def _judge(self, case, ours, base, cases):
        ours.send(case)
        base.send(case)
        our_reply, base_reply = ours.reply(), base.reply()
        if ours.value(our_reply, "output") != base.value(base_reply, "output"):
            self.other_output.add(case)
        order = turns()
        with on_one_core([ours, base]):
            return judge(
                lambda: (ours.ms(), base.ms()) if next(order) else (base.ms(), ours.ms())[::-1], self.limit, cases
            )
