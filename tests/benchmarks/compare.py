"""Compares the working tree's latency with a revision's: make bench-compare BASE=REV"""

import argparse
import sys
import tempfile
from fnmatch import fnmatchcase
from pathlib import Path

from benchmarks import trees
from benchmarks.cases import CASES
from benchmarks.sides import Comparison
from benchmarks.work import Options

from mtloop import InputError

TOLERANCE = 5  # in percent


def add_shared_arguments(parser, cases):
    parser.add_argument("--cases", default=cases, help="patterns such as 'lcd-*,store-write' (default: %(default)s)")
    parser.add_argument("--tolerance", type=float, default=TOLERANCE, help="in percent (default: %(default)s)")
    parser.add_argument("--precision", help="of both sides, such as int8")
    parser.add_argument("--shortlist", help="of both sides: shipped, or a file by its absolute path")


def settings(given):
    """The cases, the greatest ratio that passes, and the options."""
    if not 0 <= given.tolerance < 1000:
        raise InputError(f"The tolerance cannot be {given.tolerance}: give a percentage, such as 5.")
    patterns = [pattern.strip() for pattern in given.cases.split(",")]
    for pattern in patterns:
        if not any(fnmatchcase(case, pattern) for case in CASES):
            raise InputError(f"No case is called {pattern!r}: choose from {', '.join(CASES)}.")
    cases = [case for case in CASES if any(fnmatchcase(case, pattern) for pattern in patterns)]
    return cases, 1 + given.tolerance / 100, Options(given.precision, given.shortlist)


def line_for(case, comparison):
    if fault := comparison.faults.get(case):
        return f"{case:20}{'BROKEN' if fault.side == 'ours' else 'The base cannot run it'}: {fault}"
    found = comparison.findings[case]
    verdict = (
        "SLOWER" if found.verdict == "slower" else "faster" if found.high < 1 / comparison.limit else found.verdict
    )
    note = ", with other output" if case in comparison.other_output else ""
    interval = f"{found.low:.3f} to {found.high:.3f}"
    return f"{case:20}{found.ms:8.1f}{found.ratio:8.3f}{interval:>17}{found.pairs:7}  {verdict}{note}"


def report(cases, comparison):
    """Prints the table, and returns the exit status."""
    print(f"{'case':20}{'ms':>8}{'ratio':>8}{'interval':>17}{'pairs':>7}  verdict")
    for case in cases:
        print(line_for(case, comparison))
    verdicts = [finding.verdict for finding in comparison.findings.values()]
    broken = sum(fault.side == "ours" for fault in comparison.faults.values())
    print(
        f"\nCompared {len(verdicts)} of {len(cases)} cases, with a tolerance of {100 * (comparison.limit - 1):g}%: "
        f"{verdicts.count('slower')} slower, {verdicts.count('undecided')} undecided, {broken} broken."
    )
    if broken or "slower" in verdicts:
        return 1
    if not verdicts:
        raise InputError("The base runs none of these cases: choose a later revision, or other cases or options.")
    return 0


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("base", help="a git revision")
    add_shared_arguments(parser, "*")
    given = parser.parse_args(arguments)
    try:
        cases, limit, options = settings(given)
        with tempfile.TemporaryDirectory() as folder:
            base, ours = trees.export(given.base, Path(folder, "base")), trees.snapshot(Path(folder, "ours"))
            return report(cases, Comparison(ours, base, limit, options).run(cases))
    except InputError as error:
        print(error, file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
