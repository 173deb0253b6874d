"""Tags in the editor, in Chromium."""

import random
import re

import pytest
from playwright.sync_api import expect
from support.browsing import accept, field, says, select, start
from support.scripted import stored_dialogues
from support.studying import INTERACTIVE, Script

from mtloop.harness.core.tags import PLACEHOLDER, are_intact

pytestmark = pytest.mark.slow

SOURCE = "The <1>young <2>dog</2></1> number {} barks<3/>."
TAGGED = "Der <1>alte <2>Hund</2></1> schreit<3/>."
HEBREW = "הכלב <1>הזקן <2>Rex</2></1> נובח<3/>."


@pytest.fixture
def editor(page, links):
    def opened(first=TAGGED, **keys):
        [link] = links([INTERACTIVE | {"system": f'made-up:first="{first}"'}], source=SOURCE, tags="keep", **keys)
        Script(link).to_editor()
        page.goto(link)
        start(page)
        return page.keyboard

    return opened


def text(page):
    return re.sub("[\u2066\u2069]", "", field(page).input_value())


def put_caret(page, start, end=None):
    field(page).evaluate("(area, range) => area.setSelectionRange(...range)", [start, start if end is None else end])


def accepted():
    return stored_dialogues()[0][0].closing.text


def test_a_tag_is_one_step_for_the_arrows_and_one_press_to_delete(page, editor):
    keys = editor()
    assert page.locator(".marks .tag").all_inner_texts() == page.locator("#source .tag").all_inner_texts()
    put_caret(page, 4)
    keys.press("ArrowRight")
    keys.type("ur")
    for key in ("ArrowLeft", "ArrowLeft", "Shift+ArrowLeft", "Control+x", "End", "ArrowLeft", "Backspace", "Control+v"):
        keys.press(key)
    assert text(page) == "Der uralte <2>Hund</2></1> schreit<1>."
    for _ in range(3):
        keys.press("Control+z")
    assert text(page) == "Der <1>uralte <2>Hund</2></1> schreit<3/>."


def test_tags_are_placed_by_key_and_click_and_checked_at_accept(page, editor):
    keys = editor("Der alte Hund schreit.")
    select(page, "alte Hund")
    keys.press("F8")
    keys.press("Control+Enter")
    says(page, "The tags <2> </2> <3/> are missing. F8 places")
    select(page, "Hund</1>")
    keys.press("F8")
    put_caret(page, len(text(page)) - 1)
    page.get_by_role("button", name="<3/>").click()
    keys.press("Control+Enter")
    says(page, "The tag </1> must come after </2>, and is now selected.")
    for key in ("Delete", "ArrowRight", "F8"):
        keys.press(key)
    for tag, fault in (("<3/>", "is there twice"), ("<7>", "is not in the source")):
        keys.press("End")
        keys.insert_text(tag)
        keys.press("Control+Enter")
        says(page, f"The tag {tag} {fault}")
        keys.press("Delete")
    accept(page)
    assert accepted() == TAGGED


def test_the_page_and_the_harness_agree_on_what_is_intact(page, editor):
    editor()
    chance, tags = random.Random(0), ["<1>", "</1>", "<2>", "</2>", "<3/>"]
    sources = [chance.choice([tags, tags, tags[:3], tags[::-1]]) for _ in range(300)]
    cases = [[one, "".join(chance.sample(one * chance.choice([1, 1, 1, 2]), len(one)))] for one in sources]
    said = page.evaluate(
        """async (cases) => {
            const { TagBar } = await import("/page/tags.js");
            const editor = (value) => ({ text: { value }, say() {}, field: { select() {} } });
            return cases.map(([tags, value]) => new TagBar(tags, editor(value)).areIntact());
        }""",
        cases,
    )
    assert said == [are_intact(made, "".join(source)) for source, made in cases]
    assert 50 < sum(said) < 250


# What no key can do, as the selection leaves a tag first: a drop, an input method that reaches back, an extension.
_FORCE = """(area, [start, end, text, inputType]) => {
    area.dispatchEvent(new InputEvent("beforeinput", { inputType }));
    area.setRangeText(text, start, end, "end");
    area.dispatchEvent(new InputEvent("input", { inputType }));
}"""


@pytest.mark.parametrize(("first", "pair"), [(TAGGED, "en-de"), (HEBREW, "en-he")], ids=["ltr", "rtl"])
def test_no_way_of_editing_leaves_part_of_a_tag(page, editor, first, pair):
    keys, chance, input_method = editor(first, pair=pair), random.Random(0), page.context.new_cdp_session(page)
    page.evaluate("navigator.clipboard.writeText('ü')")

    def compose(_):
        input_method.send("Input.imeSetComposition", {"text": "か", "selectionStart": 1, "selectionEnd": 1})
        input_method.send("Input.insertText", {"text": "犬"})

    def force(span):
        field(page).evaluate(_FORCE, [*span, chance.choice(["", "x"]), "insertFromDrop"])

    pressed = ["x", "Backspace", "Delete", "Control+Backspace", "Control+Delete", "Control+v", "Control+b", "Control+z"]
    moves = [compose, force, force, *(lambda _, key=key: keys.press(key) for key in pressed)]
    for move in moves * 3:
        if len(re.findall(PLACEHOLDER, text(page))) < 4:
            keys.press("Control+a")
            keys.insert_text(first)
        inside = chance.choice([found.start() + 1 for found in re.finditer(PLACEHOLDER, field(page).input_value())])
        span = sorted([inside, inside + chance.choice([0, 0, 1, 4, -2])])
        put_caret(page, *span)
        move(span)
        assert not set(re.sub(PLACEHOLDER, "", text(page))) & set("<>/123"), (move, span)
        assert page.locator(".marks").text_content() == field(page).input_value() + "\u200b"
    keys.press("Control+a")
    keys.insert_text(first)
    before = text(page)
    page.reload()
    start(page, "Continue")
    keys.press("Control+z")
    keys.press("Control+y")
    accept(page)
    assert accepted() == before == first


def test_a_system_is_told_the_tags_and_keeps_those_of_the_template(page, editor, system):
    keys = editor()
    select(page, "schreit")
    keys.press("Enter", delay=750)
    keys.press("Enter")
    expect(field(page)).to_have_value("Der <1>alte <2>Hund</2></1> bellt sehr laut <3/>.")
    assert system.requests[0].tags == ("<1>", "<2>", "</2>", "</1>", "<3/>")


def test_a_study_without_the_key_takes_such_signs_for_text(page, links):
    [link] = links([INTERACTIVE | {"system": f'made-up:first="{TAGGED}"'}], source=SOURCE)
    Script(link).to_editor()
    page.goto(link)
    start(page)
    put_caret(page, 6)
    page.keyboard.press("Backspace")
    assert page.locator(".tag, .tag-bar").count() == 0
    accept(page)
    assert accepted() == TAGGED.replace("<1>", "<>")
