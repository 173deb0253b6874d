"""A text that is shown whole, in Chromium."""

import pytest
from playwright.sync_api import expect
from support.browsing import accept, field, heading, says, start
from support.studying import FIRST, POST_EDIT, Script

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
