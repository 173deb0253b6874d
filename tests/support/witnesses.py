"""Systems that show what workers do. Tests name them as FILE.py:Class, as a user would."""

import os
import signal
import time
import zlib
from pathlib import Path

import mtloop

SOURCES = [f"das ist {'ein ' * (number * 7 % 5)}Satz {number} im Text" for number in range(24)]
REFERENCES = [f"dies ist {'der ' * (number % 6)}Satz {number} im Buch" for number in range(24)]


class Witness:
    """Its answers depend on its whole batch, and come after uneven waits. It leaves a line for each time it loads."""

    def __init__(self, pause: float = 0.003, dies_on: str = "", deaths: int = 1, hangs_on: str = ""):
        self.pause, self.dies_on, self.deaths, self.hangs_on = pause, dies_on, deaths, hangs_on
        self.provenance = {"device": f"process {os.getpid()}"}
        note("loaded")

    def respond(self, requests):
        batch = [request.segment for request in requests]
        if self.dies_on in batch and requests[0].history and len(noted("died")) < self.deaths:
            note("died")
            os.kill(os.getpid(), signal.SIGKILL)
        if self.hangs_on in batch and not Path("go-on").exists():
            note("hanging")
            time.sleep(120)
        mark = zlib.crc32(repr(batch).encode())
        time.sleep(self.pause * (mark % 3))
        return [" ".join(part.text if part else f"w{mark}" for part in one.template) or one.source for one in requests]

    def close(self):
        note("closed")


class Drifting(Witness):
    def __init__(self):
        super().__init__()
        self.provenance = {"sha256": os.getpid()}


class Stillborn(Witness):
    def __init__(self):
        super().__init__()
        os._exit(3)


def named(options="", kind="Witness"):
    return f"{__file__}:{kind},name=witness{options and ','}{options}"


def note(event):
    with open(f"{event}.txt", "a") as file:
        print(os.getpid(), file=file)


def noted(event):
    """The processes to which it happened."""
    return list(map(int, path.read_text().split())) if (path := Path(f"{event}.txt")).exists() else []


def is_running(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def results(db, run=None):
    """The report's rows and every stored round, in order, less their times."""
    rows = [_untimed(row) for row in mtloop.report(run, db=db).rows]
    return rows, mtloop.frames(run, db=db).rounds.drop(columns="ms").to_csv()


def _untimed(value):
    if isinstance(value, dict):
        return {key: _untimed(one) for key, one in value.items() if key != "ms" and not key.startswith("ms_")}
    return list(map(_untimed, value)) if isinstance(value, list) else value
