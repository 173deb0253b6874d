"""A text that is shown whole, through the routes."""

import random

import pytest
from support.scripted import stored_dialogues
from support.studying import FIRST, INTERACTIVE, POST_EDIT, Script, study_file

import mtloop
from mtloop.api import studies
from mtloop.harness.core.errors import InputError
from mtloop.harness.store.runs import Store
from mtloop.studies.analysis.exports import by_event
from mtloop.studies.analysis.playback import playback
from mtloop.studies.design.study_file import read_study
from mtloop.studies.study import Study


def person_in(links, segments=3, condition=POST_EDIT, **keys):
    person = Script(links([condition], segments=segments, show="document", **keys)[0])
    person.to_editor()
    return person


@pytest.mark.parametrize("seed", range(3))
def test_the_time_and_edits_of_every_visit_count_for_the_segment_visited(links, seed):
    person, chance, count = person_in(links, 4), random.Random(seed), 4
    first_step, furthest = person.state["step"], 0
    texts, ms, keys, returns = [FIRST] * count, [0] * count, [0] * count, [0] * count
    while furthest < count:
        at = person.state["step"] - first_step
        shown = [row["text"] for row in person.state["document"]["rows"]]
        assert (shown[:furthest], shown[furthest + 1 :]) == (texts[:furthest], [None] * (count - furthest - 1))
        assert studies.status(None, "mtloop.db")["rows"][0]["segments_done"] == furthest
        person.log("start", chance.randint(0, 9000))  # the clock stood still until here
        for letter in chance.sample("abc", chance.randint(0, 3)):
            person.log("key", 40, key=letter)
            person.log("edit", 0, at=0, remove=0, text=letter)
            texts[at], ms[at], keys[at] = letter + texts[at], ms[at] + 40, keys[at] + 1
        ms[at] += (last := chance.randint(1, 5000))
        returns[at] += at < furthest
        if furthest and chance.random() < 0.6:
            to = first_step + chance.choice([other for other in range(furthest + 1) if other != at])
            assert person.finish("accept" if at < furthest else "leave", last, text=texts[at], to=to)["step"] == to
        else:
            furthest += at == furthest
            assert person.finish("accept", last, text=texts[at])["step"] == first_step + furthest
    rows = mtloop.frames().dialogues
    assert sum(returns)
    for name, wanted in {"translation": texts, "ms": ms, "keystrokes": keys, "returns": returns}.items():
        assert list(rows[name]) == wanted
    assert list(rows["cost"]) == keys
    with Store("mtloop.db") as store:
        assert len(list(by_event(store, Study.open(store)))) == sum(one["kind"] != "submit" for one in person.logged)
        for dialogue, its_ms, text in zip(stored_dialogues()[0], ms, texts, strict=True):
            frames = playback(store, 1, dialogue, interactive=False)
            assert (frames[-1]["ms"], [one["text"] for one in frames if "text" in one][-1]) == (its_ms, text)


def test_a_refill_on_a_second_visit_is_a_round_of_the_same_dialogue(links):
    person = person_in(links, 2, INTERACTIVE)
    earlier = person.state["step"]
    person.write(FIRST)
    person.log("start")
    person.log("edit", at=0, remove=3, text="▢")
    person.finish("leave", text=f"▢{FIRST[3:]}", to=earlier)
    person.log("start")
    person.log("edit", at=14, remove=7, text="▢")
    request = person.log("refill")
    person.log("fill", request=request, **person.post("refill", request=request).json())
    person.finish("accept", text="Der alte Hund bellt sehr laut.")
    person.log("start")
    person.log("undo", to=-1)
    assert person.finish("accept", text=FIRST)["kind"] == "done"
    [[one, other]] = stored_dialogues()
    assert ([past.text for past in one.rounds], len(other.rounds)) == ([FIRST, one.closing.text], 1)


@pytest.mark.parametrize(
    ("show", "kind", "offset", "text"),
    [
        ("document", "leave", 1, FIRST),  # not reached
        ("document", "leave", -2, FIRST),  # of the block before
        ("document", "accept", -1, FIRST),
        ("document", "leave", -1, "Other text."),
        ("segment", "leave", -1, FIRST),
        ("segment", "accept", -1, FIRST),
    ],
)
def test_a_way_that_the_page_does_not_offer_is_refused(links, show, kind, offset, text):
    person = Script(links([POST_EDIT], segments=6, block_size=3, show=show)[0])
    person.to_editor()
    for _ in range(4):
        step = person.write("Gut.")["step"]
    person.log("start")
    person.log(kind, text=text, to=step + offset)
    assert (person.post().status_code, person.look()["step"], person.state["events"]) == (422, step, [])


def test_stopping_a_person_keeps_what_they_accepted_and_not_what_they_were_changing(links):
    person = person_in(links)
    first_step = person.state["step"]
    for text in ("Eins.", "Zwei."):
        person.write(text, ms=700)
    person.log("start")
    person.finish("leave", text=FIRST, to=first_step)
    person.log("start")
    person.log("edit", at=0, remove=5, text="")
    person.post().raise_for_status()
    assert stored_dialogues() == [[]]
    for _ in range(2):
        [row] = studies.stop("p01", None, "mtloop.db")["rows"]
        assert (row["state"], row["segments_done"]) == ("stopped", 2)
    done = mtloop.frames().dialogues
    assert (list(done["translation"]), list(done["ms"])) == (["Eins.", "Zwei."], [700, 700])
    person.log("edit", at=0, remove=0, text="x")
    assert (person.post().status_code, person.look()["kind"]) == (409, "done")


def test_reports_and_exports_say_how_much_waits_in_unfinished_documents(links, command):
    person, note = person_in(links), "Left out until their documents end: 2 accepted segments."
    for text in ("Eins.", "Zwei."):
        person.write(text)
    assert [(row["segments"], row["segments_pending"]) for row in mtloop.report().rows] == [(0, 2)]
    assert note in str(mtloop.report())
    for export in ("study export", "study export --for-rating", "study export --format tmx", "export"):
        assert note in command(export).err
    assert "Left out" not in command("study export --by event").err
    person.write("Drei.")
    assert [(row["segments"], row["segments_pending"]) for row in mtloop.report().rows] == [(3, 0)]
    assert "Left out" not in str(mtloop.report()) + command("study export").err


def test_a_document_that_is_too_long_for_one_screen_is_refused():
    with pytest.raises(InputError, match=r"texts\[1\]: a document may show 500 segments, so give a block_size"):
        read_study(study_file([POST_EDIT], segments=501, show="document"))
