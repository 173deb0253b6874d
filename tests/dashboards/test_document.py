"""Reports, charts and rounds as files."""

import csv
import io
import json
from pathlib import Path

import pytest
import sacrebleu
from support.stores import MARKUP

import mtloop

pytestmark = pytest.mark.slow

ODD_NAME = "=**a_%&<b>"


@pytest.mark.parametrize("run", [1, 2, 4, 5])
def test_every_format_has_the_main_figure(command, filled, run):
    row = mtloop.report(run, db=filled).rows[1]
    for form in ("markdown", "latex", "html"):
        figure = f"{row['cost']:.1f}" if run in (2, 5) else f"{row['ter']:.2f}"
        assert figure in command(f"report {run} --format {form} --db", filled).out
    flat = list(csv.DictReader(io.StringIO(command(f"report {run} --format csv --db", filled).out)))[1]
    assert [float(flat[f"cost{end}"]) for end in ("", "_low", "_high")] == [row["cost"], *row["intervals"]["cost"]]


def test_the_html_needs_no_other_file_and_keeps_names_as_text(command, filled, page):
    command("report 2 3 --output report.html --db", filled)
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(Path("report.html").resolve().as_uri())
    assert [url for url in asked if not url.startswith("data:")] == [page.url]
    assert page.get_by_role("cell", name=f"{ODD_NAME} (run 3)").count() > 1
    assert min(page.locator("img").evaluate_all("all => all.map(image => image.naturalWidth)")) > 400


def test_charts_are_written_as_svg_and_pdf(command, filled):
    assert command("report 2 --charts figures --db", filled).status == 0
    assert "plain post-editing" in Path("figures/bleu-by-cost.svg").read_text("utf-8")
    assert {path.read_bytes()[:4] for path in Path("figures").glob("*.pdf")} == {b"%PDF"}
    assert "Cannot tell" in command("report --format csv --output", filled, "--db", filled).refusal


def test_no_csv_cell_is_a_formula(command, filled):
    for arguments in ("report 3 --format csv", "export 3 --format csv", "export 3 --format csv --by round"):
        cells = [cell for row in csv.reader(io.StringIO(command(arguments, "--db", filled).out)) for cell in row]
        assert f"'{ODD_NAME}" in cells
        assert not [cell for cell in cells if cell.startswith(("=", "+", "@"))]


def test_exports_add_up_to_the_report(command, filled):
    rows, frames = mtloop.report(2, db=filled).rows, mtloop.frames(2, db=filled)
    exported = [json.loads(line) for line in command("export 2 --db", filled).out.splitlines()]
    assert exported[1]["source"].startswith(MARKUP)
    assert all(row["final"] == row["reference"] for row in exported)
    assert command("export 2 --format text --output texts --db", filled).status == 0
    references = Path("texts/reference.txt").read_text("utf-8").splitlines()
    for number, row in enumerate(rows, 1):
        dialogues, rounds = (frame[frame.system == row["system"]] for frame in (frames.dialogues, frames.rounds))
        assert dialogues.cost.mean() == rounds.cost.sum() / 6 == pytest.approx(row["cost"])
        assert 100 * dialogues.ter_edits.sum() / dialogues.ter_words.sum() == pytest.approx(row["ter"])
        lines = Path(f"texts/{number}-{row['system']}.txt").read_text("utf-8").splitlines()
        assert sacrebleu.corpus_bleu(lines, [references]).score == pytest.approx(row["bleu"])
    assert list(frames.rows.bleu) == [row["bleu"] for row in rows]
    command("export 5 --format text --output study --db", filled)
    assert {len(path.read_text("utf-8").splitlines()) for path in Path("study").iterdir()} == {6 * 12}
