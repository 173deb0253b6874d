import json

import pytest


@pytest.mark.slow
@pytest.mark.usefixtures("loaded_model")
def test_translate_answers_line_for_line(command):
    outcome = command("translate --batch 2", stdin="Good morning.\r\n\r\nThank you.")
    assert outcome.out.split("\n") == ["Guten Morgen.", "", "Vielen Dank.", ""]


@pytest.mark.slow
@pytest.mark.usefixtures("loaded_model")
def test_translate_keeps_requests_and_responses_aligned_past_a_bad_one(command):
    good = json.dumps({"source": "The house is by the lake.", "template": ["Die Hütte", None], "unknown": 1})
    outcome = command("translate --system lcd --jsonl", stdin=f'{{"source": 3}}\nnot json\n{good}\n')
    first, second, third = map(json.loads, outcome.out.splitlines())
    assert "error" in first
    assert "error" in second
    assert third["text"].startswith("Die Hütte ")


@pytest.mark.slow
def test_systems_lists_every_kind(command):
    rows = command("systems --json").rows
    assert {"ape", "bitiimt", "draft", "lcd", "prefix", "transformer", "python", "http"} <= {
        row["system"] for row in rows
    }
    assert not [row for row in rows if "error" in row or "numerics" in row["options"]]
