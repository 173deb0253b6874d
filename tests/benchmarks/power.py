"""How often the comparison catches a slowdown, and how often it raises a false alarm: make bench-power

Every trial is a whole comparison, with processes of its own. The slowdown is code in a copy of the source.
"""

import argparse
import sys
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks import trees
from benchmarks.cases import BLANKS
from benchmarks.compare import add_shared_arguments, settings
from benchmarks.sides import Comparison

from mtloop import InputError

_SLOWED_FILE = "mtloop/systems/builtin/neural.py"
_SLOWDOWN = """

def _slowed(self, requests, respond=NeuralSystem.respond):
    from time import perf_counter

    started = perf_counter()
    responses = respond(self, requests)
    until = started + (perf_counter() - started) * {factor}
    while perf_counter() < until:
        pass
    return responses


NeuralSystem.respond = _slowed
"""


def slowed(tree, percent):
    """Each response of a neural system keeps the processor busy for `percent` longer."""
    with (tree / _SLOWED_FILE).open("a", encoding="utf-8") as file:
        file.write(_SLOWDOWN.format(factor=1 + percent / 100))
    return tree


def alarms(trials, ours, base, cases, limit, options):
    raised, verdicts = 0, Counter()
    for _ in range(trials):
        comparison = Comparison(ours, base, limit, options).run(cases)
        for case, fault in comparison.faults.items():
            raise InputError(f"The case {case} cannot run ({fault}): correct that first.")
        found = [finding.verdict for finding in comparison.findings.values()]
        raised += "slower" in found
        verdicts.update(found)
    return f"{raised} of {trials} (verdicts: {dict(verdicts)})"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--slowed", type=int, default=10, help="trials with the slowdown (default: %(default)s)")
    parser.add_argument("--unchanged", type=int, default=20, help="trials without it (default: %(default)s)")
    parser.add_argument("--percent", type=float, default=20, help="the slowdown (default: %(default)s)")
    add_shared_arguments(parser, "bitiimt-short-1")
    given = parser.parse_args()
    cases, limit, options = settings(given)
    if given.slowed and not any(case.partition("-")[0] in BLANKS for case in cases):
        raise InputError("Only the neural systems are slowed: choose a case of theirs too.")
    with tempfile.TemporaryDirectory() as folder:
        base, same, slow = (trees.snapshot(Path(folder, name)) for name in ("base", "same", "slow"))
        caught = alarms(given.slowed, slowed(slow, given.percent), base, cases, limit, options)
        false = alarms(given.unchanged, same, base, cases, limit, options)
    print(f"Cases: {', '.join(cases)}. Tolerance: {given.tolerance:g}%.")
    print(f"Caught a slowdown of {given.percent:g}%: {caught}\nFalse alarms: {false}")


if __name__ == "__main__":
    try:
        main()
    except InputError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
