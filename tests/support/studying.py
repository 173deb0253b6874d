"""Studies for tests: their files, their servers, and a scripted participant who speaks the routes."""

import json
import re
import subprocess
import sys
import threading
from contextlib import contextmanager
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path

import httpx
from starlette.responses import PlainTextResponse

from mtloop.api import studies
from mtloop.harness.core.listener import listen, server_for
from mtloop.harness.core.loop import ask
from mtloop.harness.store.runs import Store
from mtloop.studies.server.app import make_app
from mtloop.studies.server.refill_queue import RefillQueue
from mtloop.studies.server.service import StudyService
from mtloop.studies.study import Study

SOURCE = "The young dog number {} barks."
FIRST = "Der alte Hund schreit."
REFERENCE = "Der junge Hund bellt laut."
INTERACTIVE = {"name": "secret-name", "task": "interactive", "system": "made-up"}
POST_EDIT = {"name": "post-editing", "task": "post-edit", "system": "made-up"}
SCRATCH = {"name": "scratch", "task": "scratch"}

_NO_STUDY = PlainTextResponse("No study is shown.", 503)
_NO_SERVER = PlainTextResponse("The server does not answer.", 502)


class MadeUp:
    """Translates anything as `first`, and fills blanks with "bellt sehr laut" once the gate is open."""

    uses = "template"

    def __init__(self, first: str = FIRST):
        self.first, self.requests, self.gate, self.fault = first, [], threading.Event(), None
        self.gate.set()

    def respond(self, requests):
        [request] = requests
        if not request.template:
            return [self.first]
        self.requests.append(request)
        self.gate.wait(30)
        if self.fault:
            raise self.fault
        return [" ".join(part.text if part else "bellt sehr laut" for part in request.template).replace(" .", ".")]


@cache
def with_made_up_kind(group):
    made_up = EntryPoint("made-up", "support.studying:MadeUp", "mtloop.systems")
    return [point for point in (*entry_points(group=group), made_up) if point.group == group]


def study_file(conditions, segments=2, block_size=None, tables=(), source=SOURCE, show=None, **keys):
    Path("text.en").write_text("".join(f"{source.format(n)}\n" for n in range(1, segments + 1)))
    Path("text.de").write_text(f"{REFERENCE}\n" * segments)
    keys = {"title": "Dogs", "participants": 1, "consent": "Agree?", "instructions": "Translate."} | keys
    text = {"source": "text.en", "reference": "text.de", "block_size": block_size or segments // len(conditions)}
    text |= {"show": show} if show else {}
    lines = [f"{key} = {json.dumps(value)}" for key, value in keys.items()]
    for table, entry in [("texts", text), *(("conditions", one) for one in conditions), *tables]:
        lines += [f"[[{table}]]", *(f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in entry.items())]
    Path("study.toml").write_text("\n".join(lines), "utf-8")
    return Path("study.toml")


def create(file, db="mtloop.db"):
    """The paths of the links."""
    rows = studies.create(file, db, None, "cpu")["rows"]
    return list(dict.fromkeys(httpx.URL(row["link"]).path for row in rows))


@contextmanager
def application(system, patience=30):
    """Of the latest study. It runs in this process, so that a test can steer `system`."""
    with Store("mtloop.db") as store:
        study, queue = Study.open(store), RefillQueue(lambda request: ask(system, [request])[0], patience)
        yield make_app(StudyService(store, [study]), {arm.id: queue for arm in study.arms})


class ServerThread:
    """A server that shows one study after another, which is quicker than a new server for each.

    In the `outage` "down" no request reaches the study. In "mute" all do, and their answers are lost.
    """

    def __init__(self, port=0):
        self._listener, self._app = listen("127.0.0.1", port), _NO_STUDY
        self._requests, self._changed = 0, threading.Condition()
        self.outage = None
        self.port = self._listener.getsockname()[1]
        self.address = f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        self._server = server_for(self)
        self._thread = threading.Thread(target=self._server.run, args=([self._listener],), daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._server.should_exit = True
        self._thread.join()
        self._listener.close()

    @contextmanager
    def showing(self, system, patience=30):
        with application(system, patience) as self._app:
            try:
                yield self.address
            finally:
                system.gate.set()
                with self._changed:
                    self._app, self.outage = _NO_STUDY, None
                    assert self._changed.wait_for(lambda: not self._requests, 60)

    async def __call__(self, scope, receive, send):
        if scope["type"] != "http":
            return
        with self._changed:
            app, self._requests = self._app, self._requests + 1
        try:
            if (outage := self.outage) == "mute":
                await app(scope, receive, _drop)
            await (_NO_SERVER if outage else app)(scope, receive, send)
        finally:
            with self._changed:
                self._requests -= 1
                self._changed.notify_all()


async def _drop(_):
    pass


class ServerProcess:
    """`mtloop study serve`, as a user runs it."""

    def __init__(self, db="mtloop.db"):
        self.db, self.port = db, 0

    def start(self):
        command = [sys.executable, "-m", "mtloop", "study", "serve", f"--db={self.db}", f"--port={self.port}"]
        self.process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        said = self.process.stderr.readline()
        self.address, self.port = re.search(r"http://127.0.0.1:(\d+)", said).group(0, 1)
        return self

    def kill(self, *_):
        self.process.kill()
        self.process.communicate()

    __enter__, __exit__ = start, kill


class Script:
    """Logs events as the page does, on a clock that the test sets."""

    def __init__(self, link):
        # There is no TLS here, and loading the certificates would take longer than most tests.
        self.link, self.http = link, httpx.Client(timeout=90, trust_env=False, verify=False)
        self.unsent, self.logged = [], []

    def look(self):
        self.state = self.http.get(f"{self.link}/state").raise_for_status().json()
        self.next, self.ms = (
            self.state["next_event"],
            max((one["ms"] for one in self.state.get("events", [])), default=0),
        )
        return self.state

    def log(self, kind, after=100, **data):
        self.ms += after
        event = {"number": self.next, "step": self.state["step"], "ms": self.ms, "kind": kind, **data}
        self.next += 1
        self.unsent.append(event)
        self.logged.append(event)
        return event["number"]

    def post(self, route="events", **body):
        response = self.http.post(f"{self.link}/{route}", json={"events": self.unsent, **body})
        if response.is_success:
            self.unsent = []
        return response

    def finish(self, kind, after=100, **data):
        self.log(kind, after, **data)
        self.post().raise_for_status()
        return self.look()

    def to_editor(self, answers=None):
        """Or to the last page."""
        self.look()
        while self.state["kind"] not in ("segment", "practice", "done"):
            asked = [question["id"] for question in self.state.get("questions", [])]
            self.finish("submit", answers={name: answers[name] for name in asked})
        return self.state

    def write(self, text, ms=1000):
        """Types over the first response and accepts, `ms` after the start."""
        self.log("start", 0)
        self.log("edit", 0, at=0, remove=len(self.state["first"]), text=text)
        return self.finish("accept", ms, text=text)
