"""How long `mtloop import timed` takes to import and report a large study, and its peak memory. It runs on Linux.

PYTHONPATH=tests python -m benchmarks.timed_scale [--segments N] [--sentences N] [--references] [--phrase]

200 people work with 10 engines. The texts are Scarton et al.'s, from MTLOOP_DATA, and the times are drawn at random.
It exits with 1 if the command takes over 2 minutes or 1 GB.
"""

import argparse
import csv
import gzip
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from random import Random

from support.timed_files import phrase_job, phrase_unit

DATA = Path(os.environ.get("MTLOOP_DATA", Path(__file__).parents[3] / "shared" / "data")).resolve()
PEOPLE, ENGINES = 200, 10


def made_up_rows(segments, sentences, references):
    """Each text ends in a number of its own, so that no cache has met it. Each engine saves 2% more than the last."""
    with gzip.open(DATA / "timed/scarton-en-es.csv.gz", "rt", encoding="utf-8", newline="") as file:
        real = list(csv.DictReader(file))
    chance, each = Random(0), segments // PEOPLE
    difficulty = [chance.gauss(0, 0.3) for _ in range(sentences)]
    for person in range(PEOPLE):
        pace = chance.gauss(1.2, 0.4)
        for at in range(each):
            sentence = (person * each + at) % sentences
            texts, engine = (
                real[sentence % len(real)],
                (person + person * each // sentences + at * ENGINES // each) % ENGINES,
            )
            per_word = chance.lognormvariate(pace + difficulty[sentence], 0.5) * (1 - 0.02 * engine)
            yield {
                "person": f"person-{person}",
                "segment": sentence,
                "condition": f"engine-{engine}",
                "source": f"{texts['source']} {sentence}",
                "draft": f"{texts['draft']} {sentence}-{engine}",
                "final": f"{texts['final']} {sentence}-{person}",
                "reference": f"{texts['reference']} {sentence}" * references,
                "milliseconds": round(1000 * per_word * len(texts["source"].split())),
            }


def write_table(rows, folder):
    with (folder / "times.csv").open("w", encoding="utf-8", newline="") as file:
        table = csv.DictWriter(file, first := next(rows))
        table.writeheader()
        table.writerow(first)
        table.writerows(rows)
    return []


def write_jobs(rows, folder):
    for (person, engine), its_rows in groupby(rows, lambda row: (row["person"], row["condition"])):
        units = (
            phrase_unit(row["segment"], row["source"], row["final"], row["milliseconds"], mt=row["draft"], user=person)
            for row in its_rows
        )
        (folder / f"{person}_{engine}.mxliff").write_text(phrase_job(*units, target="es"), "utf-8")
    return ["--name-pattern", "*_{condition}"]


def peak_megabytes(process):
    """Of the process and its children together, looked at five times a second until it ends."""
    peak = 0
    while process.poll() is None:
        with suppress(OSError):  # one has just ended
            family = [process.pid, *Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()]
            peak = max(peak, sum(int(Path(f"/proc/{pid}/statm").read_text().split()[1]) for pid in family))
        time.sleep(0.2)
    return max(peak * resource.getpagesize(), resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024) / 1e6


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--segments", type=int, default=100_000)
    parser.add_argument("--sentences", type=int, default=20_000, help="as many as segments: nobody shares one")
    parser.add_argument("--references", action="store_true", help="so that BLEU, chrF and TER are scored too")
    parser.add_argument("--phrase", action="store_true", help="a Phrase file for each person and engine")
    parser.add_argument("--write", type=Path, help="only write the files, into this folder")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = asked.write or Path(scratch)
        options = (write_jobs if asked.phrase else write_table)(
            made_up_rows(asked.segments, asked.sentences, asked.references), folder
        )
        if asked.write:
            return 0
        command = [sys.executable, "-m", "mtloop", "import", "timed", ".", "--pair", "en-es", "--json", *options]
        start = time.perf_counter()
        with (folder / "report").open("w") as output, subprocess.Popen(command, cwd=folder, stdout=output) as process:
            megabytes = peak_megabytes(process)
        rows = json.loads((folder / "report").read_text())["rows"]
        seconds, used = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    print(
        f"{sum(row['segments'] for row in rows):,} segments in {len(rows)} conditions: {seconds:.0f} s, "
        f"{used.ru_utime + used.ru_stime:.0f} s of CPU, peak {megabytes:.0f} MB"
    )
    return seconds > 120 or megabytes > 1000


if __name__ == "__main__":
    sys.exit(main())
