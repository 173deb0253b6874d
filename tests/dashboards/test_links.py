"""From a result to its segments and words, and on to their dialogues, in Chromium."""

import pytest
from support.browsing import expect
from support.dashboard import go_to, table
from support.stores import settled

import mtloop

pytestmark = pytest.mark.slow

ODD = '<b>a&left=x#"'  # a name and a word that would break a link or a page


def follow(page, name, wanted):
    page.get_by_test_id("stMain").get_by_role("link", name=name, exact=True).first.click()
    settled(page, wanted)
    assert not page.get_by_test_id("stException").all_inner_texts()
    assert not page.get_by_text("The address asks for").count()


def sides(page):
    return [page.get_by_role("combobox", name=side).input_value() for side in ("Left", "Right")]


def test_a_ranking_leads_to_the_worst_segment_and_to_a_word_and_both_to_their_dialogues(page, visit_own):
    references = ["eins zwei drei", "vier fünf sechs sieben", "acht neun zehn"]
    outputs = {
        ODD: ["eins zwei vier", f"{ODD} {ODD} x y", references[2]],
        "good": [*references[:2], "acht neun"],
        "last": ["so"] * 3,
    }
    mtloop.compare(outputs=outputs, source=["one", "two", "three"], reference=references, tokenized=True)
    main = visit_own("head-to-head", "Segments, against good")
    follow(page, ODD, "wins 1, ties 0 and loses 2 of 3 segments against good")
    expect(main.locator("dt a")).to_have_text(["Segment 2", "Segment 1", "Segment 3"])
    follow(page, "Segment 2", "Closing")
    assert sides(page) == [ODD, "good"]
    expect(main.locator("dd").first).to_have_text("two")
    go_to(page, "Words")
    assert table(page, "Deleted")[1] == [ODD, "2", "2", "100%", "0 of 0"]
    follow(page, ODD, "deleted 2 of 2")
    expect(main.locator("del b")).to_have_text([ODD, ODD])
    assert "segment=2" in main.get_by_role("link", name="Segment 2").get_attribute("href")


def test_an_outlier_of_pooled_times_without_texts_opens_its_segment(page, visit_own, write):
    breaks = {("P02", 5): 9000}
    lines = [
        f"{person},{segment},{'abc'[(segment + number) % 3]},{breaks.get((person, segment), 20 + segment)},9"
        for number, person in enumerate(["P01", "P02", "P03"])
        for segment in range(1, 10)
    ]
    write("times.csv", ["person,segment,condition,seconds,words", *lines])
    mtloop.import_timed("times.csv", pair="en-de", pool=["mt=a,b"], keep_names=True)
    main = visit_own("studies", "Outliers")
    follow(page, "5", "Times on segment 5")
    assert sides(page)[0] == "a, P02"
    assert table(page, "Times on")[-1] == ["P02", "a", "9", "9000.0", "1000000"]
    expect(main).not_to_contain_text("In all: cost")
