"""Many scripted participants at once, with the server killed and restarted on the way.

PYTHONPATH=tests python -m benchmarks.study_load [PARTICIPANTS [SECONDS [SECONDS_BETWEEN_REFILLS]]]
"""

import contextlib
import random
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median, quantiles

import httpx
from pydantic import TypeAdapter
from support.studying import Script, ServerProcess, create

from mtloop.api.studies import SAMPLE
from mtloop.harness.store.runs import Store
from mtloop.harness.store.studies import StudyTransaction
from mtloop.studies.events.events import Event, from_stored

KEYS_EACH_SECOND = "abc "
AS_EVENT = TypeAdapter(Event)


def insist(action):
    while True:
        with contextlib.suppress(httpx.TransportError):
            return action()
        time.sleep(1)


class Typist(Script):
    """Types at the end of the text and sends its events each second. Now and then it has the first word refilled."""

    def work(self, until, between_refills, chance):
        self.round_trips = {}
        time.sleep(chance.random())
        insist(self.to_editor)
        while time.monotonic() < until and self.state["kind"] != "done":
            text = self.state["first"] + " "
            self.log("start")
            self.log("edit", at=len(text) - 1, remove=0, text=" ")
            for _ in range(2):
                text = self.refill(self.type(text, chance.uniform(0, 2 * between_refills), until))
            self.log("accept", text=text)
            insist(self.post).raise_for_status()
            insist(self.look)

    def type(self, text, seconds, until):
        for _ in range(max(1, round(min(seconds, until - time.monotonic())))):
            for key in KEYS_EACH_SECOND:
                self.log("key", key=key)
                self.log("edit", 0, at=len(text), remove=0, text=key)
                text += key
                self.log("caret", 0, start=len(text), end=len(text))
            time.sleep(1)
            with contextlib.suppress(httpx.TransportError):
                self.post().raise_for_status()
        return text

    def refill(self, text):
        word = text.index(" ")
        self.log("edit", at=0, remove=word, text="▢")
        text, request = "▢" + text[word:], self.log("refill")

        def ask():
            began = time.perf_counter()
            answer = self.post("refill", request=request).raise_for_status().json()
            return answer["splices"][::-1], (time.perf_counter() - began) * 1000

        try:
            splices, self.round_trips[request] = ask()
        except httpx.TransportError:
            splices, _ = insist(ask)
        self.log("fill", request=request, splices=splices)
        for splice in splices:
            text = text[: splice["at"]] + splice["text"] + text[splice["at"] + splice["remove"] :]
        return text


def run_load(people, seconds, between_refills, system="bitiimt"):
    """In the current folder."""
    file = Path("study.toml")
    file.write_text(
        f"title = 'Load'\nconsent = '-'\ninstructions = '-'\nparticipants = {people}\n"
        f"texts = [{{source = '{SAMPLE / 'sample.en'}'}}]\n"
        f"conditions = [{{name = 'interactive', task = 'interactive', system = '{system}'}}]\n"
    )
    paths = create(file)
    with ServerProcess() as server, ThreadPoolExecutor(people) as pool:
        typists = [Typist(server.address + path) for path in paths]
        until = time.monotonic() + seconds
        working = [pool.submit(one.work, until, between_refills, random.Random(n)) for n, one in enumerate(typists)]
        time.sleep(seconds / 2)
        server.kill()
        server.start()
        for future in working:
            future.result()
    return audit(typists)


def audit(typists):
    wrong, added, own, queued = 0, [], [], []
    with Store("mtloop.db") as store, StudyTransaction.reading(store) as transaction:
        for person, typist in zip(transaction.participants(store.run().id), typists, strict=True):
            stored = from_stored(transaction.events_between(person, 0, 2**31 - 1))
            wrong += abs(len(stored) - len(typist.logged))
            for ours, theirs in zip(stored, typist.logged, strict=False):
                wrong += ours != AS_EVENT.validate_python(theirs)
            for request, refill in transaction.refills_from(person, 0).items():
                if request in typist.round_trips:
                    added.append(typist.round_trips[request] - refill.ms - refill.queue_ms)
                    own.append(refill.ms)
                    queued.append(refill.queue_ms)
    return {
        "events sent": sum(len(typist.logged) for typist in typists),
        "events lost, doubled or changed": wrong,
        "refills timed": len(added),
        "ms in the system, median": median(own),
        "ms in its queue, median": median(queued),
        "ms added by the server, median": median(added),
        "ms added by the server, 95th percentile": quantiles(added, n=20)[-1],
    }


if __name__ == "__main__":
    given = [int(argument) for argument in sys.argv[1:]]
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name, figure in run_load(*given, *[50, 120, 20][len(given) :]).items():
            print(f"{name}: {figure:,.1f}".removesuffix(".0"))
