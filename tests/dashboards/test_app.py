"""All pages, in Chromium."""

import os
import re
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest
from support.browsing import expect
from support.dashboard import (
    PAGES,
    REFERENCES,
    SOURCES,
    go_to,
    out_of_sight,
    simulate,
    table,
)
from support.scripted import Filler
from support.stores import dashboard, open_page, settled
from support.studying import POST_EDIT, MadeUp, Script, ServerThread, create, study_file

import mtloop

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("run", [1, 4, 5])
def test_every_kind_of_run_opens(page, visit, run):
    expect(main := visit(f"?run={run}")).to_contain_text("To repeat it")
    shown = {"Head to head": "Segments, against", "Effort": "plain post-editing", "Latency": "Distribution"}
    for title, wanted in (shown | {"Dialogues": "Closing"}).items():
        go_to(page, title)
        expect(main).to_contain_text(wanted)
        expect(page.get_by_role("combobox", name="Run").first).to_have_value(re.compile(f"^{run}:"))
        assert not page.get_by_test_id("stException").all_inner_texts()


def test_an_empty_store_says_how_to_fill_it_and_then_follows_a_run_that_is_writing(page, visit_own):
    class Watched(Filler):
        def respond(self, requests):
            if requests[0].segment == "1":
                time.sleep(1)  # dialogues are stored a second's worth at a time
            if requests[0].segment == "2":
                expect(page.get_by_role("table")).to_contain_text("50%")
                with closing(sqlite3.connect("mtloop.db")) as writer:
                    writer.execute("BEGIN IMMEDIATE")
                    for path in PAGES[1:]:
                        seen.append(visit_own(path).inner_text())
                        faults.extend(page.get_by_test_id("stException").all_inner_texts())
                visit_own("", "Still running")
            return super().respond(requests)

    faults, seen = [], []
    main = visit_own("", "mtloop demo")
    assert not Path("mtloop.db").exists()
    report = mtloop.simulate(Watched(uses="source"), list("abcd"), list("wxyz"))
    expect(page.get_by_role("table")).to_contain_text("100%")
    expect(main).not_to_contain_text("Still running")
    assert (report.rows[0]["failed"], faults) == (0, [])
    assert "2 segments" in seen[0]
    assert "Still running" in seen[0]
    assert not [text for text in seen if "--resume" in text]
    assert "store has none yet" in seen[-1]
    assert not [text for text in seen if "locked" in text]


def test_all_of_runs_and_studies_follows_the_store_and_other_pages_say_that_they_are_old(page, visit_own, made_up_kind):
    [link] = create(study_file([POST_EDIT], segments=3))
    with ServerThread() as server, server.showing(MadeUp()) as address:
        (person := Script(address + link)).to_editor()
        main = visit_own("", "No dialogue has ended yet")
        person.write("Eins.")
        expect(page.get_by_role("table")).to_contain_text("33%")
        expect(main).not_to_contain_text("No dialogue has ended yet")
        go_to(page, "Studies")
        person.write("Zwei.")
        expect(main).to_contain_text("2/3")
        assert table(page, "Run 1: study")[1][2] == "2"
        go_to(page, "Head to head")
        person.write("Drei.")
        expect(main).to_contain_text("The store has changed since this page was drawn")
    page.get_by_role("button", name="Refresh").click()
    expect(page.get_by_role("table").first.locator("td").nth(2)).to_have_text("3")
    expect(main).not_to_contain_text("The store has changed")


def test_a_replaced_store_is_shown_and_named(page, visit_own):
    simulate([Filler(name="earlier")])
    simulate([Filler(name="later")], db="new.db")
    visit_own("", "earlier")
    os.link("mtloop.db", "old.db")
    Path("new.db").replace("mtloop.db")
    expect(page.get_by_role("table")).to_contain_text("later")
    settled(page)
    page.get_by_role("textbox", name="Name", exact=True).fill("mine")
    page.keyboard.press("Enter")
    expect(page.get_by_role("table")).to_contain_text("mine")
    assert [mtloop.runs(db=db)[0]["name"] for db in ("mtloop.db", "old.db")] == ["mine", None]
    Path("mtloop.db").unlink()
    expect(page.get_by_test_id("stMain")).to_contain_text("There are no runs")


def test_no_column_or_label_is_out_of_sight(page, visit_own):
    names = ["transformer", "bitiimt:model=google-t5/t5-base,beam=10,length_penalty=0.6,caution=2", "lcd:order=free"]
    simulate([Filler(name[0], name, "source" if name == "transformer" else "template") for name in names])
    visit_own("")
    for title in ("Runs", "Head to head", "Effort", "Latency"):
        go_to(page, title)
        assert page.locator(".mtloop-table").count()
        for width in (900, 1280):
            page.set_viewport_size({"width": width, "height": 800})
            assert (title, width, out_of_sight(page)) == (title, width, [])
    legend = page.locator(".role-legend-label text").all_text_contents()
    assert set(legend) == set(names)


def test_every_page_reads_postgresql(page, postgresql):
    url = postgresql.new_schema()
    mtloop.replay([Filler()], SOURCES, REFERENCES, draft=SOURCES, db=url)
    cost = simulate(db=url).rows[1]["cost"]
    shown = {"Head to head": f"{cost:.1f}", "Effort": "plain post-editing", "Post-editing": "against the draft"}
    shown |= {"Latency": "Distribution", "Dialogues": "Closing", "Studies": "has none yet", "Runs": "Run 2:"}
    with dashboard("--db", url) as (served, _):
        open_page(page, served)
        for title, wanted in shown.items():
            go_to(page, title)
            expect(page.get_by_test_id("stMain")).to_contain_text(wanted)
            assert not page.get_by_test_id("stException").all_inner_texts()
        page.get_by_role("textbox", name="Name", exact=True).fill("mine")
        page.keyboard.press("Enter")
        expect(page.get_by_role("table")).to_contain_text("mine")
    assert mtloop.runs(db=url)[1]["name"] == "mine"
