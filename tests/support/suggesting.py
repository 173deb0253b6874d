"""A system that completes known sentences, and what a scripted participant sees of its suggestions."""

from playwright.sync_api import expect
from support.studying import REFERENCE, MadeUp

from mtloop.harness.core.protocol import ALTERNATIVES, Response

COMPLETE = {"name": "completing", "task": "complete", "system": "made-up"}


class Completer(MadeUp):
    """Answers with those of its `sentences` that match the template, whole. The harness cuts them short."""

    def __init__(self):
        super().__init__()
        self.sentences = [REFERENCE, "Der kleine Hund bellt.", "Ein Welpe kläfft."]

    def respond(self, requests):
        [request] = requests
        self.requests.append(request)
        self.gate.wait(30)
        if self.fault:
            raise self.fault
        as_typed = " ".join(part.text for part in request.template.kept)
        best, *others = [one for one in self.sentences if request.template.matches(one)] or [as_typed]
        return [Response(best, {ALTERNATIVES: others})]


def suggests(page, text):
    """To the character, spaces included. None is no suggestion."""
    if text is None:
        expect(page.locator(".ghost")).to_have_count(0)
    else:
        page.wait_for_function("text => document.querySelector('.ghost')?.textContent === text", arg=text)


def listed(page):
    return page.get_by_role("list", name="Suggestions").get_by_role("button")
