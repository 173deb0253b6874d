"""What checking the previous response does to a dialogue: a kind in the fast setting, beside itself with no history."""

import argparse
import os
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import mtloop


class WithoutHistory:
    """It has no previous response to check, so it runs the plain beam search."""

    name = "plain beam"

    def __init__(self, system):
        self.system, self.uses = system, system.uses

    def respond(self, requests):
        return self.system.respond([replace(request, history=()) for request in requests])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["prefix", "lcd"])
    parser.add_argument("--every", type=int, default=30, help="take every Nth sentence of newstest2013")
    given = parser.parse_args()
    folder = Path(os.environ["MTLOOP_DATA"]) / "news" / "en-de"
    texts = [
        (folder / f"newstest2013.{side}").read_text().split("\n")[20 : 3000 : given.every] for side in ("en", "de")
    ]
    fast = {"device": "cpu", "precision": "int8", "shortlist": "shipped"}
    systems = [WithoutHistory(mtloop.load_system(given.kind, **fast)), given.kind]
    with TemporaryDirectory() as scratch:
        print(mtloop.simulate(systems, *texts, db=Path(scratch) / "mtloop.db", **fast))


if __name__ == "__main__":
    main()
