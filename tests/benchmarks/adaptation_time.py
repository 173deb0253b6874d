"""What `adapt=true` adds to a response: each kind answers the same requests with it and without, in turns.

    python -m benchmarks.adaptation_time --source job.en --reference job.de --memory before.tsv

Run it from tests/, on an idle machine. The job's earlier segments are learned first, and the next ones are timed.
"""

import argparse
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import torch
from support.shared_systems import FAST

import mtloop
from mtloop import Pair, Request, Round, Turn, Unit
from mtloop.harness.core.protocol import fitted_to
from mtloop.harness.data.aids.files import read_memory
from mtloop.harness.data.lines import read_lines

PAIR = Pair("en", "de")
ROUNDS = 2  # after the first response


def timed_dialogue(systems, request, reference, seconds, clock):
    """The oracle revises the plain system's responses, so both get the same templates. Each has its own history."""
    revision, histories = None, {False: (), True: ()}
    for number in range(1 if systems[False].uses == "source" else 1 + ROUNDS):
        for adapts in (True, False) if len(request.source) % 2 else (False, True):
            started = clock()
            [response] = systems[adapts].respond([replace(request, history=histories[adapts])])
            seconds["later" if number else "first", adapts] += clock() - started
            assert response.error is None, response.error
            histories[adapts] += (Round(revision=revision, template=request.template, text=response.text),)
        turn = Turn(text=histories[False][-1].text, reference=reference)
        revision = turn.type(turn.missing[:1])
        if not revision.template.blanks:
            return
        request = fitted_to(systems[False], replace(request, template=revision.template))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("source", "reference", "memory"):
        parser.add_argument(f"--{name}", type=Path, required=True)
    parser.add_argument("--learned", type=int, default=500, help="segments that are learned before any is timed")
    parser.add_argument("--timed", type=int, default=30)
    parser.add_argument("--kinds", nargs="+", default=["transformer", "prefix", "lcd", "infill"])
    parser.add_argument("--cpu-time", action="store_true", help="in place of the wall's, for a busy machine")
    given = parser.parse_args()
    torch.set_num_threads(1)
    units = list(map(Unit, read_lines(given.source), read_lines(given.reference)))[: given.learned + given.timed]
    before, clock = read_memory(given.memory, PAIR), time.process_time if given.cpu_time else time.perf_counter
    for kind in given.kinds:
        systems = {adapts: mtloop.load_system(f"{kind}:adapt={adapts}", **FAST) for adapts in (False, True)}
        memory, seconds = before.branch(), defaultdict(float)
        for system in systems.values():
            mtloop.translate(system, ["This sentence only warms the system up."])
        for place, unit in enumerate(units):
            request = Request(source=unit.source, pair=PAIR, job="job", dialogue=str(place))
            if place >= given.learned:
                aided = replace(request, matches=memory.lookup(unit.source))
                timed_dialogue(systems, aided, unit.target, seconds, clock)
            memory.add(unit)
            systems[True].learn(request, unit.target)
        for which in (one for one in ("first", "later") if seconds[one, False]):
            print(f"{kind}, {which} responses: {seconds[which, True] / seconds[which, False] - 1:+.0%}", flush=True)


if __name__ == "__main__":
    main()
