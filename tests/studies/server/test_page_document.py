"""A text that is shown whole, in Chromium."""

import pytest
from playwright.sync_api import expect
from support.browsing import accept, field, heading, says, start
from support.studying import FIRST, POST_EDIT, SOURCE, Script

import mtloop

pytestmark = pytest.mark.slow


def test_a_person_goes_back_by_key_and_by_click_and_must_mean_to_end(page, links):
    [link] = links([POST_EDIT], segments=3, show="document")
    Script(link).to_editor()
    page.goto(link)
    start(page)
    keys, rows = page.keyboard, page.get_by_label("The document").get_by_role("listitem")

    def arrives(number):
        heading(page, f"Sentence {number} of 3")
        expect(field(page)).to_be_focused()

    assert FIRST not in rows.nth(1).inner_text()
    for key, message in (("Alt+ArrowUp", "This is the first sentence"), ("Alt+ArrowDown", "Accept this sentence")):
        keys.press(key)
        says(page, message)
    for number, word in ((2, "a "), (3, "b ")):
        keys.insert_text(word)
        accept(page)
        arrives(number)
    keys.insert_text("c ")
    rows.first.get_by_role("button").click()
    arrives(1)
    expect(rows.last).to_contain_text(f"c {FIRST}")
    keys.press("Control+a")
    keys.press("Delete")
    keys.press("Alt+ArrowDown")
    says(page, "The translation is empty.")
    keys.press("Control+z")
    keys.press("Control+z")  # what was typed on the first visit
    keys.press("Escape")
    assert rows.count() == 0
    page.reload()
    start(page, "Continue")
    keys.press("Alt+ArrowDown")
    arrives(2)
    keys.press("End")
    keys.insert_text(" d")
    accept(page)
    arrives(3)
    keys.press("Control+Enter")
    says(page, "This ends the document")
    accept(page)
    done = mtloop.frames().dialogues
    assert (list(done["translation"]), list(done["returns"])) == ([FIRST, f"b {FIRST} d", f"c {FIRST}"], [1, 1, 0])


@pytest.mark.parametrize("show", ["document", "segment"])
def test_no_other_sentence_can_be_read_while_the_clock_stands_between_two(page, links, system, show):
    [link] = links([POST_EDIT | {"learn": True}], segments=3, show=show)
    Script(link).to_editor()
    page.goto(link)
    start(page)
    following = page.get_by_text(SOURCE.format(2))
    expect(following).to_be_visible()
    system.respond = lambda requests: system.gate.wait(30) and [FIRST]
    system.gate.clear()
    page.keyboard.insert_text("a ")
    page.keyboard.press("Control+Enter")
    expect(following).to_be_hidden()
    heading(page, "Sentence 1 of 3")
    expect(field(page)).to_have_value(f"a {FIRST}")
    system.gate.set()
    heading(page, "Sentence 2 of 3")
