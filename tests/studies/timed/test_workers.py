import os

from support.timed_files import HEADER, ROWS, saved

import mtloop
from mtloop.harness.core.alignment import post_edit
from mtloop.harness.store.cache import last_measured
from mtloop.harness.store.runs import Store
from mtloop.studies.timed import workers


def test_another_process_scores_its_share_and_no_figure_changes(monkeypatch):
    alone = mtloop.import_timed(saved("t.csv", HEADER, *ROWS), db="alone.db")
    monkeypatch.setattr(workers, "_DIALOGUES_EACH", 1)
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    monkeypatch.setattr("mtloop.api.imports.report", lambda run, db: None)
    mtloop.import_timed("t.csv")
    with Store("mtloop.db") as store:
        assert [len(last_measured(store, arm.id)) for arm in store.arms(1)] == [3, 3]
    assert mtloop.report().rows == alone.rows


def test_the_stored_revision_is_the_one_that_costs_would_make():
    mtloop.import_timed(saved("t.csv", HEADER, *ROWS))
    with Store("mtloop.db") as store:
        dialogues = [one for arm in store.arms(1) for one in store.dialogues(arm.id).values()]
        made = [post_edit(one.rounds[0].text, one.closing.text, store.run(1).words) for one in dialogues]
    assert (len(made), made) == (4, [one.closing for one in dialogues])
