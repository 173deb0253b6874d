"""The suite: each case by its name, as a function from Options to Work."""

from functools import partial

from benchmarks import harness_cases, server_cases, system_cases
from benchmarks.sentences import SENTENCES

BLANKS = {"transformer": [0], "prefix": [1], "lcd": [1, 3], "bitiimt": [1, 3], "infill": [1, 3], "ape": [0]}


def _all():
    for kind, counts in BLANKS.items():
        for length in SENTENCES:
            for blanks in counts:
                name = f"{kind}-{length}-{blanks}" if blanks else f"{kind}-{length}"
                yield name, partial(system_cases.response, kind, length, blanks)
        if any(counts):
            yield f"{kind}-dialogue", partial(system_cases.dialogue, kind)
            yield f"{kind}-round", partial(system_cases.later_round, kind)
        if kind == "prefix":  # all kinds suggest in the same way
            for name, follows in (("first", False), ("next", True)):
                yield f"suggestion-{name}", partial(system_cases.suggestion, follows)
    yield "decoder-first-round", partial(system_cases.decoder_round, False)
    yield "decoder-next-round", partial(system_cases.decoder_round, True)
    for length in SENTENCES:
        yield f"oracle-{length}", partial(harness_cases.oracle, length)
    for length in SENTENCES:
        yield f"scoring-{length}", partial(harness_cases.scoring, length)
    for action in ("write", "read"):
        yield f"store-{action}", partial(harness_cases.store, action)
    yield "harness-simulate", harness_cases.simulation
    yield "study-suggestions", server_cases.suggestions


CASES = dict(_all())
