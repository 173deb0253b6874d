"""One side of a comparison. A line with a case's name loads it, and an empty line times it once.

It needs nothing of mtloop but what the cases do, so that it runs any revision.
"""

import hashlib
import json
import os
import sys
import time
from pathlib import Path

from benchmarks.cases import CASES
from benchmarks.work import Options


def sample(work):
    given = work.prepare()
    started = time.perf_counter()
    result = work.run(given)
    return (time.perf_counter() - started) * 1000, result


def load(case, options, tree):
    """Also warms the case up, and checks its result."""
    import mtloop

    assert Path(mtloop.__file__).is_relative_to(tree), f"mtloop was imported from {mtloop.__file__}"
    work = CASES[case](options)
    _, result = sample(work)
    work.check(result)
    return work, hashlib.sha256(work.output(result).encode()).hexdigest()


def serve(tree, options):
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # what the code under test prints is no reply
    work = None
    for line in sys.stdin:
        try:
            if line.strip():
                work, digest = load(line.strip(), options, tree)
                reply = {"output": digest}
            else:
                ms, result = sample(work)
                work.check(result)
                reply = {"ms": ms}
        except Exception as error:  # another revision may raise anything
            reply = {"error": " ".join(f"{type(error).__name__}: {error}".split())[:200]}
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    serve(sys.argv[1], Options(**json.loads(sys.argv[2])))
