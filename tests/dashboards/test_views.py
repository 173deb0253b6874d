"""Each page in Chromium, on a store that real runs have filled."""

import re
import tomllib
from pathlib import Path

import pytest
from support.browsing import accept, expect, field, select, start
from support.dashboard import (
    MINE,
    REFERENCES,
    choose,
    downloaded,
    go_to,
    out_of_sight,
    simulate,
    simulate_with_own_measures,
    table,
)
from support.scripted import Filler, Scripted
from support.stores import MARKUP, settled
from support.studying import INTERACTIVE, MadeUp, Script, ServerThread, create, study_file

import mtloop
from mtloop.api.experiments import SAMPLE
from mtloop.dashboards.charts.palette import COLOURS

pytestmark = pytest.mark.slow


def test_runs_are_filtered_and_named_and_their_command_repeats_them(page, visit, filled, command, monkeypatch):
    visit("?run=3&filter=SIMULATE+prefix", "No run matches")
    visit("?run=3&filter=scripted+participants")
    assert [row[:2] for row in table(page, "Runs")[1:]] == [["5", "Scripted participants"]]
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


def test_head_to_head_says_once_whether_the_winner_of_a_forecast_holds(page, visit, filled):
    visit("head-to-head?run=2")
    choose(page, "Cost definition", "seconds")
    (found,) = mtloop.report(2, db=filled, cost="seconds").sensitivity
    settled(page, f"The winner, {found['winner']},")
    expect(page.get_by_text("The rates for rereading are assumed")).to_have_count(1)


def test_effort_says_of_a_forecast_what_the_report_says(page, visit, filled):
    main = visit("effort?run=2&cost=seconds", "not a measurement")
    expect(main).to_contain_text("It allows for the extra edits")
    expect(main).not_to_contain_text("leaves out reading and thinking")


def test_effort_draws_post_editing_and_keeps_each_systems_colour(page, visit, filled):
    for path in ("effort?run=1", "effort?run=2", "head-to-head?run=4&group=given+words+of+the+reference"):
        visit(path)
        marks = page.locator('.mark-symbol.role-mark path[aria-label*="bitiimt"]')
        assert set(marks.evaluate_all("all => all.map(one => one.getAttribute('fill'))")) == {COLOURS[1]}
    visit("effort?run=2&cost=ksmr")
    plain = mtloop.report(2, db=filled, cost="ksmr").rows[0]["cost"]
    assert table(page, "Edit cost (keys and mouse")[-1][:2] == ["post-editing transformer", f"{plain:.3f}"]
    assert all("(" in title for title in page.locator(".role-axis-title text").all_text_contents())
    for form, magic in (("SVG", b"<svg"), ("PDF", b"%PDF")):
        with page.expect_download() as download:
            page.get_by_role("button", name=form).first.click()
        assert Path(download.value.path()).read_bytes().startswith(magic)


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
    expect(page.get_by_role("combobox", name="Baseline")).to_have_value("bitiimt")  # transformer has no waits
    visit("latency?run=4", "nobody waits for them here: draft")
    assert [row[0] for row in table(page, "Time of a response")[1:]] == ["transformer", "bitiimt"]
    assert "p" not in table(page, "Time of a response")[0]
    assert "draft" not in page.locator(".role-legend-label text").all_text_contents()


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
    asked = {one["id"]: one for one in tomllib.loads((filled.parent / "study.toml").read_text("utf-8"))["questions"]}
    assert table(page, "Written answers")[1][-2] == asked["comments"]["text"]
    effort = asked["effort"]
    scale = f"{effort['text']} (1: {effort['low']}, 5: {effort['high']})"
    assert ["effort", scale] in [row[:2] for row in table(page, "Questionnaires")]
    assert not out_of_sight(page)
    go_to(page, "Effort")
    conditions = [row["label"] for row in mtloop.report(5, db=filled).rows]
    assert [row[0] for row in table(page, "Edit cost (")[1:]] == conditions


def test_the_table_its_p_and_the_downloads_follow_the_measure(page, visit_own):
    reference = "eins zwei drei vier fünf sechs"  # each lost word costs the same, but not the same BLEU
    systems = [
        Scripted(reference.replace(lost, ""), uses="source", name=lost[0]) for lost in ("drei ", "eins ", "zwei ")
    ]
    rows = mtloop.simulate(systems, ["one"] * 8, [reference] * 8).rows
    visit_own("head-to-head")
    choose(page, "Measure", "BLEU")
    settled(page, "p for BLEU")
    headings, *cells = table(page, "Run 1")
    assert headings[:5] == ["System", "BLEU", "95%", "p for BLEU", "Cost"]
    assert (headings.count("95%"), headings.count("BLEU"), headings.count("p")) == (1, 1, 0)
    assert [(one[1], one[3]) for one in cells[1:]] == [(f"{r['bleu']:.1f}", f"{r['p']['bleu']:.3f}") for r in rows[1:]]
    assert [row["p"]["bleu"] for row in rows[1:]] != [row["p"]["cost"] for row in rows[1:]]
    verdict, html = page.locator(".mtloop-verdict").inner_text(), downloaded(page, "HTML").read_text("utf-8")
    assert "highest BLEU" in verdict
    assert all(wanted in html for wanted in (verdict, "p for BLEU", "Higher is better"))


def test_a_users_cost_and_metric_are_shown_without_their_file_which_is_never_run(page, visit_own, link):
    rows = simulate_with_own_measures().rows
    visit_own("head-to-head?simulate_by=score_length", "p for length")
    assert [[one[1], one[4]] for one in table(page, "Run 1")[1:]] == [
        [f"{row['score_length']:.3f}", f"{row['cost']:.2f}"] for row in rows
    ]
    traps = [folder / "mine.py" for folder in (Path(), link.parent)]
    for trap in traps:
        trap.write_text(MINE)
    go_to(page, "Effort")
    assert [one[1] for one in table(page, "Edit cost (")[1:4]] == [f"{row['cost']:.2f}" for row in rows]
    assert "spans" in page.locator("caption").first.inner_text()
    go_to(page, "Dialogues")
    expect(page.get_by_text("In all: cost")).to_have_count(2)
    assert not [trap for trap in traps if trap.with_name("ran").exists()]


def test_a_run_on_the_bundled_sample_says_that_it_is_too_small_to_rank(page, visit_own):
    mtloop.simulate([Filler(), Filler("y")], SAMPLE / "sample.en", SAMPLE / "sample.de", limit=2, rounds=0)
    expect(visit_own("head-to-head")).to_contain_text("too small to rank")
    assert "too small to rank" in downloaded(page, "Markdown").read_text("utf-8")


def test_another_segment_is_shown_to_its_end_with_each_sides_name_and_total(page, visit_own):
    simulate()
    dialogues = mtloop.frames(1).dialogues.query("segment == 2").set_index("system")
    main = visit_own("dialogues?round=0")
    choose(page, "Segment", "2:")
    settled(page, REFERENCES[1])
    expect(page.get_by_role("slider")).to_have_value(str(dialogues.rounds["other"] + 1))
    expect(main.get_by_text("Closing")).to_have_count(2)
    totals = [f"In all: cost {dialogues.cost[system]:.0f}" for system in ("plain", "other")]
    expect(main.locator(".mtloop-heading")).to_have_text([*totals, "plain", "other"])


def test_a_log_of_the_real_editor_plays_back_with_the_caret_in_view_and_in_the_dark(page, visit_own, made_up_kind):
    first = f"{'Der Hund läuft über die 😀 Wiese. ' * 30}Der alte Hund schreit."
    [link] = create(study_file([INTERACTIVE | {"system": f'made-up:first="{first}"'}], segments=1))
    with ServerThread() as server, server.showing(MadeUp(first)) as address, page.context.new_page() as editor:
        Script(address + link).to_editor()
        editor.goto(address + link)
        start(editor)
        select(editor, "alte")
        editor.keyboard.type("junge")
        select(editor, "schreit")
        editor.keyboard.press("Control+b")
        editor.keyboard.press("Enter")
        expect(field(editor)).to_have_value(re.compile("bellt sehr laut"))
        select(editor, "sehr ")
        editor.keyboard.press("Backspace")
        accepted = field(editor).input_value()
        accept(editor)
    assert accepted.endswith("Der junge Hund bellt laut.")
    page.emulate_media(color_scheme="dark")
    visit_own("dialogues")
    player = page.frame_locator("iframe").first
    expect(player.locator("#text")).to_have_text(first)
    seen = player.locator("#frame").evaluate(
        """slider => Array.from({length: Number(slider.max) + 1}, (_, number) => {
            slider.value = number;
            slider.oninput();
            const [field, caret] = ["text", "selected"].map(id => document.getElementById(id));
            const [outer, inner] = [field, caret].map(one => one.getBoundingClientRect());
            return [field.textContent, inner.top >= outer.top - 1 && inner.bottom <= outer.bottom + 1, field.scrollTop];
        })"""
    )
    texts, in_view, scrolled = zip(*seen, strict=True)
    assert texts[-1] == accepted
    for ending in ("Der ju Hund schreit.", "Der junge Hund ▢.", "bellt sehr laut."):
        assert [text for text in texts if text.endswith(ending)]
    assert all(in_view)
    assert scrolled[0] == 0 < scrolled[-1]
    paper = player.locator("#text").evaluate("field => getComputedStyle(field).backgroundColor")
    assert max(map(int, re.findall(r"\d+", paper))) < 60


def test_the_page_job_sends_a_study_to_its_own_page(visit_own, made_up_kind):
    [path] = create(study_file([INTERACTIVE], segments=1))
    with ServerThread() as server, server.showing(MadeUp()) as address:
        person = Script(address + path)
        person.to_editor()
        person.write("Gut.")
    visit_own("job", "are on the page Studies")


def test_a_job_has_a_learning_curve_and_its_cost_by_match_band(page, visit_own):
    simulate()
    visit_own("job", "This page needs a run with --learn")
    sources = [f"{'abc'[at % 3] * 9} {at}" for at in range(20)]
    report = mtloop.simulate(
        [Filler(name="plain", uses="source"), Filler("Hund", "helped")], sources, ["Hund bellt"] * 20, learn=True
    )
    visit_own("job?run=2", "Learning curve, against plain")
    shown = table(page, "along the job")
    assert shown[0] == ["Segments", "plain", "helped"]
    assert [line[2] for line in shown[1:]] == [f"{one['cost']:.1f}" for one in report.rows[1]["cost_along_job"]]
    assert table(page, "by match band")[-1][:2] == ["No match", "3"]
    assert page.locator(".stVegaLiteChart").count() == 3
    assert not out_of_sight(page)
