"""A whole scripted study, as its report and its exports show it."""

import csv
import io
import json
from pathlib import Path
from statistics import fmean

import pytest
import sacrebleu
from support.studying import FIRST, POST_EDIT, REFERENCE, SCRATCH, Script

TEXTS = {"post-edit": "Der junge Hund schreit.", "scratch": '=Ein Hund, der "bellt".'}


@pytest.fixture
def finished(links):
    """Post-editing takes about 0.8 of the time."""
    tables = [("questions", {"id": "effort", "when": "block", "text": "?"})]
    for number, link in enumerate(links([SCRATCH, POST_EDIT], segments=8, participants=4, tables=tables)):
        person = Script(link)
        person.to_editor()
        while person.state["kind"] != "done":
            task = person.state["task"]
            jitter = 1 + (person.state["position"] * (number + 3) % 7) / 200
            person.write(TEXTS[task], 6000 * (number + 1) * (0.8 if task == "post-edit" else 1) * jitter)
            person.to_editor({"effort": number + 1 if task == "post-edit" else 5})


def table(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.mark.slow
@pytest.mark.also_on_postgresql
def test_the_report_agrees_with_the_export_and_with_sacrebleu(finished, command):
    report, exported = command("report --json").json, table(command("study export").out)
    scratch, edited = report["rows"]
    for row in report["rows"]:
        times = [float(one["ms"]) for one in exported if one["condition"] == row["condition"]]
        assert (row["participants"], row["segments"], row["ms_per_word"]) == (4, 16, pytest.approx(fmean(times) / 6))
        assert row["intervals"]["ms_per_word"][0] < row["ms_per_word"] < row["intervals"]["ms_per_word"][1]
        assert row["bleu"] == pytest.approx(sacrebleu.corpus_bleu([TEXTS[row["task"]]] * 16, [[REFERENCE] * 16]).score)
    assert (scratch["hter"], scratch["effect"], scratch["cost"]) == (None, None, len(TEXTS["scratch"]) - 3)
    assert (edited["hter"], edited["cost"]) == (sacrebleu.sentence_ter(FIRST, [TEXTS["post-edit"]]).score, 6)
    assert -23 < edited["effect"]["interval"][0] < -20 < edited["effect"]["interval"][1] < -17
    assert edited["effect_without_waiting"] == edited["effect"]
    assert [one["mean"] for one in report["questionnaires"]] == [5, 2.5]
    reverse = command("report --json --baseline post-editing --cost imtlab").rows
    assert (reverse[0]["effect"]["percent"], reverse[1]["cost"]) == (pytest.approx(25, abs=2), 6)
    assert f"{edited['effect']['percent']:+.1f}%" in command("report").out
    assert [(row["dialogues"], row["dialogues_planned"]) for row in command("runs --json").rows] == [(32, 32)]


@pytest.mark.also_on_postgresql
def test_exports_keep_text_as_text(finished, command):
    assert command("study export --by event --output events.jsonl").status == 0
    events = [json.loads(line) for line in Path("events.jsonl").read_text("utf-8").splitlines()]
    assert (len(events), {one["text"] for one in events}) == (3 * 32, {None, *TEXTS.values()})
    assert {one["text"] for one in table(command("study export --by event").out)} == {
        *("", TEXTS["post-edit"], f"'{TEXTS['scratch']}")
    }
    assert len(table(command("study export --by answer").out)) == 8
    assert "new file" in command("study export --output events.jsonl").refusal


@pytest.mark.slow
@pytest.mark.also_on_postgresql
def test_ratings_go_out_blind_and_come_back_to_their_conditions(finished, command):
    command("study export --for-rating --output rate.csv")
    rows = table(Path("rate.csv").read_text("utf-8-sig"))
    assert list(rows[0]) == ["item", "source", "translation", "score"]
    in_order = [row["item"] for row in table(command("study export").out)]
    assert in_order != [row["item"] for row in rows] == sorted(in_order)
    assert "no scores" in command("import scores rate.csv").refusal
    for rater, bonus in (("a", 0), ("b", 1)):
        with open("rated.csv", "w", encoding="utf-8", newline="") as file:
            rated = [[*list(row.values())[:3], bonus + (4 if "junge" in row["translation"] else 2)] for row in rows]
            csv.writer(file).writerows([rows[0], *rated])
        assert command("import scores rated.csv --name fluency --json --rater", rater).rows[0]["replaced"] == 0
    assert [(row["score_fluency"], row["scored_fluency"]) for row in command("report --json").rows] == [
        (2.5, 16),
        (4.5, 16),
    ]
    assert "Imported: fluency" in command("report").out


@pytest.mark.slow
def test_identical_texts_are_rated_once_and_count_for_all_who_wrote_them(finished, command, write):
    assert "--for-rating" in command("study export --distinct").refusal
    everyone, rows = (table(command("study export --for-rating", *flag).out) for flag in ((), ["--distinct"]))
    assert sorted((row["source"], row["translation"]) for row in rows) == sorted(
        {(row["source"], row["translation"]) for row in everyone}
    )
    assert (len(everyone), len(rows)) == (32, 16)
    command("study withdraw P01")  # a file that is out stays good
    for rater, bonus in (("a", 0), ("b", 1)):
        scores = [f"{row['item'].upper()},{bonus + (4 if 'junge' in row['translation'] else 2)}" for row in rows]
        write("rated.csv", ["item,score", *scores, f"{rows[0]['item']},"])
        (imported,) = command("import scores rated.csv --name fluency --json --rater", rater).rows
        assert (imported["scores"], imported["empty"]) == (24, 1)
    report = command("report --json").json
    assert [(row["score_fluency"], row["scored_fluency"]) for row in report["rows"]] == [(2.5, 12), (4.5, 12)]
    # 32 scores, 8 each of 2 to 5, have a variance of 40 / 31. Within each text it is a half.
    assert [(one["texts"], one["alpha"]) for one in report["agreement"]] == [(16, pytest.approx(1 - 0.5 * 31 / 40))]


@pytest.mark.slow
def test_a_users_cost_and_metric_judge_the_accepted_texts_and_are_stored(finished, command, write):
    code = "def once(revision): return 1", "class Length:", " def score(self, _, texts, __): return map(len, texts)"
    write("mine.py", code)
    first = command("report --cost mine.py:once --metric mine.py:Length --json").rows
    Path("mine.py").unlink()
    assert command("report --cost once --json").rows == first
    assert [(row["cost"], row["score_length"]) for row in first] == [(1, len(TEXTS[row["task"]])) for row in first]
    assert {row["cost_once"] for row in table(command("study export --cost once").out)} == {"1.0"}


def test_an_accept_after_days_is_taken_and_a_rule_can_set_it_aside(links, command):
    (link,) = links([POST_EDIT], segments=6)
    person = Script(link)
    while person.to_editor()["kind"] != "done":
        person.write(TEXTS["post-edit"], 72 * 3_600_000 if person.state["position"] == 3 else 6000)
    (counted,), (ruled,) = command("report --json").rows, command("report --json --exclude 1h").rows
    assert (counted["segments"], counted["decisive_times"]) == (6, 1)
    assert (counted["seconds"], counted["ms_per_word_median"]) == pytest.approx((72 * 3600 + 30, 1000), rel=1e-3)
    assert (ruled["words_per_hour"], ruled["ms_per_word_without_waiting"]) == pytest.approx((3600, 1000), rel=1e-3)
