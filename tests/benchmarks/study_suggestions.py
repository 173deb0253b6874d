"""Scripted participants type the reference in Chromium, five keys a second, under the task `complete`.

PYTHONPATH=tests python -m benchmarks.study_suggestions [--source F --reference F] [--alone 45] [--together 30]

First one works alone, and then ten at once, each from another sentence. They take no suggestion, so that every
character is a key. A key counts as seen if a frame was drawn with grey text after it, and before the next key.
"""

import argparse
import asyncio
import contextlib
import json
import shutil
import tempfile
import time
from collections import Counter
from itertools import islice
from pathlib import Path

import numpy as np
from playwright.async_api import async_playwright
from pydantic import TypeAdapter
from support.studying import Script, ServerProcess, create

from mtloop.api.studies import SAMPLE
from mtloop.harness.data.testset import side_by_side
from mtloop.harness.store.runs import Store
from mtloop.harness.store.studies import StudyTransaction
from mtloop.studies.events.events import Event, from_stored

SECONDS_A_KEY = 0.2
BLOCK = 4
AS_EVENT = TypeAdapter(Event)

# The page's own account of its events, and of what was drawn after each key. It asks for a frame only on a change.
WATCHING = """async () => {
    Object.assign(window, { events: [], keys: [] });
    const { Log } = await import("../page/log.js"), { add } = Log.prototype;
    Log.prototype.add = function (...given) {
        const event = add.apply(this, given);
        return events.push(event), event;
    };
    const real = fetch;
    window.fetch = (url, options) => {
        if (url.endsWith("/suggest") && keys.length) keys.at(-1).asked = true;
        return real(url, options);
    };
    const length = () => document.querySelector("textarea")?.value.length;
    addEventListener("keydown", ({ key, timeStamp: ms }) => keys.push({ key, ms, before: length() }), true);
    function look() {
        const key = keys.at(-1);
        if (document.querySelector(".ghost")?.textContent && length() > key?.before) key.drawn ??= performance.now();
    }
    new MutationObserver(() => requestAnimationFrame(look)).observe(document.body, { subtree: true, childList: true });
}"""


class Participant:
    def __init__(self, link, references):
        self.link, self.references, self.typed = link, references, []

    async def arrive(self, browser):
        Script(self.link).to_editor()
        self.page = await (await browser.new_context()).new_page()
        await self.page.goto(self.link)
        await self.page.evaluate(WATCHING)
        self.keyboard = await self.page.context.new_cdp_session(self.page)

    async def work(self, delay, seconds):
        """When time is up, the sentence is accepted as far as it has got."""
        await asyncio.sleep(delay)
        until = time.monotonic() + seconds
        while time.monotonic() < until and await self.next_screen():
            reference, pressed = self.references[await self.page.locator("#source").text_content()], []
            due = time.monotonic()
            for key in reference:
                await asyncio.sleep((due := due + SECONDS_A_KEY) - time.monotonic())
                pressed.append(asyncio.create_task(self.press(key)))  # a slow page does not slow the fingers
                if due > until:
                    break
            await asyncio.gather(*pressed, asyncio.sleep(SECONDS_A_KEY))
            self.typed.append(reference[: len(pressed)])
            area = await self.page.locator("textarea").element_handle()
            await self.page.keyboard.press("Control+Enter")
            await area.wait_for_element_state("hidden")
        self.events, self.keys = await self.page.evaluate("[events, keys]")
        await self.page.context.close()

    async def next_screen(self):
        await self.page.locator("textarea, .paused, h1:text('Thank you')").wait_for()
        if await self.page.locator(".paused").count():
            await self.page.get_by_role("button", name="Start").click()
            await self.page.locator("textarea").wait_for()
        return await self.page.locator("textarea").count()

    async def press(self, key):
        await self.keyboard.send("Input.dispatchKeyEvent", {"type": "keyDown", "key": key, "text": key})

    def outcomes(self):
        """Of each key that another character follows. The last of a sentence has nothing left to suggest."""
        logged = []
        for event in self.events:
            if event["kind"] == "key":
                logged.append([])
            elif event["kind"] == "miss" and logged and event["why"] != "late":
                logged[-1].append(event["why"])
        for key, following, misses in zip(self.keys, self.keys[1:], logged, strict=False):
            if len(key["key"]) == len(following["key"]) == 1:
                # The next key's time is when it was pressed, which may be before a busy page hears of it.
                seen = key.get("drawn", np.inf) < following["ms"]
                outcome = ("new" if key.get("asked") else "standing") if seen else [*misses, "late"][0]
                yield outcome, following["ms"] - key["ms"]


def audit(people, first):
    """Against the page's own events, and against the keys that the script pressed."""
    events = wrong = texts = 0
    waits = {"waited_ms": [], "system_ms": []}
    with Store("mtloop.db") as store, StudyTransaction.reading(store) as transaction:
        for person, ours in zip(transaction.participants(store.run().id)[first:], people, strict=False):
            # The next sentence had begun when the page was closed.
            last = max(one["number"] for one in ours.events if one["kind"] == "accept")
            made = [AS_EVENT.validate_python(one) for one in ours.events if one["number"] <= last]
            stored = from_stored(transaction.events_between(person, made[0].number, last))
            events += len(made)
            wrong += sum(((Counter(made) - Counter(stored)) + (Counter(stored) - Counter(made))).values())
            keys = "".join(one.key for one in stored if one.kind == "key" and len(one.key) == 1)
            texts += [one.text for one in stored if one.kind == "accept"] != ours.typed or keys != "".join(ours.typed)
            for name, values in waits.items():
                values += [getattr(one, name) for one in stored if one.kind == "show"]
    outcomes, gaps = zip(*(one for person in people for one in person.outcomes()), strict=True)
    counts = Counter(outcomes)
    seen, asking = counts["new"] + counts["standing"], len(outcomes) - counts["standing"]
    return {
        "keys": len(outcomes),
        "ms between keys, median": f"{np.median(gaps):.0f}",
        "SEEN before the next key": f"{seen / len(outcomes):.1%}",
        "  a new suggestion": counts["new"],
        "  the rest of a standing one, with no request": counts["standing"],
        "not seen: empty, late, failed": f"{counts['empty']}, {counts['late']}, {counts['failed']}",
        "seen, of the keys that left no suggestion standing": f"{counts['new'] / max(asking, 1):.1%}",
        **{
            f"{name} of those shown, median and p95": np.percentile(ms or [np.nan], [50, 95]).round()
            for name, ms in waits.items()
        },
        "events": events,
        "events lost, doubled or changed": wrong,
        "people whose stored keys or texts are not what they typed": texts,
    }


async def play(links, references, options):
    path = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(
            executable_path=path, args=["--disable-gpu", "--disable-software-rasterizer"]
        )
        for first, count, seconds in ((0, 1, options.alone), (1, options.people, options.together)):
            people = [Participant(link, references) for link in links[first : first + count] if seconds]
            for person in people:
                await person.arrive(browser)
            await asyncio.gather(*(one.work(n * SECONDS_A_KEY / count, seconds) for n, one in enumerate(people)))
            for name, figure in (audit(people, first) if people else {}).items():
                print(f"{count} at once, {name}: {figure}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--source", type=Path, default=SAMPLE / "sample.en")
    parser.add_argument("--reference", type=Path, default=SAMPLE / "sample.de")
    parser.add_argument("--system", default="infill")
    parser.add_argument("--people", type=int, default=10)
    parser.add_argument("--alone", type=float, default=45, help="seconds")
    parser.add_argument("--together", type=float, default=30, help="seconds")
    options = parser.parse_args()
    lines = BLOCK * (1 + options.people)
    sides = side_by_side({"source": options.source, "reference": options.reference}, "utf-8")
    references = {source.strip(): reference.strip() for source, reference in islice(sides, lines)}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        Path("text.en").write_text("\n".join(references), "utf-8")
        Path("study.toml").write_text(
            f"title = 'Typing'\nconsent = '-'\ninstructions = '-'\nparticipants = {1 + options.people}\n"
            f"precision = 'int8'\nshortlist = 'shipped'\ntexts = [{{source = 'text.en', block_size = {BLOCK}}}]\n"
            f"conditions = [{{name = 'complete', task = 'complete', system = {json.dumps(options.system)}}}]\n"
        )
        paths = create(Path("study.toml"))
        with ServerProcess() as server:
            asyncio.run(play([server.address + path for path in paths], references, options))


if __name__ == "__main__":
    main()
