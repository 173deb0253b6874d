"""The task `complete` in Chromium, with a system that the test steers."""

import os
import random
from pathlib import Path

import pytest
from playwright.sync_api import expect
from support.browsing import accept, caret, field, heading, says, select, start
from support.scripted import stored_dialogues
from support.studying import Script
from support.suggesting import COMPLETE, Completer, listed, suggests

import mtloop
from mtloop.harness.store.runs import Store
from mtloop.studies.analysis.exports import by_event
from mtloop.studies.analysis.playback import playback
from mtloop.studies.study import Study

pytestmark = pytest.mark.slow

PLAYS = int(os.environ.get("MTLOOP_PLAYS", "2"))


@pytest.fixture
def system():
    return Completer()


@pytest.fixture
def editor(page, links):
    def opened(before_start=None, condition=COMPLETE, **keys):
        [link] = links([condition], **keys)
        Script(link).to_editor()
        page.goto(link)
        if before_start:
            page.evaluate(*before_start)
        start(page)
        return page.keyboard

    return opened


def logged(*kinds):
    with Store("mtloop.db") as store:
        return [one for one in by_event(store, Study.open(store)) if one["position"] == 1 and one["kind"] in kinds]


def finish(page):
    """Then the text that was stored."""
    accept(page)
    [[dialogue]] = stored_dialogues()
    return dialogue.closing.text


def test_the_manuals_worked_example(page, editor, system):
    keys = editor()
    suggests(page, "Der junge Hund")
    assert (field(page).input_value(), listed(page).all_inner_texts()) == (
        "",
        ["Der junge Hund", "Der kleine Hund", "Ein Welpe kläfft"],
    )
    keys.press("Enter")
    keys.type(" k")
    suggests(page, "leine Hund")
    assert (listed(page).all_inner_texts(), len(system.requests)) == (["kleine Hund"], 1)
    keys.press("Shift+Enter")
    suggests(page, " bellt.")
    with page.expect_response("**/suggest"):
        keys.type(" j")
    system.sentences = ["Der kleine Hund jault laut."]
    keys.press("a")
    suggests(page, "ult laut.")
    keys.press("Enter")
    keys.press(".")
    assert page.locator(".marks .taken").all_text_contents() == ["Der", "leine Hund", "ult"]
    assert finish(page) == "Der kleine Hund jault."
    [row] = mtloop.report().rows
    figures = {"suggestions_shown": 3, "acceptance_rate": 2 / 3, "keys_saved": 16 - 3, "keys_saved_share": 13 / 22}
    figures |= {"keystrokes": 6 + 3 + 1, "cost": 4, "rounds": 3, "failed": 0, "waiting_ms": 0}
    assert {key: row[key] for key in figures} == pytest.approx(figures)
    shows, hides = logged("show"), logged("hide")
    assert [one["texts"][0] for one in shows] == ["Der junge Hund", " bellt.", "ult laut."]
    lasted = [hide["ms"] - show["ms"] for show, hide in zip(shows, hides, strict=True)]
    assert all(0 < hide["shown_ms"] <= ms + 1 for hide, ms in zip(hides, lasted, strict=True))
    with Store("mtloop.db") as store:
        greys = [one["grey"] for one in playback(store, 1, stored_dialogues()[0][0], False) if one.get("grey")]
    assert greys == [
        *("Der junge Hund", " junge Hund", "junge Hund", "leine Hund"),
        *(" bellt.", "bellt.", "ult laut.", " laut."),
    ]


def test_alternatives_undo_a_pause_and_a_reload(page, editor, system):
    keys = editor()
    suggests(page, "Der junge Hund")
    keys.press("Control+ArrowUp")
    suggests(page, "Ein Welpe kläfft")
    keys.press("Enter")
    keys.press("Control+z")
    suggests(page, "Ein Welpe kläfft")
    assert (field(page).input_value(), len(system.requests)) == ("", 1)
    keys.press("Control+ArrowDown")
    suggests(page, "Der junge Hund")
    listed(page).nth(1).click()
    suggests(page, " bellt.")
    keys.press("Tab")
    expect(field(page)).not_to_be_focused()
    keys.press("Escape")
    assert "bellt" not in page.content()
    page.reload()
    start(page, "Continue")
    suggests(page, " bellt.")
    assert finish(page) == "Der kleine Hund"
    [row] = mtloop.report().rows
    assert (row["keys_saved"], row["acceptance_rate"]) == (15 - 3 - 2 - 1, pytest.approx(1 / 3))


def test_in_the_middle_of_a_text_the_rest_makes_room_and_a_click_lands_where_it_was_aimed(page, editor, system):
    system.sentences = ["😀 Der sehr junge Hund bellt."]
    keys = editor()
    keys.insert_text("😀 Der Hund bellt.")
    select(page, "Hund")
    suggests(page, None)
    keys.press("ArrowLeft")
    suggests(page, "sehr junge ")
    assert page.locator(".marks").text_content().startswith("😀 Der sehr junge Hund bellt.")
    keys.press("s")
    keys.press("Enter")
    suggests(page, "junge ")
    assert (field(page).input_value(), caret(page)) == ("😀 Der sehr Hund bellt.", "😀 Der sehr ")
    aim = page.evaluate("""() => {
        const node = [...document.querySelectorAll(".ghost ~ span")].find((one) => one.textContent).lastChild;
        const range = new Range();
        range.setStart(node, 2), range.setEnd(node, 3);
        const { left, top, height } = range.getBoundingClientRect();
        return [left + 1, top + height / 2];
    }""")
    page.mouse.click(*aim)
    suggests(page, None)
    assert caret(page) == "😀 Der sehr Hu"
    keys.type("hh")  # a correction inside a word asks for nothing
    assert finish(page) == "😀 Der sehr Huhhnd bellt."
    assert logged("show", "hide", "miss")[-1]["kind"] == "hide"


def test_nothing_disturbs_a_composition_and_one_that_agrees_asks_for_nothing(page, editor, system):
    system.sentences = ["日本語の犬が吠える。"]
    keys, input_method = editor(pair="en-ja"), page.context.new_cdp_session(page)

    def compose(text):
        input_method.send(
            "Input.imeSetComposition", {"text": text, "selectionStart": len(text), "selectionEnd": len(text)}
        )

    suggests(page, "日本語")
    page.evaluate("() => { window.ends = 0; addEventListener('compositionend', () => ends++); }")
    for text in ("n", "に", "日"):
        compose(text)
        suggests(page, None)
    keys.press("Enter")
    assert (field(page).input_value(), page.evaluate("ends")) == ("日", 0)
    input_method.send("Input.insertText", {"text": "日"})
    suggests(page, "本語")
    input_method.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 229})
    assert (field(page).input_value(), len(system.requests)) == ("日", 1)
    system.gate.clear()
    with page.expect_response("**/suggest"):  # it comes in the middle of the next composition
        keys.press("Shift+Enter")
        compose("n")
        system.gate.set()
    compose("の")
    suggests(page, None)
    assert (field(page).input_value(), page.evaluate("ends")) == ("日本語の", 1)
    input_method.send("Input.insertText", {"text": "の"})
    suggests(page, "犬が吠")
    keys.press("Enter")
    suggests(page, "が吠")
    assert finish(page) == "日本語の犬"
    assert [one["why"] for one in logged("miss")] == ["late"]


def test_right_to_left_text_is_suggested_to_the_left_of_the_caret(page, editor, system):
    system.sentences = ["הכלב הצעיר נובח."]
    keys = editor(pair="en-he")
    keys.insert_text("הכ")
    suggests(page, "לב הצעיר נובח")
    typed, grey = (page.locator(f".marks .{look}").first.bounding_box() for look in ("typed", "ghost"))
    assert grey["x"] + grey["width"] == pytest.approx(typed["x"], abs=1)
    keys.press("Enter")
    assert finish(page) == "הכלב"


def test_with_tags_a_glossary_and_a_way_back_in_the_document(page, editor, system):
    Path("terms.csv").write_text("en,de\ndog,Köter\n", "utf-8")
    system.sentences = ["Der <1>Köter</1> bellt."]
    condition, source = COMPLETE | {"glossary": "terms.csv", "learn": True}, "The <1>dog</1> number {} barks."
    keys = editor(condition=condition, tags="keep", show="document", source=source)
    steps = [
        ("Enter", " <1>Köter"),
        (" ", "<1>Köter"),
        ("F8", "Köter"),
        ("Control+1", "</1> bellt."),
        ("Enter", " bellt."),
    ]
    suggests(page, "Der <1>Köter")
    for key, grey in steps:
        keys.press(key)
        suggests(page, grey)
    accept(page)
    suggests(page, "Der <1>Köter")
    keys.press("Alt+ArrowUp")
    suggests(page, " bellt.")
    keys.press("Shift+Enter")
    accept(page)
    suggests(page, "Der <1>Köter")
    keys.insert_text("<1>Ja</1>")
    keys.press("Control+Enter")
    accept(page)
    first = system.requests[0]
    assert (first.terms[0].target, first.tags, first.matches) == ("Köter", ("<1>", "</1>"), ())
    assert {one.matches[0].target for one in system.requests if one.matches} == {"Der <1>Köter</1>"}
    assert [one.closing.text for one in stored_dialogues()[0]] == ["Der <1>Köter</1> bellt.", "<1>Ja</1>"]
    [row] = mtloop.report().rows
    assert (row["keys_saved"], row["terms_inserted"], row["returns"]) == ((3 + 1 + 7 - 3) / 2, 0.5, 0.5)
    assert len(logged("show")) == len(logged("hide"))


def test_a_slow_or_failing_system_leaves_the_typing_alone_and_is_counted(page, editor, system):
    system.gate.clear()
    keys = editor()
    keys.type("Der")
    keys.press("Enter")
    system.fault = RuntimeError("broken")
    system.gate.set()
    with page.expect_response(lambda one: one.url.endswith("suggest") and one.request.post_data_json["left"] == "Der "):
        keys.press(" ")
    page.wait_for_function("() => JSON.stringify(localStorage).includes('failed')")
    assert (page.locator(".message").inner_text(), page.locator("#connection").inner_text()) == ("", "")
    assert finish(page) == "Der"
    assert [one["why"] for one in logged("miss")][:3] == ["late"] * 3
    [row] = mtloop.report().rows
    assert (row["failed"], row["suggestions_shown"], row["acceptance_rate"], row["keys_saved"]) == (1, 0, None, 0)
    assert row["suggestions_late_share"] + row["suggestions_failed_share"] == pytest.approx(1)


def test_the_tutorial_teaches_each_key(page, links):
    [link] = links([COMPLETE])
    person = Script(link)
    while person.look()["kind"] != "tutorial":
        person.finish("submit")
    page.goto(link)
    field(page).click()
    select(page, "big")
    page.keyboard.insert_text("small")
    for key in ("x", "Control+z", "Control+Enter"):
        page.keyboard.press(key)
    heading(page, "Try the suggestions")
    field(page).click()
    for key, grey in [
        ("T", "he small dog sleeps"),
        ("Enter", " small dog sleeps"),
        ("Control+ArrowDown", " small dog rests"),
    ]:
        page.keyboard.press(key)
        suggests(page, grey)
    page.keyboard.press("Control+Enter")
    says(page, "First try this: Press Shift+Enter")
    page.keyboard.press("Shift+Enter")
    suggests(page, " in the garden.")
    page.keyboard.press("Shift+Enter")
    expect(field(page)).to_have_value("The small dog rests in the garden.")
    page.keyboard.press("Control+Enter")
    heading(page, "Sentence 1 of 2")


# Each answer names its request, and is held until the test lets it go, in any order and even after it was aborted.
# Whenever the page changes, the grey text must be the rest of the answer to the last request, and fit the field.
HOLDING_ANSWERS = """() => {
    const [real, asked] = [fetch, []];
    Object.assign(window, { held: [], stale: [], seen: new Set() });
    const answerTo = (number) => `aa${number}a ${number}`;
    window.fetch = (url, options) => !url.endsWith("/suggest") ? real(url, options) : new Promise((resolve) => {
        const number = asked.push(JSON.parse(options.body)) - 1;
        held.push(() => resolve({ ok: true, json: async () => ({ suggestions: [answerTo(number)] }) }));
    });
    window.check = () => {
        const [grey, area] = [document.querySelector(".ghost")?.textContent, document.querySelector("textarea")];
        if (!grey) return;
        const { left, right } = asked.at(-1), { value, selectionStart, selectionEnd } = area;
        const [before, after] = [value.slice(0, selectionStart), value.slice(selectionEnd)];
        const fits = before + grey === left + answerTo(asked.length - 1) && before.startsWith(left) && after === right;
        if (!fits || before + after !== value) stale.push({ grey, before, after, left, right });
        seen.add(asked.length);
    };
    new MutationObserver(check).observe(document.body, { subtree: true, childList: true });
    addEventListener("selectionchange", check, { capture: true });
}"""
MOVES = {
    "a": 5,
    "b": 3,
    " ": 3,
    "Backspace": 2,
    "ArrowLeft": 1,
    "End": 1,
    "Shift+Home": 0.5,
    "Control+z": 1,
    "Enter": 2,
}


@pytest.mark.parametrize("seed", range(PLAYS))
def test_no_stale_suggestion_shows_whatever_the_order_of_the_answers(page, editor, seed):
    keys, chance, overtaken = editor([HOLDING_ANSWERS]), random.Random(seed), 0
    for _ in range(60):
        keys.press(*chance.choices([*MOVES], [*MOVES.values()]))
        while chance.random() < 0.45:
            place = chance.choice([-1, chance.random()])
            overtaken += page.evaluate(
                "at => (held.splice(at < 0 ? at : at * held.length, 1)[0]?.(), at < 0 && held.length > 0)", place
            )
    keys.press("End")
    keys.press("b")
    stale, seen, text = *page.evaluate("[stale, seen.size]"), field(page).input_value()
    assert (stale, finish(page)) == ([], text.strip())
    print(f"Seed {seed}: {seen} suggestions shown, {len(logged('miss'))} answers late, {overtaken} overtook another")
    assert min(seen, len(logged("miss")), overtaken) >= 3
    assert len(logged("show")) == len(logged("hide")) == seen
