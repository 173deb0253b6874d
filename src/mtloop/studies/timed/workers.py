"""Scores a large import on several cores. The scores go into the store's cache, where the report finds them."""

import logging
import os
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection

from mtloop.harness.core.child_process import PythonProcess
from mtloop.harness.core.errors import InputError
from mtloop.harness.reports.comparison import Comparison
from mtloop.harness.store.cache import measure_ahead
from mtloop.harness.store.database import Location
from mtloop.harness.store.runs import Store
from mtloop.studies.analysis.timed import TimedExperiment

_DIALOGUES_EACH = 10_000  # with fewer, a process takes longer to start than it saves
_MOST_PROCESSES = 3  # each takes over 100 MB

log = logging.getLogger(__name__)


def score_ahead(db: Location, run: int) -> None:
    """Each process takes its share of the conditions. What one fails to score, the report scores."""
    with Store(db) as store:
        wanted = store.count_dialogues(run) // _DIALOGUES_EACH
        shares = min(wanted, len(store.arms(run)), os.cpu_count() or 1, _MOST_PROCESSES)
    if shares < 2:
        return
    log.info("Scoring in %d processes.", shares)
    with ExitStack() as stack:
        others = []
        for share in range(1, shares):
            others.append(PythonProcess(_score_in_child, os.fspath(db), run, share, shares))
            stack.callback(others[-1].end)
        _score_share(db, run, 0, shares)
        for other in others:
            with suppress(EOFError):  # its pipe closes when it ends
                other.pipe.recv()


def _score_in_child(_: Connection, db: Location, run: int, share: int, shares: int) -> None:
    with suppress(InputError):  # the report meets the same fault, and says so once
        _score_share(db, run, share, shares)


def _score_share(db: Location, run: int, share: int, shares: int) -> None:
    with Store(db) as store:
        comparison = Comparison(store, [store.run(run)])
        measures = TimedExperiment().measures(comparison)
        for entry in comparison.entries[share::shares]:
            measure_ahead(store, entry.arm.id, measures, wait=True)
