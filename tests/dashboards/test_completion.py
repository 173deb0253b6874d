"""The pages in Chromium, on runs of `complete` and of the editor `completer`."""

import pytest
from support.browsing import expect
from support.dashboard import REFERENCES, SOURCES, out_of_sight, simulate, table
from support.scripted import Filler, Scripted

import mtloop

pytestmark = pytest.mark.slow


def test_a_run_of_complete_opens_on_every_page(page, visit_own):
    rows = mtloop.complete([Filler(), Scripted(REFERENCES[1], uses="source")], SOURCES, REFERENCES).rows
    expect(visit_own("")).to_contain_text("Over the four contexts, scripted has the higher mean accuracy")
    for path in ("wins-and-losses", "words", "effort", "latency", "dialogues", "head-to-head"):
        visit_own(path)
    assert {(one[0], one[1]) for one in table(page, "Run 1")[1:]} == {
        (r["label"], f"{r['accuracy']:.3f}") for r in rows
    }


def test_effort_draws_the_saving_against_the_latency(page, visit_own):
    simulate(editor="completer")
    main = visit_own("effort", "Keys saved, by latency")
    expect(main).to_contain_text("Forecast time saved, by latency")
    expect(main).not_to_contain_text("BLEU")
    assert not out_of_sight(page)
