"""What a user does with any release: commands, a study server, and a scripted participant. It needs no private name."""

import io
import json
import re
import subprocess
import sys
import time
from contextlib import contextmanager, redirect_stdout
from unittest.mock import patch

import httpx

from mtloop import cli


def output_of(command, stdin=""):
    out = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True)
    with redirect_stdout(out), patch("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin.encode()), "utf-8")):
        assert cli.run(command.split()) == 0, command
    return out.buffer.getvalue().decode()


def printed_by(command, stdin=""):
    """The JSON object of each line."""
    return [json.loads(line) for line in output_of(command, stdin).split("\n") if line]


@contextmanager
def study_server():
    """Gives a client of `mtloop study serve`."""
    command = [sys.executable, "-m", "mtloop", "study", "serve", "--port=0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            said = ""
            while not (address := re.search(r"http://127\.0\.0\.1:\d+", said)):
                said += (line := process.stderr.readline())
                assert line, said
            with httpx.Client(base_url=address[0], timeout=60, trust_env=False) as client:
                yield client
        finally:
            process.terminate()


class Participant:
    """Logs events as the page does. Its times and answers follow from `pace`."""

    def __init__(self, client, link, pace):
        self.client, self.link, self.pace, self.unsent = client, link, pace, []

    def look(self):
        self.state = self._call("GET", "state")
        self.next = self.state["next_event"]
        self.ms = max((event["ms"] for event in self.state.get("events", [])), default=0)
        return self.state

    def work(self, stop_at=None):
        """To the last page, or until the segment at the position `stop_at` is begun."""
        while (kind := self.look()["kind"]) != "done":
            if kind in ("segment", "practice"):
                self._log("start", 0)
                self._log("key", 400 * self.pace + 37 * self.next % 900, key="End")
                if kind == "segment" and self.state["position"] == stop_at:
                    self._post("events")
                    return
                self._translate()
            else:
                answers = {"experience": "Never", "effort": 1 + (self.pace + self.next) % 5, "comments": "Scripted: ü"}
                asked = [question["id"] for question in self.state.get("questions", [])]
                self._log("submit", 1500, answers={name: answers[name] for name in asked})
            self._post("events")

    def _translate(self):
        text = self.state["first"]
        if self.state["task"] == "interactive":
            at = text.rindex(" ") + 1
            self._log("edit", 500, at=at, remove=len(text) - at, text="▢", how="blank")
            text, request = text[:at] + "▢", self._log("refill", 200)
            splices = self._post("refill", request=request)["splices"][::-1]
            for one in splices:
                text = text[: one["at"]] + one["text"] + text[one["at"] + one["remove"] :]
            self._log("fill", 250, request=request, splices=splices)
        typed = "Also: " if text else "Der Satz ist übersetzt."
        self._log("edit", 150 * len(typed), at=0, remove=0, text=typed, how="insertText")
        self._log("accept", 700, text=typed + text)

    def _log(self, kind, after, **data):
        self.ms += after
        self.unsent.append({"number": self.next, "step": self.state["step"], "ms": self.ms, "kind": kind, **data})
        self.next += 1
        return self.next - 1

    def _post(self, route, **body):
        events, self.unsent = self.unsent, []
        return self._call("POST", route, json={"events": events, **body})

    def _call(self, method, route, **options):
        while (response := self.client.request(method, f"{self.link}/{route}", **options)).status_code == 429:
            time.sleep(0.1)
        assert response.is_success, response.text
        return response.json()
