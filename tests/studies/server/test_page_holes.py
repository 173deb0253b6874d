"""The editor in Chromium, with a system that leaves blanks."""

import random

import pytest
from playwright.sync_api import expect
from support.browsing import accept, caret, field, heading, says, select, start
from support.scripted import stored_dialogues
from support.studying import INTERACTIVE, REFERENCE, MadeUp, Script

import mtloop
from mtloop.harness.core.alignment import post_edit
from mtloop.harness.core.words import RAW
from mtloop.harness.store.runs import Store
from mtloop.studies.analysis.playback import playback

pytestmark = pytest.mark.slow

RESPONSE, SENT, SHOWN = "Der Hund laut.", "Der ▢ Hund ▢.", "Der ▢ Hund ▢ laut."


class Unsure(MadeUp):
    """Answers refills with `answers` in turn, each a text and its holes."""

    def __init__(self):
        super().__init__()
        self.answers = [(RESPONSE, [3, 8])]

    def respond(self, requests):
        super().respond(requests)
        text, holes = self.answers.pop(0)
        return [mtloop.Response(text, {"holes": holes})]


@pytest.fixture
def system():
    return Unsure()


@pytest.fixture
def keys(page, links):
    """In an editor that holds SENT."""
    [link] = links([INTERACTIVE])
    Script(link).to_editor()
    page.goto(link)
    start(page)
    for word in ("schreit", "alte"):
        select(page, word)
        page.keyboard.press("Control+b")
    return page.keyboard


def refill(page, shown=SHOWN):
    page.keyboard.press("Enter")
    expect(field(page)).to_have_value(shown)


def selection(page):
    return field(page).evaluate("area => [area.selectionStart, area.selectionEnd]")


def dialogue():
    [[one]] = stored_dialogues()
    return one


def test_blanks_are_shown_and_typed_over_at_a_simulated_editors_cost(page, keys):
    refill(page)
    expect(page.locator(".message")).to_have_text("2 blanks were left open. Tab goes to the next. Filled in: laut")
    assert page.locator(".marks .blank").all_inner_texts() == ["▢", "▢"]
    keys.type("junge")
    keys.press("Control+Enter")
    says(page, "A blank is left")
    keys.press("Home")
    keys.press("Tab")
    keys.type("bellt")
    accept(page)
    assert dialogue().closing == post_edit(RESPONSE, REFERENCE, RAW)
    assert mtloop.report().rows[0]["cost"] == 2 + 10


def test_tab_visits_the_blanks_and_then_leaves_the_field(page, keys):
    refill(page)
    visited = [selection(page)]
    for key in ("Tab", "Shift+Tab", "End", "Tab", "Home", "Shift+Tab"):
        keys.press(key)
        visited += [selection(page)] * ("Tab" in key)
    assert visited == [[4, 5], [11, 12], [4, 5], [4, 5], [11, 12]]
    keys.press("Tab")
    expect(page.get_by_role("button", name="Mark blank")).to_be_focused()
    page.get_by_role("button", name="Next blank").click()
    assert selection(page) == [4, 5]
    keys.press("Shift+Tab")
    expect(field(page)).not_to_be_focused()


def test_an_input_method_writes_over_a_blank_and_keeps_its_tab(page, keys):
    refill(page)
    input_method = page.context.new_cdp_session(page)
    input_method.send("Input.imeSetComposition", {"text": "に", "selectionStart": 1, "selectionEnd": 1})
    input_method.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Tab", "windowsVirtualKeyCode": 229})
    input_method.send("Input.insertText", {"text": "日本"})
    expect(field(page)).to_have_value("Der 日本 Hund ▢ laut.")
    assert caret(page) == "Der 日本"


def test_deleting_a_blank_takes_its_space_and_is_free(page, keys, system):
    system.answers = [("Ein Hund laut.", [0, 3, 8, 13])]
    select(page, "Der ▢")
    keys.press("Control+b")
    refill(page, "▢ Ein ▢ Hund ▢ laut ▢.")
    for key in ("Delete", "Tab", "Backspace", "Tab", "ArrowRight", "ArrowRight", "Backspace", "Backspace", "Tab"):
        keys.press(key)
    keys.press("Backspace")
    expect(field(page)).to_have_value("Ein Hund laut.")
    accept(page)
    assert [span.op for span in dialogue().closing.spans] == ["keep"]


def test_a_blank_that_stays_is_asked_for_again_and_a_systems_own_sign_is_text(page, keys, system):
    system.answers.append(("Der junge Hund ▢ bellt laut.", "nonsense"))
    refill(page)
    keys.type("junge")
    refill(page, "Der junge Hund ▢ bellt laut.")
    assert system.requests[1].template.to_wire() == ["Der junge Hund", None, "laut."]
    keys.press("Tab")
    expect(field(page)).not_to_be_focused()
    accept(page)
    assert (dialogue().closing.text, mtloop.report().rows[0]["cost"]) == ("Der junge Hund ▢ bellt laut.", 2 + 5)


def test_reload_undo_redo_and_playback_agree_with_the_page(page, keys):
    refill(page)
    page.wait_for_timeout(100)
    page.reload()
    start(page, "Continue")
    assert (field(page).input_value(), selection(page)) == (SHOWN, [4, 5])
    steps = [("Backspace", "Der Hund ▢ laut."), ("Control+z", SHOWN), ("Control+z", SENT), ("Control+y", SHOWN)]
    steps += [("Control+y", "Der Hund ▢ laut."), ("Tab", "Der Hund ▢ laut."), ("Delete", RESPONSE)]
    for key, text in steps:
        keys.press(key)
        expect(field(page)).to_have_value(text)
    accept(page)
    assert [span.op for span in dialogue().closing.spans] == ["keep"]
    with Store("mtloop.db") as store:
        frames = playback(store, 1, dialogue(), interactive=True)
    texts = [frame["text"] for frame in frames if "text" in frame]
    assert texts[2:] == [SENT, SHOWN, *(text for key, text in steps if key != "Tab")]


def test_someone_who_types_meanwhile_keeps_the_caret(page, keys, system):
    system.gate.clear()
    keys.press("Enter")
    keys.press("End")
    keys.type(" Wau")
    system.gate.set()
    says(page, "2 blanks were left open")
    assert caret(page) == f"{SHOWN} Wau"


def test_a_double_press_does_not_ask_again(page, keys, system):
    page.evaluate("() => { const now = performance.now(); performance.now = () => now; }")
    refill(page)
    keys.press("Enter")
    says(page, "2 blanks were left open")
    assert len(system.requests) == 1


@pytest.mark.parametrize("seed", range(2))
def test_any_work_among_blanks_replays_to_the_accepted_text(page, keys, system, seed):
    chance = random.Random(seed)

    def respond(requests):
        [text] = MadeUp.respond(system, requests)
        return [mtloop.Response(text, {"holes": list(range(seed, min(len(text) + 1, 100), 2))})]

    system.respond = respond
    page.evaluate("() => { const now = performance.now.bind(performance); performance.now = () => now() * 100; }")
    presses = [
        "Enter",
        "Enter",
        "Backspace",
        "Delete",
        "ArrowLeft",
        "Control+b",
        "Control+z",
        "Control+y",
        "Tab",
        "Tab",
    ]
    for _ in range(100):
        field(page).focus()
        if chance.random() < 0.2:
            keys.insert_text(chance.choice(["a", " ", "😁"]))
        else:
            keys.press(chance.choice(presses))
    page.wait_for_timeout(500)
    while "▢" in field(page).input_value():
        page.get_by_role("button", name="Next blank").click()
        keys.press("Backspace")
    field(page).press("x")
    text = field(page).input_value()
    accept(page)
    heading(page, "Sentence 2 of 2")
    assert dialogue().closing.text == text.strip()
    assert any(past.details.get("holes") for past in dialogue().rounds if past.text)
