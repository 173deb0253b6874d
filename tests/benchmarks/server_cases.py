"""The study server, with no model. It is reached by the command line and its routes, so any revision can be run."""

import inspect
import json
import re
import subprocess
import sys
import tempfile
import weakref
from itertools import cycle
from pathlib import Path

import httpx
from benchmarks.harness_cases import Filler
from benchmarks.sentences import SENTENCES
from benchmarks.work import Work

_KEYS = 40  # in a sample: under the server's limit for a second
_PEOPLE = 60  # each sample is another's, so that nobody reaches that limit
_STUDY = f"""
title = "Typing"
consent = "-"
instructions = "-"
participants = {_PEOPLE}
texts = [{{source = "text.en"}}]
conditions = [{{name = "complete", task = "complete", system = "filler.py:Filler"}}]
"""
# A worker is killed when it is done, so the server watches its standard input to know when to end.
_SERVING = """
import os, runpy, sys, threading
threading.Thread(target=lambda: (os.read(0, 1), os._exit(0)), daemon=True).start()
runpy.run_module("mtloop", run_name="__main__")
"""


def suggestions(options):
    """What the server adds to a suggestion: the route, the line, the system's process, and cutting its answer."""
    folder, sentence = Path(tempfile.mkdtemp(dir=Path.cwd())), SENTENCES["long"]
    (folder / "text.en").write_text(sentence.source)
    (folder / "filler.py").write_text(inspect.getsource(Filler))
    (folder / "study.toml").write_text(_STUDY)
    command = [sys.executable, "-m", "mtloop", "study", "create", "study.toml", "--json"]
    rows = json.loads(subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout)["rows"]
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    server = subprocess.Popen([sys.executable, "-c", _SERVING, "study", "serve", "--port=0"], cwd=folder, **pipes)
    address = re.search(r"http://127.0.0.1:\d+", server.stderr.readline())[0]
    http, links = httpx.Client(base_url=address, trust_env=False, timeout=60), cycle(row["link"] for row in rows)

    def prepare():
        link = httpx.URL(next(links)).path
        while (state := http.get(f"{link}/state").json())["kind"] != "segment":
            event = {"number": state["next_event"], "step": state["step"], "ms": 0, "kind": "submit"}
            http.post(f"{link}/events", json={"events": [event]})
        return f"{link}/suggest", state["step"]

    def run(given):
        asked = ({"step": given[1], "left": sentence.reference[:-typed]} for typed in range(1, _KEYS + 1))
        return [http.post(given[0], json=one).json()["suggestions"] for one in asked]

    def check(answers):
        assert [[text.strip() for text in one] for one in answers] == [["etwas"]] * _KEYS

    weakref.finalize(run, lambda: (http.close(), server.communicate()))
    return Work(prepare, run, check)
