"""How a translation memory of a million units loads and answers, and how often its index finds the best match.

    python tests/benchmarks/large_memory.py DATA [--units N] [--checked N] [--translate]

The first 4,287 units are emerson-train, and the first 75,000 are all real: a second job, news, manuals and Wikipedia.
The rest are variants of those, as a real memory has many versions of a text: with other numbers, other words, or
another ending. Variants make the search harder, as many units are then nearly the best. The queries are real segments
of the two jobs.
"""

import argparse
import re
import resource
import tempfile
import time
from itertools import islice
from pathlib import Path
from random import Random
from statistics import median, quantiles

from rapidfuzz import process
from rapidfuzz.distance import Indel

import mtloop
from mtloop.harness.data.aids import memory as memories
from mtloop.harness.data.aids.files import read_memory
from mtloop.harness.data.aids.glossary import Glossary
from mtloop.harness.data.aids.memory import LEAST_SIMILARITY
from mtloop.harness.data.lines import read_lines

PAIR = mtloop.Pair("en", "de")


def pairs(stem, source="en", target="de"):
    sides = (read_lines(next(stem.parent.glob(f"{stem.name}.{side}*")), "utf-8") for side in (source, target))
    return [pair for pair in zip(*sides, strict=True) if all(pair)]


def real_units(data):
    return [
        *pairs(data / "jobs/emerson-train"),
        *pairs(data / "jobs/digitalocean-dev"),
        *pairs(data / "news/en-de/train"),
        *pairs(data / "ape/it-smt-en-de/train", "src", "pe"),
        *pairs(data / "ape/wiki21-en-de/train", "src", "pe"),
    ]


def units(real, chance):
    yield from real
    while True:
        at = chance.randrange(len(real))
        (source, target), (near, _) = real[at], real[min(len(real) - 1, max(0, at + chance.randint(-200, 200)))]
        words, others = re.sub(r"\d", lambda _: str(chance.randrange(10)), source).split(), near.split()
        if chance.random() < 0.5:
            words = words[: chance.randint(1, len(words))] + others[chance.randrange(len(others)) :]
        else:
            for _ in range(chance.randint(1, 1 + len(words) // 3)):
                words[chance.randrange(len(words))] = chance.choice(others)
        yield " ".join(words), target


def phrases(real, chance):
    """100,000 terms of one to three words. They are from running text, so a source holds far more than is usual."""
    found = set()
    while len(found) < 100_000:
        words = chance.choice(real)[0].split()
        found.add(" ".join(words[(at := chance.randrange(len(words))) : at + chance.randint(1, 3)]))
    return [mtloop.Term(phrase, phrase) for phrase in sorted(found)]


def agreement(memory, sources, queries):
    """For each band of the true best match: how many queries, and for how many the lookup found one as good."""
    bands = {(0.8, 1.01): [0, 0], (0.7, 0.8): [0, 0], (LEAST_SIMILARITY, 0.7): [0, 0]}
    for query in queries:
        found = next((match.similarity for match in memory.lookup(query)), LEAST_SIMILARITY)
        best = process.extractOne(query, sources, scorer=Indel.normalized_similarity, score_cutoff=found - 1e-3)
        for (low, high), counts in bands.items():
            if best and low <= round(best[1], 4) < high:
                counts[0] += 1
                counts[1] += bool(memory.lookup(query)) and found >= round(best[1], 4)
    return ", ".join(f"{same} of {all_} from {low:.0%}" for (low, _), (all_, same) in bands.items())


def milliseconds(work, queries):
    times = []
    for query in queries:
        started = time.perf_counter()
        work(query)
        times.append((time.perf_counter() - started) * 1000)
    return median(times), quantiles(times, n=20)[-1]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--units", type=int, default=1_000_000)
    parser.add_argument("--checked", type=int, default=0, help="queries of each job to search exhaustively too")
    parser.add_argument("--translate", action="store_true", help="also time transformer, in the fast setting")
    options = parser.parse_args()
    memories.MOST_UNINDEXED = 0  # so that the index can be checked on a small memory too
    real = real_units(options.data)
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, "memory.tsv")).open("w") as file:
            for source, target in islice(units(real, Random(0)), options.units):
                print(" ".join(source.split()), " ".join(target.split()), sep="\t", file=file)
        started = time.perf_counter()
        memory = read_memory(path, PAIR)
        print(
            f"{len(memory):,} units, {path.stat().st_size / 1e6:.0f} MB of TSV: {time.perf_counter() - started:.0f} s"
        )
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB")
    glossary = Glossary(phrases(real, Random(0)), "en")
    system = mtloop.load_system("transformer", precision="int8", shortlist="shipped") if options.translate else None
    for job in ("emerson-dev", "digitalocean-test"):
        distinct = list(dict.fromkeys(source for source, _ in pairs(options.data / "jobs" / job)))
        queries = Random(0).sample(distinct, len(distinct))
        print(f"{job}, lookup: median %.1f ms, 95th percentile %.1f ms" % milliseconds(memory.lookup, queries[:300]))
        print(f"{job}, terms: median %.2f ms, 95th percentile %.2f ms" % milliseconds(glossary.find, queries[:300]))
        if system:
            times = milliseconds(lambda source: mtloop.translate(system, source), queries[:50])
            print(f"{job}, translation: median %.1f ms, 95th percentile %.1f ms" % times)
        if options.checked:
            sources = [unit.source for unit in memory]
            print(f"{job}, the best match is found for {agreement(memory, sources, queries[: options.checked])}")


if __name__ == "__main__":
    main()
