"""All pages, in Chromium."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest
from support.browsing import expect
from support.dashboard import PAGES
from support.scripted import Filler
from support.stores import dashboard, open_page

import mtloop

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("run", [1, 4, 5])
@pytest.mark.parametrize("path", ["", "head-to-head", "effort", "latency", "dialogues"])
def test_every_kind_of_run_opens(visit, path, run):
    shown = {"": "To repeat it", "head-to-head": "Segments, against", "effort": "plain post-editing"}
    shown |= {"latency": "Distribution", "dialogues": "Closing"}
    expect(visit(f"{path}?run={run}")).to_contain_text(shown[path])


def test_an_empty_store_says_how_to_fill_it_and_then_follows_a_run_that_is_writing(page):
    class Watched(Filler):
        def respond(self, requests):
            if requests[0].segment == "1":
                time.sleep(1)  # dialogues are stored a second's worth at a time
            if requests[0].segment == "2":
                expect(page.get_by_role("table")).to_contain_text("50%")
                with closing(sqlite3.connect("mtloop.db")) as writer:
                    writer.execute("BEGIN IMMEDIATE")
                    for path in PAGES[1:]:
                        open_page(page, f"{served}/{path}")
                        faults.extend(page.get_by_test_id("stException").all_inner_texts())
                        seen.append(page.get_by_test_id("stMain").inner_text())
                open_page(page, served)
            return super().respond(requests)

    faults, seen = [], []
    with dashboard() as (served, _):
        open_page(page, served, "mtloop demo")
        assert not Path("mtloop.db").exists()
        report = mtloop.simulate(Watched(uses="source"), list("abcd"), list("wxyz"))
        expect(page.get_by_role("table")).to_contain_text("100%")
    assert (report.rows[0]["failed"], faults) == (0, [])
    assert "2 segments" in seen[0]
    assert "store has none yet" in seen[-1]
    assert not [text for text in seen if "locked" in text]
