"""Choices and the page's address, in Chromium."""

import re

import pytest
from support.browsing import expect
from support.dashboard import (
    REFERENCES,
    SOURCES,
    choose,
    go_to,
    simulate,
)
from support.scripted import Filler
from support.stores import settled

import mtloop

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


def test_choices_outlast_other_pages_and_added_runs_and_back_undoes_one(page, visit_own):
    def shows(address, wanted):
        expect(page).to_have_url(re.compile(f"{re.escape(address)}$"))
        settled(page, wanted)

    for _ in range(2):
        simulate()
    mtloop.replay([Filler()], SOURCES, REFERENCES, draft=SOURCES)
    visit_own("head-to-head")
    choose(page, "Run", "1:")
    shows("head-to-head?run=1", "Segments, against plain")
    choose(page, "Baseline", "other")
    shows("head-to-head?run=1&baseline=other", "Segments, against other")
    go_to(page, "Post-editing")
    settled(page, "cannot show run 1, so it shows run 3")
    go_to(page, "Head to head")
    shows("head-to-head?run=1&baseline=other", "Segments, against other")
    choose(page, "Compare with", "2:")
    shows("head-to-head?run=1&baseline=other&with=2", "Segments, against other (run 1)")
    for address, wanted in (
        ("head-to-head?run=1&baseline=other", "Run 1: simulate"),
        ("post-editing?run=1&baseline=other", "Run 3: replay"),
        ("head-to-head?run=1&baseline=other", "Segments, against other"),
        ("head-to-head?run=1", "Segments, against plain"),
        ("head-to-head?run=3", "Run 3: replay"),
    ):
        page.go_back()
        shows(address, wanted)
