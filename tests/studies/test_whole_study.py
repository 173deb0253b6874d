"""The sample study, from `init` to the report: real commands, the real infill, and Chromium by keyboard alone."""

import json
import re
from collections import Counter
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect
from support.browsing import accept, field, heading, says, select, start
from support.scripted import stored_dialogues
from support.studying import ServerProcess

from mtloop.studies.design import creation

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", autouse=True)
def first_responses_made_once():
    """Each test here creates the same study, so the real systems translate its texts only for the first."""
    made, make = {}, creation._first_responses

    def remembered(name, system, segments, pair, *others):
        if (key := (name, tuple(segments), pair)) not in made:
            made[key] = make(name, system, segments, pair, *others)
        return made[key]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(creation, "_first_responses", remembered)
        yield


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def do_tutorial(page):
    heading(page, "Try the editor")
    press(page, "Tab", "Control+Enter")
    says(page, "First try this")
    select(page, "big")
    page.keyboard.type("small")
    select(page, "kitchen")
    press(page, "Control+b", "Enter")
    expect(field(page)).to_have_value("The small dog sleeps in the garden.")
    press(page, "Control+z", "Control+y")
    accept(page)


def do_segment(page):
    """Returns the text, and its cost by hand."""
    if page.get_by_role("button", name="Start").count():
        start(page)
    first = field(page).input_value()
    if not first:
        page.keyboard.type("Guten Tagg")
        press(page, "Backspace")
        return "Guten Tag", 8  # the slip is no part of the net change
    press(page, "Control+End", "Backspace")  # the full stop is a word
    if not page.get_by_role("button", name="Refill").count():
        page.keyboard.type("!!")
        return f"{first[:-1]}!!", 1 + 2
    page.keyboard.type("!")
    press(page, "Control+Home", *["Shift+ArrowRight"] * first.index(" "), "Control+b", "Enter")  # one more word
    says(page, re.compile("Filled in|Nothing was suggested|left open"))
    for _ in range(field(page).input_value().count("▢")):
        press(page, "Control+Home", "Tab", "Backspace")  # free, as the system left it
    assert field(page).input_value().endswith(first[first.index(" ") + 1 : -1] + "!")
    press(page, "Control+End")
    page.keyboard.type("?")
    return field(page).input_value().strip(), 1 + 1 + 1 + 1


def test_the_sample_study_is_fully_balanced(command):
    command("study init trial")
    assert "already there" in command("study init trial").refusal
    created = command("study create trial/study.toml --json")
    assert (created.err.count("Warning"), "unlikely to detect" in created.err) == (1, True)  # it balances, but is tiny
    for key, each in (("segment", 2), ("position", 2), ("participant", 4)):
        assert set(Counter((row[key], row["condition"]) for row in created.rows).values()) == {each}
    assert len({(row["participant"], row["segment"]) for row in created.rows}) == len(created.rows) == 6 * 12
    stored = b"".join(path.read_bytes() for path in Path().glob("mtloop.db*"))
    assert not [row for row in created.rows if row["link"].rpartition("/")[2].encode() in stored]


@pytest.mark.also_on_postgresql
def test_a_scripted_participant_goes_from_the_link_to_the_last_page(command, page):
    assert command("study init trial").status == 0
    rows = [row for row in command("study create trial/study.toml --json").rows if row["participant"] == "P02"]
    heard, done = [], {}
    page.on("response", lambda response: heard.append(response))
    with ServerProcess() as server:
        page.goto(server.address + httpx.URL(rows[0]["link"]).path)
        for title, keys in (
            ("Consent", "Tab Enter"),
            ("Before you begin", "Tab Space Tab Enter"),
            ("Instructions", "Tab Enter"),
        ):
            heading(page, title)
            press(page, *keys.split())
        do_tutorial(page)
        for number in (1, 2, 3):
            heading(page, f"Practice {number} of 3")
            do_segment(page)
            accept(page)
        for row in rows:
            heading(page, f"Sentence {row['position']} of 12")
            done[row["segment"]] = (row["condition"], *do_segment(page))
            accept(page)
            if row["position"] % 4 == 0:
                heading(page, "About these sentences")
                press(page, "Tab", "Space", "ArrowRight", "Tab", "Enter")
        heading(page, "Last questions")
        press(page, "Tab", "Tab", "Enter")
        heading(page, "Thank you")
        told = "".join(response.text() for response in heard)

    exported = [json.loads(line) for line in command("study export --format jsonl").out.splitlines()]
    assert {row["segment"]: (row["condition"], row["translation"], row["cost_paper"]) for row in exported} == done
    report = command("report --json").json
    assert [(row["system"], row["segments"], row["cost"], row["rounds"], row["failed"]) for row in report["rows"]] == [
        ("post-editing", 4, 3, 0, 0),
        ("interactive", 4, 4, 1, 0),
        ("from-scratch", 4, 8, 0, 0),
    ]
    assert [row["mean"] for row in report["questionnaires"] if row["question"] == "effort"] == [2, 2, 2]
    assert "Too little data" in command("report").out
    for dialogue in stored_dialogues()[1]:
        refill = dialogue.rounds[1]
        assert refill.matched
        assert refill.details["waiting_ms"] > refill.ms > 0
    secrets = [
        "infill",
        "transformer",
        "t5-small",
        "from-scratch",
        *Path("trial/sample.de").read_text("utf-8").splitlines(),
    ]
    assert "library will stay open" in told
    assert not [secret for secret in secrets if secret in told]
    assert [row["state"] for row in command("study status --json").rows[:2]] == ["not started", "finished"]
