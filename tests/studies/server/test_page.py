"""The editor in Chromium, with a system that the test steers."""

import random
import re

import pytest
from playwright.sync_api import expect
from support.browsing import accept, caret, field, heading, says, select, start
from support.scripted import stored_dialogues
from support.studying import FIRST, INTERACTIVE, POST_EDIT, REFERENCE, Script, ServerThread, create, study_file

import mtloop
from mtloop.api import studies
from mtloop.harness.store.runs import Store
from mtloop.studies.analysis.exports import by_event
from mtloop.studies.study import Study

pytestmark = pytest.mark.slow


@pytest.fixture
def editor(page, links):
    def opened(first=FIRST, condition=INTERACTIVE, **keys):
        [link] = links([condition | {"system": f'made-up:first="{first}"'}], **keys)
        Script(link).to_editor()
        page.goto(link)
        start(page)
        return page.keyboard

    return opened


def stored_events():
    with Store("mtloop.db") as store:
        return [event for event in by_event(store, Study.open(store)) if event["position"] == 1]


def only_dialogue():
    [[dialogue]] = stored_dialogues()
    return dialogue


def refill_bark(page, keys):
    select(page, "schreit")
    keys.press("Control+b")
    keys.press("Enter")


def test_the_manuals_worked_example_costs_a_person_what_it_costs_the_oracle(page, editor, system):
    keys = editor()
    select(page, "alte")
    keys.type("junge")
    refill_bark(page, keys)
    expect(field(page)).to_have_value("Der junge Hund bellt sehr laut.")
    assert system.requests[0].template.to_wire() == ["Der junge Hund", None, "."]
    assert page.locator(".marks .typed, .marks .filled").all_inner_texts() == ["junge", "bellt sehr laut"]
    lines = page.locator(".marks span").evaluate_all("all => all.map(one => getComputedStyle(one).borderBottomStyle)")
    assert len(set(lines)) == 3
    select(page, "sehr ")
    keys.press("Backspace")
    accept(page)
    [row] = mtloop.report().rows
    assert (row["cost"], row["rounds"], row["keystrokes"], row["bleu"]) == (8, 1, 9, pytest.approx(100))
    assert only_dialogue().closing.text == REFERENCE
    expect(page.get_by_label("The sentence before")).to_contain_text(REFERENCE)


def test_enter_that_confirms_a_composition_submits_nothing(page, editor, system):
    keys, input_method = editor(), page.context.new_cdp_session(page)
    select(page, "alte")
    for text in ("n", "に", "にほ", "にほん"):
        input_method.send("Input.imeSetComposition", {"text": text, "selectionStart": 1, "selectionEnd": 1})
    keys.press("Enter")
    keys.press("Control+Enter")
    input_method.send("Input.insertText", {"text": "日本"})
    # Safari's order: the composition has ended when the key arrives.
    input_method.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 229})
    expect(field(page)).to_have_value("Der 日本 Hund schreit.")
    accept(page)
    assert (system.requests, only_dialogue().closing.text) == ([], "Der 日本 Hund schreit.")
    assert mtloop.report().rows[0]["cost"] == 1 + 2


def test_a_response_waits_for_the_end_of_a_composition(page, editor, system):
    keys, input_method = editor(), page.context.new_cdp_session(page)
    system.gate.clear()
    refill_bark(page, keys)
    keys.press("Home")
    input_method.send("Input.imeSetComposition", {"text": "に", "selectionStart": 1, "selectionEnd": 1})
    with page.expect_response("**/refill"):
        system.gate.set()
    page.wait_for_timeout(200)
    expect(field(page)).to_have_value("にDer alte Hund ▢.")
    input_method.send("Input.insertText", {"text": "日"})
    expect(field(page)).to_have_value("日Der alte Hund bellt sehr laut.")


def test_browser_and_server_agree_on_offsets_after_emoji_and_combining_marks(page, editor, system):
    lead = "👩‍👩‍👧 e\u0301 𝒳"
    keys = editor(f"{lead} alte Hund schreit.")
    select(page, "alte")
    keys.insert_text("😀")
    refill_bark(page, keys)
    expect(field(page)).to_have_value(f"{lead} 😀 Hund bellt sehr laut.")
    accept(page)
    assert system.requests[0].template.to_wire() == [f"{lead} 😀 Hund", None, "."]
    assert next(event["at"] for event in stored_events() if event["kind"] == "edit") == len(lead) + 1
    assert mtloop.report().rows[0]["cost"] == 2 + 1


def test_typing_while_the_system_answers_loses_nothing_and_the_caret_stays(page, editor, system):
    keys = editor()
    system.gate.clear()
    refill_bark(page, keys)
    keys.press("Home")
    keys.type("Oh! ")
    keys.press("End")
    keys.type(" Wau")
    keys.press("ArrowLeft")
    system.gate.set()
    expect(field(page)).to_have_value("Oh! Der alte Hund bellt sehr laut. Wau")
    assert caret(page) == "Oh! Der alte Hund bellt sehr laut. Wa"
    accept(page)
    assert mtloop.report().rows[0]["cost"] == 1 + len("Oh!Wau")


def test_a_response_never_overwrites_what_was_typed_in_its_blank(page, editor, system):
    keys = editor()
    system.gate.clear()
    refill_bark(page, keys)
    keys.press("Backspace")
    keys.type("jault")
    system.gate.set()
    says(page, "left out")
    accept(page)
    dialogue, [row] = only_dialogue(), mtloop.report().rows
    assert (dialogue.closing.text, dialogue.rounds[1].text) == ("Der alte Hund jault.", None)
    assert (row["cost"], row["failed"]) == (1 + 5, 0)


def test_with_no_blank_a_refill_runs_from_the_caret_and_leaves_a_typed_word_open(page, editor, system):
    keys = editor()
    select(page, "alte")
    keys.type("jun")
    keys.press("Enter")
    says(page, "Filled in")
    assert system.requests[0].template.to_wire() == [{"text": "Der jun", "open": True}, None]
    assert caret(page) == "Der jun"


def test_undo_and_redo_cross_refills_and_reloads(page, editor):
    keys = editor()
    select(page, "alte")
    keys.type("junge")
    refill_bark(page, keys)
    says(page, "Filled in")
    page.reload()
    start(page, "Continue")
    for text in ("Der junge Hund ▢.", "Der junge Hund schreit.", FIRST):
        keys.press("Control+z")
        expect(field(page)).to_have_value(text)
    for _ in range(3):
        keys.press("Control+Shift+z")
    accept(page)
    assert only_dialogue().closing.text == "Der junge Hund bellt sehr laut."
    assert mtloop.report().rows[0]["cost"] == 7


@pytest.mark.parametrize("trouble", ["fails", "hangs"])
def test_a_system_in_trouble_gets_a_plain_message_and_blocks_no_typing(page, editor, system, trouble):
    keys = editor(patience=1)
    system.fault = RuntimeError("secret-model broke")
    if trouble == "hangs":
        system.gate.clear()
    refill_bark(page, keys)
    says(page, "No suggestion came")
    assert "secret" not in page.content()
    keys.press("Control+Enter")
    says(page, "A blank is left")
    keys.type("bellt")
    accept(page)
    [row] = mtloop.report().rows
    assert (row["failed"], row["cost"]) == (1, 1 + 5)
    assert trouble == "fails" or row["waiting_ms"] >= 1000


@pytest.mark.own_tab
def test_text_is_hidden_and_the_clock_stands_before_the_start_and_in_a_pause(page, links):
    [link] = links([POST_EDIT])
    Script(link).to_editor()
    page.clock.install()
    page.goto(link)
    for label, key in (("Start", "Escape"), ("Continue", "Control+Enter")):
        expect(page.get_by_role("button", name=label)).to_be_visible()
        assert "dog" not in page.content()
        assert "Hund" not in page.content()
        page.clock.fast_forward(3_600_000)
        start(page, label)
        page.clock.fast_forward(100_000)
        page.keyboard.press(key)
    heading(page, "Sentence 2 of 2")
    assert 200_000 <= mtloop.report().rows[0]["ms_per_word"] * 6 < 250_000


@pytest.mark.own_tab
def test_text_clock_and_events_survive_a_reload_a_dropped_connection_and_a_restart(page, system):
    [path] = create(study_file([INTERACTIVE]))
    with ServerThread() as server, server.showing(system) as address:
        Script(address + path).to_editor()
        page.goto(address + path)
        start(page)
        # As if the page closed before the browser had told it where the caret went.
        page.evaluate("addEventListener('selectionchange', event => event.stopPropagation(), true)")
        page.keyboard.type("a")
        page.reload()
        start(page, "Continue")
        # The server stores these, and the browser never hears so.
        page.route("**/events", lambda route: (route.fetch(), route.abort()))
        page.keyboard.type("b")
        expect(page.locator("#connection")).to_contain_text("No connection")
        page.unroute_all(behavior="wait")
    page.keyboard.type("c ")
    page.goto("about:blank")
    with ServerThread(server.port) as server, server.showing(system):
        page.goto(address + path)
        start(page, "Continue")
        expect(field(page)).to_have_value(f"abc {FIRST}")
        accept(page)
    events = stored_events()
    assert [event["text"] for event in events if event["kind"] == "edit"] == ["a", "b", "c", " "]
    assert [event["kind"] for event in events if event["kind"] in ("start", "pause")] == ["start", "pause"] * 2 + [
        "start"
    ]
    assert [event["ms"] for event in events] == sorted(event["ms"] for event in events)


def test_a_second_window_stops_the_first(page, editor, browser):
    keys = editor()
    with page.expect_response("**/events"):
        keys.type("a")
    with browser.new_context() as elsewhere:
        other = elsewhere.new_page()
        other.goto(page.url)
        start(other, "Continue")
        with other.expect_response("**/events"):
            other.keyboard.type("b")
        keys.type("c")
        heading(page, "This page has stopped")
        accept(other)
    assert "c" not in only_dialogue().closing.text.partition("Der")[0]


def test_keys_pastes_carets_and_focus_are_logged(page, editor):
    keys = editor()
    page.evaluate("navigator.clipboard.writeText('<b>eins\\r\\nzwei</b> ')")
    keys.press("Control+v")
    keys.press("ArrowRight")
    page.wait_for_timeout(50)
    page.evaluate("dispatchEvent(new Event('blur')); dispatchEvent(new Event('focus'))")
    accept(page)
    assert {event["kind"] for event in stored_events()} >= {"key", "paste", "edit", "caret", "blur", "focus"}
    expect(page.get_by_label("The sentence before")).to_contain_text(f"<b>eins zwei</b> {FIRST}")


def test_right_to_left_text(page, editor):
    keys = editor("הכלב הזקן נובח.", POST_EDIT, pair="en-he")
    assert field(page).evaluate("area => [area.lang, getComputedStyle(area).direction]") == ["he", "rtl"]
    select(page, "הזקן")
    keys.type("הצעיר")
    keys.press("Enter")
    keys.press("Control+b")
    accept(page)
    assert (only_dialogue().closing.text, mtloop.report().rows[0]["cost"]) == ("הכלב הצעיר נובח.", 6)


def test_a_screen_reader_finds_a_name_for_everything_and_hears_of_fills(page, editor):
    refill_bark(page, editor())
    expect(page.get_by_role("status").filter(has_text="Filled in")).to_have_text("Filled in: bellt sehr laut")
    nodes = page.context.new_cdp_session(page).send("Accessibility.getFullAXTree")["nodes"]
    controls = [node for node in nodes if node["role"]["value"] in ("button", "textbox", "progressbar")]
    assert len(controls) == 10
    assert all(node["name"]["value"] for node in controls)
    expect(field(page)).to_have_accessible_description(re.compile(r"dog number 1.*Ctrl\+B"))


@pytest.mark.parametrize("seed", range(3))
def test_any_work_replays_to_the_accepted_text(page, editor, seed):
    keys, chance = editor("Der 😀 alte e\u0301 Hund Hund schreit."), random.Random(seed)
    presses = [
        "Backspace",
        "Delete",
        "Control+Backspace",
        "Home",
        "End",
        "Control+b",
        "Enter",
        "Control+z",
        "Control+y",
    ]
    presses += [
        "ArrowLeft",
        "Control+ArrowRight",
        "Shift+ArrowRight",
        "Control+Shift+ArrowLeft",
        "Control+x",
        "Control+v",
    ]
    for _ in range(120):
        if chance.random() < 0.3:
            keys.insert_text(chance.choice(["a", "d", " ", "Hund", "😁", "\u0301", "\t"]))
        else:
            keys.press(chance.choice(presses))
    page.wait_for_timeout(500)
    while "▢" in field(page).input_value():
        select(page, "▢")
        keys.type("x")
    keys.type("x")
    text = field(page).input_value()
    accept(page)
    heading(page, "Sentence 2 of 2")
    assert only_dialogue().closing.text == text.strip()


def test_a_withdrawn_link_stops(page, editor):
    keys = editor()
    studies.withdraw("P01", None, "mtloop.db")
    keys.type("a")
    expect(page.get_by_role("main")).to_contain_text("This link does not work")


def test_a_key_that_is_pressed_twice_or_held_does_nothing_to_text_that_nobody_has_read(page, editor, system):
    editor(segments=3)
    press = """(area, [ctrlKey, repeat]) =>
        area.dispatchEvent(new KeyboardEvent("keydown", {key: "Enter", ctrlKey, repeat}))"""
    # From here on the clock crawls, so that each key comes at once however slow the machine is.
    page.evaluate("""() => {
        const start = performance.now() + 1000, wall = Date.now();
        performance.now = () => start + (Date.now() - wall) / 50;
    }""")
    accept(page)
    for keys in ([True, False], [True, True], [False, False], [False, True]):
        field(page).evaluate(press, keys)
    says(page, "read it first")
    refill_bark(page, page.keyboard)
    says(page, "Filled in")
    page.keyboard.press("Enter")
    accept(page)
    heading(page, "Sentence 3 of 3")
    [row] = mtloop.report().rows
    assert (row["segments"], row["cost"], len(system.requests)) == (2, 1 / 2, 1)
    assert row["keystrokes"] == (1 + 2 + 4) / 2


def test_a_glance_from_a_second_window_disturbs_nothing(page, editor, browser):
    keys = editor()
    with page.expect_response("**/events"):
        keys.type("a")
    with browser.new_context() as elsewhere:
        other = elsewhere.new_page()
        other.goto(page.url)
        expect(other.get_by_role("button", name="Continue")).to_be_visible()
        other.wait_for_timeout(1500)
    keys.type("b")
    accept(page)
    assert only_dialogue().closing.text == f"ab{FIRST}"


def test_with_a_prefix_system_the_text_after_the_caret_is_not_charged(page, editor, system, monkeypatch):
    monkeypatch.setattr(type(system), "uses", "prefix")
    keys = editor()
    select(page, "alte")
    keys.type("junge ")
    keys.press("Enter")
    expect(field(page)).to_have_value("Der junge bellt sehr laut")
    accept(page)
    assert mtloop.report().rows[0]["cost"] == 1 + 5


def test_pause_and_accept_work_outside_the_field_and_a_fill_in_a_pause_moves_the_caret(page, editor, system):
    keys = editor()
    system.gate.clear()
    refill_bark(page, keys)
    keys.press("End")
    page.locator("#source").click()
    keys.press("Escape")
    with page.expect_response("**/refill"):
        system.gate.set()
    page.wait_for_timeout(200)
    start(page, "Continue")
    keys.type("!")
    page.locator("#source").click()
    accept(page)
    assert only_dialogue().closing.text == "Der alte Hund bellt sehr laut.!"


@pytest.mark.parametrize("response", ["", "Eine Katze miaut."])
def test_a_response_that_breaks_the_template_leaves_the_text(page, editor, system, response):
    keys = editor()
    system.respond = lambda _: [response]
    keys.type("Oh! ")
    refill_bark(page, keys)
    says(page, "The suggestion did not keep your text")
    expect(field(page)).to_have_value("Oh! Der alte Hund ▢.")


def test_a_blank_on_the_first_half_of_a_compound_leaves_it_one_word(page, editor, system):
    keys = editor("Der Stadtrat tagt.")
    system.respond = lambda _: ["Der Gemeinde rat tagt."]
    select(page, "Stadt")
    keys.press("Control+b")
    keys.press("Enter")
    expect(field(page)).to_have_value("Der Gemeinderat tagt.")
    accept(page)
    assert (only_dialogue().closing.text, mtloop.report().rows[0]["cost"]) == ("Der Gemeinderat tagt.", 1)


def test_the_mouse_removes_a_blank_and_redoes(page, editor):
    editor()
    select(page, "alte ")
    without = "Der Hund schreit."
    for label, text in (
        ("Mark blank", "Der ▢Hund schreit."),
        ("Remove blank", without),
        ("Undo", "Der ▢Hund schreit."),
    ):
        page.get_by_role("button", name=label).click()
        expect(field(page)).to_have_value(text)
    page.get_by_role("button", name="Redo").click()
    accept(page)
    assert only_dialogue().closing.text == without


def test_text_that_is_too_long_is_never_cut_silently(page, editor):
    question = {"id": "comment", "when": "block", "text": "?", "type": "text"}
    keys = editor(block_size=1, tables=[("questions", question)])
    keys.insert_text("a " * 5000)
    says(page, "a translation may have 10,000 characters")
    expect(field(page)).to_have_value(FIRST)
    keys.type("Oh! ")
    accept(page)
    assert only_dialogue().closing.text == f"Oh! {FIRST}"
    page.get_by_role("textbox").focus()
    keys.insert_text("😀" * 2001)
    page.get_by_role("button", name="Continue").click()
    expect(page.locator(".warning")).to_have_text("This has 2,001 characters. Please shorten it to 2,000.")
    page.get_by_role("textbox").press("Backspace")
    page.get_by_role("button", name="Continue").click()
    heading(page, "Sentence 2 of 2")


def test_a_double_click_passes_one_screen_and_the_tutorial_ticks_off_only_what_was_done(page, links):
    page.goto(links([INTERACTIVE])[0])
    page.get_by_role("button", name="I agree").click()
    heading(page, "Instructions")
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    assert page.get_by_role("button", name="Continue").evaluate("one => one.matches(':hover:enabled')")
    heading(page, "Instructions")
    page.get_by_role("button", name="Continue").click()
    field(page).focus()
    for word, key, done in (("big", "x", 0), ("dog", "Control+b", 0), ("x", "small", 1), ("kitchen", "Control+b", 2)):
        select(page, word)
        page.keyboard.press(key) if "+" in key else page.keyboard.type(key)
        assert page.get_by_text("✓ Done").count() == done


@pytest.mark.parametrize("path", ["/p/wrong", "/", "/p/wrong/and/deep"])
def test_a_wrong_link_gets_a_page_like_the_others(page, links, study_server, path):
    links([POST_EDIT])
    assert page.goto(study_server.address + path).status == 404
    expect(page.get_by_role("main")).to_contain_text("This link does not work")
    expect(page.get_by_role("main")).to_have_css("max-width", "864px")
    assert page.get_by_role("button").count() == 0


@pytest.mark.own_tab
def test_on_a_phone_the_offline_banner_covers_no_button(page, editor, study_server):
    page.set_viewport_size({"width": 360, "height": 640})
    keys = editor()
    study_server.outage = "down"
    keys.type("a")
    expect(page.locator("#connection")).to_contain_text("No connection")
    banner = page.locator("#connection").bounding_box()
    for control in (field(page), *page.get_by_role("button").all()):
        control.scroll_into_view_if_needed()
        assert control.bounding_box()["y"] >= banner["y"] + banner["height"]
    assert page.evaluate("document.documentElement.scrollWidth") == 360
