"""Our count of TER's edits against sacrebleu's, on every hypothesis and reference in the public data.

    python tests/benchmarks/ter_equality.py [--counts FILE] [--every N]

sacrebleu needs many minutes for all of it. With --counts, its counts and CPU times are kept in a file and used again.
"""

import argparse
import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from time import process_time

from sacrebleu.metrics.lib_ter import translation_edit_rate

from mtloop.harness.measures.ter_search import operations

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.scored_pairs import scored_pairs


def sacrebleus(pairs: list[tuple[list[str], list[str]]]) -> tuple[list[int], float]:
    started = process_time()
    return [translation_edit_rate(*pair)[0] for pair in pairs], process_time() - started


def kept_counts(path: Path | None) -> Iterator[tuple[str, list]]:
    if path and path.exists():
        yield from map(json.loads, path.read_text().splitlines())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--counts", type=Path)
    parser.add_argument("--every", type=int, default=1, help="take every Nth pair of each set")
    given = parser.parse_args()
    kept = dict(kept_counts(given.counts))
    totals = [0, 0, 0.0, 0.0]
    print(f"{'Set':44}{'Pairs':>8}{'Differ':>8}{'sacrebleu, s':>14}{'Ours, s':>9}{'Times':>7}")
    for name, pairs in scored_pairs(Path(os.environ.get("MTLOOP_DATA", "../shared/data")), given.every):
        key = f"{name}/{given.every}"
        theirs, their_time = kept.get(key) or sacrebleus(pairs)
        if given.counts and key not in kept:
            with given.counts.open("a") as file:
                print(json.dumps([key, [theirs, their_time]]), file=file)
        started = process_time()
        ours = [sum(operations(*pair)) for pair in pairs]
        row = len(pairs), sum(a != b for a, b in zip(ours, theirs, strict=True)), their_time, process_time() - started
        totals = [total + value for total, value in zip(totals, row, strict=True)]
        show(name, *row)
    show("All", *totals)
    sys.exit(bool(totals[1]))


def show(name: str, pairs: float, differ: float, theirs: float, ours: float) -> None:
    print(f"{name:44}{pairs:8}{differ:8}{theirs:14.1f}{ours:9.2f}{theirs / ours:7.1f}", flush=True)


if __name__ == "__main__":
    main()
