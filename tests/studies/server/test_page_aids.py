"""Matches and terms beside the editor, in Chromium."""

from pathlib import Path

import pytest
from playwright.sync_api import expect
from support.browsing import accept, field, says, select, start
from support.studying import FIRST, POST_EDIT, Script

import mtloop

pytestmark = pytest.mark.slow


def test_aids_go_in_by_key_and_by_click_as_text_and_are_hidden_in_a_pause(page, links):
    Path("terms.csv").write_text("en,de\ndog,<b>Köter\n", "utf-8")
    Path("memory.csv").write_text('en,de\nThe old dog number 1 barks.,"Der Hund\nbellt."\n')
    [link] = links([POST_EDIT | {"glossary": "terms.csv", "memory": "memory.csv"}])
    Script(link).to_editor()
    page.goto(link)
    start(page)
    keys, aids = page.keyboard, page.get_by_role("complementary", name="Matches and terms")
    assert aids.locator("mark").all_inner_texts() == ["old"]
    keys.press("Control+3")  # in a browser, the third tab
    says(page, "No match or term has that number.")
    keys.press("Control+1")
    expect(field(page)).to_have_value("Der Hund bellt.")
    keys.press("Control+z")
    expect(field(page)).to_have_value(FIRST)
    keys.press("Control+1")
    keys.press("Escape")
    assert aids.count() == 0
    start(page, "Continue")
    select(page, "Hund")
    aids.get_by_role("button", name="<b>Köter").click()
    keys.type("!")
    expect(field(page)).to_have_value("Der <b>Köter! bellt.")
    accept(page)
    [row] = mtloop.report().rows
    assert (row["terms_inserted"], row["matches_inserted"]) == (1, 1)
