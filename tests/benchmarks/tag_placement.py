"""How often a built-in system puts a pair of tags round the right words, and what tags add to its time.

Each source of WMT25's terminology set gets a pair round one term. Where the translation has that term's target just
once, the pair should hold it. The first 150 lines are for development.

    python tests/benchmarks/tag_placement.py DATA/terms/en-de.jsonl --lines 150 500
"""

import argparse
import json
import re
import time
from collections import Counter
from pathlib import Path

import mtloop
from mtloop.harness.core.tags import are_intact, placeholders, split_at_placeholders, without_placeholders

PAIR = mtloop.Pair("en", "de")


def words_holding(term, text):
    return list(re.finditer(rf"[\w-]*{re.escape(term)}[\w-]*", text, re.IGNORECASE))


def cases(path, first, last):
    for row in map(json.loads, path.read_text("utf-8").splitlines()[first:last]):
        source = row["en"].strip()
        for term, target in list(row["proper"].items())[:1]:
            for found in words_holding(term, source)[:1]:
                yield f"{source[: found.start()]}<1>{found[0]}</1>{source[found.end() :]}", term, target


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--lines", type=int, nargs=2, default=(0, 150))
    parser.add_argument("--time", action="store_true", help="also translate each source without its tags")
    parser.add_argument("--misses", action="store_true")
    given = parser.parse_args()
    system = mtloop.load_system("transformer", precision="int8", shortlist="shipped")
    counts, seconds = Counter(), Counter()

    def translated(source, name):
        started = time.perf_counter()
        (response,) = system.respond([mtloop.Request(source=source, pair=PAIR, tags=placeholders(source))])
        seconds[name] += time.perf_counter() - started
        return response.text

    translated("This only <1>warms</1> the system up.", "warm-up")
    for source, term, target in cases(given.file, *given.lines):
        text = translated(source, "tagged")
        if given.time:
            translated(without_placeholders(source), "plain")
        counts.update(sources=1, intact=are_intact(text, source))
        if len(wanted := words_holding(target, without_placeholders(text))) == 1:
            kind = "copied" if term.lower() in wanted[0][0].lower() else "translated"
            inside = split_at_placeholders(text)[2]
            counts.update({kind: 1, f"{kind}, held": wanted[0][0] in inside, f"{kind}, exact": wanted[0][0] == inside})
            if given.misses and wanted[0][0] != inside:
                print(source, "|", text)
    print(dict(counts))
    if given.time:
        print(f"With a pair of tags a translation takes {seconds['tagged'] / seconds['plain']:.2f} times as long.")


if __name__ == "__main__":
    main()
