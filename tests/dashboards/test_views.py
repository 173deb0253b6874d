"""Each page in Chromium, on a store that real runs have filled."""

from pathlib import Path

import pytest
from support.browsing import expect
from support.dashboard import choose, table
from support.stores import MARKUP, settled

import mtloop
from mtloop.dashboards.charts.palette import COLOURS

pytestmark = pytest.mark.slow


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
    settled(page, "cost in edits made and characters typed")
    main = visit(page.url.rpartition("/")[2], "cost in edits made and characters typed")
    rows = mtloop.report([2, 3], db=filled, cost="imtlab", baseline="bitiimt").rows
    assert [row[:2] for row in table(page, "Runs 2, 3")[1:]] == [[row["label"], f"{row['cost']:.1f}"] for row in rows]
    expect(main).to_contain_text(f"{min(rows, key=lambda row: row['cost'])['label']} has the lowest edit cost")
    costs = mtloop.frames(2, db=filled, cost="imtlab").dialogues.pivot(index="segment", columns="system", values="cost")
    gain = costs["bitiimt"] - costs["transformer"]
    assert table(page, "Segments, against")[1][3:] == [str(n.sum()) for n in (gain > 0, gain == 0, gain < 0)]
    page.get_by_role("link", name="Effort").click()
    settled(page, "Edit cost (edits made")
    assert len(table(page, "By round")) == 1 + 3


def test_effort_draws_post_editing_and_keeps_each_systems_colour(page, visit, filled):
    for path in ("effort?run=1", "effort?run=2", "head-to-head?run=4&group=given+words+of+the+reference"):
        visit(path)
        marks = page.locator('.mark-symbol.role-mark path[aria-label*="bitiimt"]')
        assert set(marks.evaluate_all("all => all.map(one => one.getAttribute('fill'))")) == {COLOURS[1]}
    visit("effort?run=2&cost=ksmr")
    plain = mtloop.report(2, db=filled, cost="ksmr").rows[0]["cost"]
    assert table(page, "Edit cost (keys and mouse")[-1][:2] == ["post-editing transformer", f"{plain:.3f}"]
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
