"""No typing is lost, whatever tabs, reloads and outages come: the server has it, or the page offers it back."""

import json
import os
import random
import re
import time
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect
from support.browsing import accept, field, heading, offers, start
from support.scripted import stored_dialogues
from support.studying import FIRST, POST_EDIT, Script
from support.suggesting import COMPLETE

from mtloop.api import studies
from mtloop.harness.store.runs import Store
from mtloop.harness.store.studies import editing_events, questionnaire_events
from mtloop.studies.events.events import from_stored
from mtloop.studies.events.transcript import replay

pytestmark = pytest.mark.slow

PLAYS = int(os.environ.get("MTLOOP_PLAYS", "3"))
STOPPED = "This page has stopped"
COMMENT = {"id": "comment", "when": "block", "text": "Any comment?", "type": "text", "required": False}
# The page sends and tries again after a second. A test may shorten that, or put it off for good.
TIMERS = "{ const later = setTimeout; setTimeout = (action, ms) => later(action, ms === 1000 ? %d : ms); }"


@pytest.fixture
def browsers(browser, links):
    """Makes browsers, each with storage of its own. They are closed before the study is."""
    errors = []
    with ExitStack() as opened:

        def another(second_ms=50):
            context = opened.enter_context(browser.new_context())
            context.add_init_script(TIMERS % second_ms)
            context.on("weberror", lambda error: errors.append(error.error))
            return context

        yield another
    assert not errors


@pytest.fixture
def link(links):
    [one] = links([POST_EDIT], block_size=1, tables=[("questions", COMMENT)])
    Script(one).to_editor()
    return one


def tab_at(context, link, label=None):
    tab = context.new_page()
    tab.goto(link)
    if label:
        start(tab, label)
    return tab


def wait_until(holds):
    deadline = time.monotonic() + 30
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def stored_texts(first=FIRST):
    """Of each segment, as its log now leaves it, and then of each questionnaire."""
    logs = {}
    with Store("mtloop.db") as store:
        for one in editing_events(store, 1):
            logs.setdefault((one.code, one.event.step), []).append(one.event)
        comments = [one.event.data["answers"].get("comment", "") for one in questionnaire_events(store, 1)]
    return [replay(first, from_stored(log), interactive=False).text for log in logs.values()] + comments


def type_and_save(tab, text):
    tab.keyboard.insert_text(text)
    wait_until(lambda: text in "".join(stored_texts()))


def type_offline(tab, text):
    tab.keyboard.insert_text(text)
    expect(tab.locator("#connection")).to_contain_text("Your work is kept in this browser")


def test_a_second_tab_stops_the_first_for_good_and_keeps_its_own_queue(browsers, link, study_server):
    first = tab_at(context := browsers(), link, "Start")
    type_and_save(first, "eins ")
    second = tab_at(context, link, "Continue")
    heading(first, STOPPED)
    for key in ("Escape", "a", "Control+Enter"):
        first.keyboard.press(key)
    assert first.get_by_role("button").all_inner_texts() == ["Go on in this window"]
    study_server.outage = "down"
    type_offline(second, "zwei ")
    second.close()
    first.close()
    study_server.outage = None
    third = tab_at(context, link, "Continue")
    assert sorted(field(third).input_value().split()) == sorted(f"eins zwei {FIRST}".split())
    assert offers(third).count() == 0


def test_a_stale_page_offers_its_text_back_until_that_is_discarded(browsers, link, study_server):
    stale = tab_at(browsers(), link, "Start")
    type_and_save(stale, "eins ")
    type_and_save(tab_at(browsers(), link, "Continue"), "zwei ")
    study_server.outage = "down"
    type_offline(stale, "drei ")
    study_server.outage = None
    heading(stale, STOPPED)
    expect(offers(stale)).to_have_text([f"eins drei {FIRST}"])
    expect(stale.locator("#connection")).to_be_empty()
    stale.keyboard.press("Escape")
    stale.get_by_role("button", name="Go on in this window").click()
    expect(stale.get_by_text("It is shown while the clock runs")).to_be_visible()
    expect(offers(stale)).to_be_hidden()
    start(stale, "Continue")
    assert "zwei" in field(stale).input_value()
    expect(offers(stale)).to_be_visible()
    stale.get_by_role("button", name="Discard this text").click()
    assert offers(stale).count() == 0
    assert "drei" not in stale.evaluate("JSON.stringify(localStorage)")


def test_a_page_that_is_closed_at_once_sends_its_last_word(browsers, link):
    here = browsers(second_ms=10**6)
    tab = tab_at(here, link, "Start")
    tab.keyboard.type("eins ")
    tab.close()
    wait_until(lambda: stored_texts() == [f"eins {FIRST}"])
    type_and_save(tab_at(browsers(), link, "Continue"), "zwei ")
    again = tab_at(here, link, "Continue")
    assert ("zwei" in field(again).input_value(), offers(again).count()) == (True, 0)


def test_a_page_that_stood_paused_catches_up_before_it_takes_typing(browsers, link):
    working = tab_at(context := browsers(), link, "Start")
    waiting = tab_at(context, link)
    expect(waiting.get_by_role("button", name="Continue")).to_be_visible()
    working.keyboard.insert_text("eins ")
    working.close()
    start(waiting, "Continue")
    accept(waiting)
    assert stored_texts() == [f"eins {FIRST}"]


def test_a_queue_that_an_earlier_version_left_is_delivered_or_offered_back(browsers, link):
    person, tab = Script(link), tab_at(browsers(), link)
    number, step = person.look()["next_event"], person.state["step"]
    for word, offered in (("eins ", []), ("zwei ", ["zwei "])):
        queue = [{"kind": "start"}, {"kind": "edit", "at": 0, "remove": 0, "text": word, "how": "insertText"}]
        queue = [{"number": number + index, "step": step, "ms": index} | event for index, event in enumerate(queue)]
        tab.evaluate("queue => localStorage.setItem(`mtloop:${location.pathname}`, queue)", json.dumps(queue))
        tab.reload()
        expect(tab.get_by_role("button", name="Continue")).to_be_visible()
        assert (stored_texts(), offers(tab).all_text_contents()) == ([f"eins {FIRST}"], offered)


def test_a_questionnaire_survives_a_reload_and_is_offered_back_if_another_was_sent(browsers, links):
    choice = {"id": "liked", "when": "block", "text": "?", "type": "choice", "choices": ["כן!", "No"]}
    [link] = links([POST_EDIT], block_size=1, tables=[("questions", choice), ("questions", COMMENT)], title="כלבים!")
    person = Script(link)
    person.to_editor()
    person.write("Gut.")
    tab = tab_at(browsers(), link)
    tab.get_by_label("כן!").check()
    tab.get_by_role("textbox").fill("Mein Kommentar")
    tab.reload()
    expect(tab.get_by_role("textbox")).to_have_value("Mein Kommentar")
    expect(tab.get_by_label("כן!")).to_be_checked()
    for text, direction in (("כן!", "rtl"), ("כלבים!", "rtl"), ("No", "ltr")):
        expect(tab.get_by_text(text, exact=True)).to_have_css("direction", direction)
    assert offers(tab).count() == 0
    person.finish("submit", answers={"liked": "No"})
    tab.reload()
    expect(offers(tab)).to_have_text(["Mein Kommentar"])


def test_a_dead_link_offers_the_text_back_and_no_way_on(browsers, link, study_server):
    tab = tab_at(browsers(), link, "Start")
    study_server.outage = "down"
    type_offline(tab, "eins ")
    studies.reissue("P01", None, "mtloop.db", None)
    study_server.outage = None
    for _ in range(2):
        expect(tab.get_by_role("main")).to_contain_text("This link does not work")
        expect(offers(tab)).to_have_text([f"eins {FIRST}"])
        assert tab.get_by_role("button").all_inner_texts() == ["Discard this text"]
        assert tab.reload().status == 404


def test_a_browser_with_no_storage_does_not_call_the_work_kept(browsers, link, study_server):
    context = browsers()
    context.add_init_script("Storage.prototype.setItem = () => { throw new DOMException('', 'QuotaExceededError'); }")
    tab = tab_at(context, link, "Start")
    study_server.outage = "down"
    tab.keyboard.insert_text("eins ")
    expect(tab.locator("#connection")).to_contain_text("this browser cannot keep your work")
    with tab.expect_event("dialog") as asked:
        tab.close(run_before_unload=True)
    asked.value.dismiss()
    study_server.outage = None
    expect(tab.locator("#connection")).to_be_empty()
    assert stored_texts() == [f"eins {FIRST}"]


class Play:
    """Someone with two browsers and three tabs types words and deletes none, while the server comes and goes."""

    def __init__(self, browsers, link, server, seed, suggests=False, goes_back=False):
        self.goes_back = goes_back
        self.link, self.server, self.seed, self.chance = link, server, seed, random.Random(seed)
        self.browsers = self.chance.sample(browsers, 2)
        self.tabs, self.taken, self.story = [], [], []
        self.suggests = suggests

    def step(self):
        moves = {self.type: 10, self.press_on: 2, self.pause: 1, self.reload: 1, self.close: 2} if self.tabs else {}
        moves |= {self.go_back: 6, self.press_on: 6} if self.tabs and self.goes_back else {}
        moves |= {self.open: 4 * (len(self.tabs) < 3), self.change_outage: 3}
        moves |= {self.take: 5} if self.suggests and self.tabs else {}
        [move] = self.chance.choices([*moves], [*moves.values()])
        tab = self.chance.choice([*self.tabs, *self.tabs[-1:]] or [None])
        self.story.append(f"{move.__name__} {tab and self.tabs.index(tab)}")
        move(tab)

    def type(self, tab):
        if tab.locator("textarea").count() == 0:
            self.press_on(tab)
        word = f"<{self.seed}.{len(self.story)}>"
        if tab in self.tabs and tab.evaluate(self._TYPE, word):
            self.taken.append(word)

    _TYPE = """word => {
        const area = document.querySelector("textarea:read-write");
        area?.focus();
        area?.setSelectionRange(area.value.length, area.value.length);
        return area && document.execCommand("insertText", false, word);
    }"""

    def take(self, tab):
        """A suggestion that is taken is the person's text, and must not be lost either."""
        self.taken += tab.evaluate(
            """async tries => {
            const area = document.querySelector("textarea:read-write"), grey = () => document.querySelector(".ghost");
            for (let n = 0; n < tries && area && !grey(); n++) await new Promise((done) => setTimeout(done, 10));
            const word = grey()?.textContent.trim();
            area?.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", shiftKey: true }));
            return word ? [word] : [];
        }""",
            0 if self.server.outage else 60,
        )

    def press_on(self, tab):
        """Start, Continue, Accept or Go on in this window."""
        if tab.get_by_text(STOPPED).count():
            self.reload(tab)
            return
        tab.evaluate("""async () => {
            const button = [...document.querySelectorAll(".primary")].find((one) => !/Go on/.test(one.textContent));
            button?.click();
            for (let n = 0; n < 20 && button?.isConnected; n++) await new Promise((done) => setTimeout(done, 10));
        }""")

    def go_back(self, tab):
        """Or forward, to any other segment of the document that can be opened."""
        tab.evaluate(self._GO, self.chance.random())

    _GO = """async (share) => {
        const rows = document.querySelectorAll("button.row");
        const row = rows[Math.floor(share * rows.length)];
        row?.click();
        for (let n = 0; n < 20 && row?.isConnected; n++) await new Promise((done) => setTimeout(done, 10));
    }"""

    def pause(self, tab):
        tab.keyboard.press("Escape")

    def reload(self, tab):
        """In an outage, the browser is left with an error page."""
        if tab.reload().ok:
            expect(tab.get_by_role("heading")).to_be_visible()
        else:
            self.close(tab)

    def close(self, tab):
        """Most tabs only leave the page, and serve again, as a new one costs a second."""
        self.tabs.remove(tab)
        if self.chance.random() < 0.1:
            tab.close()
        else:
            tab.goto(f"{self.server.address}/page/keys.js")

    def open(self, _, context=None):
        self.server.outage = None
        context = context or self.chance.choice([*self.browsers, self.browsers[0]])
        tab = next((one for one in context.pages if one not in self.tabs), None) or context.new_page()
        self.tabs.append(tab)
        tab.goto(self.link)
        expect(tab.get_by_role("heading")).to_be_visible()
        return tab

    def change_outage(self, _):
        self.server.outage = None if self.server.outage else self.chance.choice(["down", "down", "mute"])

    def shown_at_the_end(self):
        """All tabs are closed, and each browser opens the link once more."""
        for tab in self.chance.sample(self.tabs, len(self.tabs)):
            self.close(tab)
        shown = []
        for context in self.browsers:
            tab = self.open(None, context)
            shown += offers(tab).all_text_contents()
            shown += tab.locator("form textarea").evaluate_all("all => all.map(one => one.value)")
            self.close(tab)
        return shown


def visits(person):
    """How often the person has opened another segment of a document than the next."""
    with Store("mtloop.db") as store:
        code = f"P{person + 1:02}"
        return sum(one.code == code and one.event.data.get("to") is not None for one in editing_events(store, 1))


@pytest.mark.parametrize(
    ("condition", "plays", "show"),
    [(POST_EDIT, PLAYS, "segment"), (COMPLETE, -(-PLAYS // 3), "segment"), (POST_EDIT, -(-PLAYS // 3), "document")],
    ids=["post-edit", "complete", "document"],
)
def test_every_word_that_a_page_took_is_stored_or_offered_back(
    browsers, links, study_server, system, condition, plays, show
):
    suggests, suggested = condition is COMPLETE, []

    def suggest(requests):
        suggested.append(word := f"grey{len(suggested)}x")
        return [" ".join(part.text if part else word for part in requests[0].template)]

    if suggests:
        system.respond = suggest
    size = 4 if (in_document := show == "document") else 1
    people = links(
        [condition], participants=plays, segments=10 * size, block_size=size, show=show, tables=[("questions", COMMENT)]
    )
    quick_and_slow, losses = [browsers(second_ms=30), browsers(second_ms=300)], {}
    taken = set()
    for seed, link in enumerate(people):
        (person := Script(link)).to_editor()
        for _ in range(2 * in_document):
            person.write(FIRST)
        play = Play(quick_and_slow, link, study_server, seed, suggests, in_document)
        while (
            len(play.story) < 25
            or len(play.taken) < 6
            or (suggests and set(play.taken).isdisjoint(suggested))
            or (in_document and visits(seed) < 3)
        ):
            play.step()
            assert len(play.story) < 300, "The pages take no typing."
        found, stored = " ".join(play.shown_at_the_end()), " ".join(stored_texts("" if suggests else FIRST))
        taken.update(word for word in play.taken if word in suggested)
        assert set(re.findall(r"grey\d+x", found + stored)) <= taken, "Grey text has got into the text."
        if lost := [word for word in play.taken if word not in found + stored]:
            losses[seed] = lost, play.story
        saved = sum(word in stored for word in play.taken)
        print(f"Seed {seed}: {len(play.story)} moves, {len(play.taken)} words, {saved} stored, {len(lost)} lost")
    assert not losses
    # A finished document's dialogues have the texts that its logs end with.
    assert {one.closing.text for one in stored_dialogues()[0]} <= set(stored_texts("" if suggests else FIRST))
