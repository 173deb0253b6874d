"""Choices and the page's address, in Chromium."""

import pytest
from support.browsing import expect
from support.dashboard import choose
from support.stores import settled

pytestmark = pytest.mark.slow


def test_a_default_does_not_follow_to_another_run(page, visit):
    visit("dialogues?run=4")
    choose(page, "Run", "2:")
    settled(page, "Round 1")
    expect(page.get_by_role("slider", name="Up to round")).to_have_value("2")
    assert page.url.endswith("/dialogues?run=2")


def test_an_address_that_cannot_be_shown_says_so(visit):
    visit("head-to-head?run=99", "asks for run 99")
    main = visit("head-to-head?run=2&with=1", "cannot be compared")
    expect(main).to_contain_text("Run 2: simulate")
