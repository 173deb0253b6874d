"""What the harness itself costs for each round, and how time and memory grow with the segments. It runs on Linux.

PYTHONPATH=tests python -m benchmarks.harness_scale [SEGMENTS ...]

By default 3003 and 30030 segments. MTLOOP_DATA holds newstest2014.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path
from unittest.mock import patch

DATA = Path(os.environ.get("MTLOOP_DATA", Path(__file__).parents[3] / "shared" / "data")).resolve()


def write_texts(segments):
    """newstest2014, again and again. Each copy's lines end in its number, so that no cache has met them."""
    for language in ("en", "de"):
        lines = (DATA / "news" / "en-de" / f"newstest2014.{language}").read_text("utf-8").rstrip("\n").split("\n")
        with open(language, "w", encoding="utf-8") as file:
            for at in range(segments):
                print(lines[at % len(lines)], at // len(lines), file=file)


def moment():
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]
    return {"wall": time.perf_counter(), "cpu": time.process_time(), "mb": int(peak) * 1024 / 1e6}


def measure():
    """All that `simulate` does before it scores counts as the harness: reading, the oracle, the checks, the store."""
    from support.scripted import Filler

    import mtloop
    from mtloop.harness.reports.own_measures import OwnMeasures

    def applied_to(*arguments, original=OwnMeasures.applied_to):
        moments.append(moment())
        return original(*arguments)

    mtloop.simulate(Filler(), ["a"], ["b"])  # imports, and the empty database
    moments = [moment()]
    with patch.object(OwnMeasures, "applied_to", applied_to):
        [row] = mtloop.simulate(Filler(), "en", "de").rows
    return {"moments": [*moments, moment()], "rounds": round(row["segments"] * (1 + row["rounds"]))}


def main(sizes):
    print("                    the harness                      scoring and the report")
    print("segments   rounds   s  ms/round  CPU ms/round  peak MB       s  CPU s  peak MB")
    for segments in sizes:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            write_texts(segments)
            # Each size has a process of its own, as a peak never falls.
            with_tests = os.environ | {"PYTHONPATH": str(SCRIPT.parents[1])}  # a relative one means nothing here
            found = json.loads(subprocess.check_output([sys.executable, SCRIPT, "--measure"], env=with_tests))
        (start, run, end), rounds = found["moments"], found["rounds"]
        wall, cpu = (run[clock] - start[clock] for clock in ("wall", "cpu"))
        print(
            f"{segments:8,} {rounds:8,} {wall:5.1f} {wall / rounds * 1000:7.3f} {cpu / rounds * 1000:13.3f} "
            f"{run['mb']:8.0f} {end['wall'] - run['wall']:7.1f} {end['cpu'] - run['cpu']:6.1f} {end['mb']:8.0f}",
            flush=True,
        )


SCRIPT = Path(__file__).resolve()

if __name__ == "__main__":
    if sys.argv[1:] == ["--measure"]:
        print(json.dumps(measure()))
    else:
        main(list(map(int, sys.argv[1:])) or [3003, 30030])
