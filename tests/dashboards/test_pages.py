"""The dashboard in Chromium, on a store that real runs have filled."""

import json
import socket
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest
from support.browsing import expect
from support.scripted import Filler
from support.stores import MARKUP, dashboard, open_page, settled

import mtloop
from mtloop.dashboards.charts.palette import COLOURS

PAGES = ("", "head-to-head", "effort", "post-editing", "latency", "dialogues", "studies")


@pytest.fixture(scope="module")
def address(filled):
    with dashboard("--db", filled) as (served, _):
        yield served


@pytest.fixture
def visit(page, address):
    asked = []
    page.on("request", lambda request: asked.append(request.url))

    def visited(path, wanted=None):
        open_page(page, f"{address}/{path}", wanted)
        assert not page.get_by_test_id("stException").all_inner_texts()
        return page.get_by_test_id("stMain")

    yield visited
    assert not [url for url in asked if not url.startswith((address, "data:", "blob:", "about:"))]


def choose(page, label, option):
    page.get_by_role("combobox", name=label).fill(option)
    page.get_by_role("option", name=option).click()
    page.mouse.click(900, 75)  # closes a list that takes several choices


def table(page, title):
    rows = page.get_by_role("table", name=title).first.get_by_role("row").all_inner_texts()
    return [row.split("\t") for row in rows]


@pytest.mark.parametrize("run", [1, 4, 5])
@pytest.mark.parametrize("path", ["", "head-to-head", "effort", "latency", "dialogues"])
def test_every_kind_of_run_opens(visit, path, run):
    shown = {"": "To repeat it", "head-to-head": "Segments, against", "effort": "plain post-editing"}
    shown |= {"latency": "Distribution", "dialogues": "Closing"}
    expect(visit(f"{path}?run={run}")).to_contain_text(shown[path])


def test_runs_are_filtered_and_named_and_their_command_repeats_them(page, visit, filled, command, monkeypatch):
    visit("?run=3&filter=SIMULATE+prefix", "No run matches")
    visit("?run=3&filter=SIMULATE")
    assert [row[0] for row in table(page, "Runs")[1:]] == ["3", "2"]
    page.get_by_role("textbox", name="Name", exact=True).fill("**mine**")
    page.keyboard.press("Enter")
    expect(page.get_by_role("table")).to_contain_text("**mine**")
    assert mtloop.runs(db=filled)[2]["name"] == "**mine**"
    repeated = page.get_by_test_id("stCode").first.inner_text().replace("'", "").removeprefix("mtloop")
    scratch = Path("again.db").resolve()
    monkeypatch.chdir(filled.parent)
    [again], [before] = command(repeated, "--json --db", scratch).rows, mtloop.report(3, db=filled).rows
    assert [again[key] for key in ("system", "cost", "bleu")] == [before[key] for key in ("system", "cost", "bleu")]


def test_head_to_head_has_the_reports_figures_and_its_address_brings_the_view_back(page, visit, filled):
    visit("head-to-head?run=2")
    choose(page, "Compare with", "3:")
    settled(page, "Runs 2, 3")
    choose(page, "Baseline", "bitiimt")
    settled(page, "Segments, against bitiimt")
    choose(page, "Cost definition", "imtlab")
    settled(page, "imtlab cost")
    main = visit(page.url.rpartition("/")[2], "imtlab cost")
    rows = mtloop.report([2, 3], db=filled, cost="imtlab", baseline="bitiimt").rows
    assert [row[:2] for row in table(page, "Runs 2, 3")[1:]] == [[row["label"], f"{row['cost']:.1f}"] for row in rows]
    expect(main).to_contain_text(f"{min(rows, key=lambda row: row['cost'])['label']} has the lowest edit cost")
    costs = mtloop.frames(2, db=filled, cost="imtlab").dialogues.pivot(index="segment", columns="system", values="cost")
    gain = costs["bitiimt"] - costs["transformer"]
    assert table(page, "Segments, against")[1][3:] == [str(n.sum()) for n in (gain > 0, gain == 0, gain < 0)]
    page.get_by_role("link", name="Effort").click()
    settled(page, "Edit cost (imtlab")
    assert len(table(page, "By round")) == 1 + 3


def test_a_default_does_not_follow_to_another_run(page, visit):
    visit("dialogues?run=4")
    choose(page, "Run", "2:")
    settled(page, "Round 1")
    expect(page.get_by_role("slider", name="Up to round")).to_have_value("2")
    assert page.url.endswith("/dialogues?run=2")


def test_an_address_that_cannot_be_shown_says_so(visit):
    visit("head-to-head?run=99", "asks for run 99")
    main = visit("head-to-head?run=2&with=1", "cannot be compared")
    expect(main).to_contain_text("Run 2: simulate")


def test_effort_draws_post_editing_and_keeps_each_systems_colour(page, visit, filled):
    for path in ("effort?run=1", "effort?run=2", "head-to-head?run=4&group=given+words+of+the+reference"):
        visit(path)
        marks = page.locator('.mark-symbol.role-mark path[aria-label*="bitiimt"]')
        assert set(marks.evaluate_all("all => all.map(one => one.getAttribute('fill'))")) == {COLOURS[1]}
    visit("effort?run=2&cost=ksmr")
    plain = mtloop.report(2, db=filled, cost="ksmr").rows[0]["cost"]
    assert table(page, "Edit cost (ksmr")[-1][:2] == ["post-editing transformer", f"{plain:.3f}"]
    assert all("(" in title for title in page.locator(".role-axis-title text").all_text_contents())
    for form, start in (("SVG", b"<svg"), ("PDF", b"%PDF")):
        with page.expect_download() as download:
            page.get_by_role("button", name=form).first.click()
        assert Path(download.value.path()).read_bytes().startswith(start)


def test_post_editing_lists_the_most_harmed_first(page, visit, filled):
    visit("post-editing?system=transformer", "Most harmed")
    edits = mtloop.frames(4, db=filled).dialogues.pivot(index="segment", columns="system", values="ter_edits")
    worst = (edits["transformer"] - edits["draft"]).idxmax()
    harmed = page.get_by_test_id("stColumn").filter(has_text="Most harmed").locator("dl").first
    expect(harmed).to_contain_text(f"{edits['draft'][worst]} before, {edits['transformer'][worst]} after")
    with page.expect_download() as download:
        page.get_by_role("button", name="LaTeX").click()
    assert r"\toprule" in Path(download.value.path()).read_text("utf-8")


def test_latency_has_the_reports_median_and_only_comparable_runs_in_its_history(page, visit, filled):
    visit("latency?run=2")
    assert table(page, "Wait after")[1][:2] == ["bitiimt", f"{mtloop.report(2, db=filled).rows[1]['ms_median']:.1f}"]
    assert [row[0] for row in table(page, "The runs of the history")[1:]] == ["2", "3"]


def test_dialogues_are_searched_and_stepped_through_and_markup_stays_text(page, visit):
    main = visit("dialogues?run=2&search=GEBIRGSPASS&round=0")
    expect(main.locator("dd").first).to_have_text(f"{MARKUP} Heavy snow closed the mountain pass for three days.")
    assert main.locator("ins, del").count() == 0
    page.get_by_role("slider").press("ArrowRight")
    expect(main.locator("mark").first).to_be_visible()
    assert main.locator("img, strong, a[href*=':1/']").count() == 0
    visit("dialogues?run=2&search=nowhere", "No segment matches")


def test_keystrokes_play_back_to_the_accepted_text(page, visit, filled):
    visit("dialogues?run=5&segment=3")
    player = page.frame_locator("iframe").first
    done = mtloop.frames(5, db=filled).dialogues.query("segment == 3 and condition == 'post-editing'").iloc[0]
    expect(player.locator("#text")).to_have_text(done.first_response)
    player.get_by_label("Speed").select_option("16")
    player.get_by_role("button", name="Play").click()
    expect(player.locator("#text")).to_have_text(done.translation)
    expect(player.locator("#told")).to_contain_text(f"{done.ms / 1000:.1f} of {done.ms / 1000:.1f} s")


def test_studies_show_the_effect_people_answers_and_an_outlier_that_still_counts(page, visit, filled):
    main = visit("studies", "Written answers")
    effect = mtloop.report(5, db=filled).rows[1]["effect"]
    expect(main).to_contain_text(f"(95%: {effect['interval'][0]:+.0f}% to {effect['interval'][1]:+.0f}%)")
    assert [row[0] for row in table(page, "Outliers")[1:]] == ["P01"]
    assert {row[2] for row in table(page, "By person")[1:]} == {"4"}
    assert table(page, "Written answers")[1][-1] == MARKUP


def test_it_listens_on_loopback_alone(address):
    port = int(address.rpartition(":")[2])
    with socket.socket() as other:
        other.bind(("127.0.0.2", port))  # taken, if the dashboard were on every address
        other.listen()
        assert other.getsockname()[1] == port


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


def test_a_missing_or_foreign_database_is_refused_untouched(command):
    assert "There is no database typo.db" in command("dashboard --db typo.db").refusal
    with closing(sqlite3.connect("other.db")) as connection:
        connection.execute("CREATE TABLE runs (id)")
    Path("text.db").write_text(json.dumps(PAGES) * 50)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert "another program's" in command("dashboard --db other.db").refusal
    assert "not a database" in command("dashboard --db text.db").refusal
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
