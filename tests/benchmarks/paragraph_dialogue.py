"""Where the time goes when `typist` and `left-to-right` work on a paragraph of 300 words.

    python tests/benchmarks/paragraph_dialogue.py [--system prefix] [--sample N | --whole]

A whole dialogue with a model takes hours of one core. So a stand-in answers, with a real system's translation after
the editor's prefix, and the model is timed on a sample of those requests. With --whole, the model answers them all.
All times are CPU seconds.
"""

import argparse
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import mtloop
from mtloop.harness.reports.experiment import Experiment

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.scored_pairs import lines

WORDS = 300


def paragraph(data: Path) -> list[str]:
    """The source, the reference and a translation of the first lines in a row that have just 300 words of reference."""
    sides = [lines(data / f"paragraphs/{name}.gz")[1:] for name in ("en-de.txt", "en-de.refA.txt", "GPT-4.de")]
    stretches = (slice(start, start + count) for start in range(len(sides[1])) for count in range(1, 8))
    chosen = next(one for one in stretches if len(" ".join(sides[1][one]).split()) == WORDS)
    return [" ".join(side[chosen]) for side in sides]


class StandIn:
    uses = "prefix"

    def __init__(self, translation: str, reference: str) -> None:
        self.translation, self.stretch = translation, len(translation) / len(reference)

    def respond(self, requests):
        prefixes = ["".join(part.text for part in request.template.kept) for request in requests]
        rests = [self.translation[int(len(prefix) * self.stretch) :].partition(" ")[2] for prefix in prefixes]
        return [f"{prefix} {rest}".strip() for prefix, rest in zip(prefixes, rests, strict=True)]


class Timed:
    uses = "prefix"

    def __init__(self, system) -> None:
        self.system, self.requests, self.seconds = system, [], 0.0

    def respond(self, requests):
        started = process_time()
        responses = list(self.system.respond(requests))
        self.seconds += process_time() - started
        self.requests += requests
        if errors := [response.error for response in responses if getattr(response, "error", None)]:
            sys.exit(errors[0])
        return responses


def seconds_of(system: Timed, editor: str, source: str, reference: str) -> tuple[float, float]:
    """Of scoring, and of all else but the system."""
    real, scoring = Experiment.report, []

    def report(*arguments):
        started = process_time()
        found = real(*arguments)
        scoring.append(process_time() - started)
        return found

    Experiment.report, started = report, process_time()
    with TemporaryDirectory() as folder:
        mtloop.simulate(system, [source], [reference], editor=editor, db=f"{folder}/runs.db")
    Experiment.report = real
    return scoring[0], process_time() - started - system.seconds - scoring[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--system", default="prefix")
    parser.add_argument("--sample", type=int, default=4)
    parser.add_argument("--whole", action="store_true")
    given = parser.parse_args()
    source, reference, translation = paragraph(Path(os.environ.get("MTLOOP_DATA", "../shared/data")))
    model = mtloop.load_system(given.system)
    for editor in ("left-to-right", "typist"):
        system = Timed(model if given.whole else StandIn(translation, reference))
        scoring, rest = seconds_of(system, editor, source, reference)
        requests, sampled = system.requests[1:], system  # the first only warms up
        if not given.whole:
            sampled, step = Timed(model), len(requests) / given.sample
            sampled.respond(system.requests[:1])
            sampled.seconds = 0
            for number in range(given.sample):
                sampled.respond([requests[int((number + 0.5) * step)]])
        in_system = sampled.seconds * (1 if given.whole else len(requests) / given.sample)
        print(
            f"{editor}: {len(reference.split())} words, {len(requests):,} rounds, system {in_system:.0f} s, "
            f"scoring {scoring:.1f} s, editor and store {rest:.1f} s, "
            f"the system's share {in_system / (in_system + scoring + rest):.1%}",
            flush=True,
        )


if __name__ == "__main__":
    main()
