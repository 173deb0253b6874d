"""What a reader does on the dashboard's pages, and runs that are quick to make for them."""

from pathlib import Path

from support.scripted import Filler
from support.stores import settled

import mtloop

PAGES = (
    "",
    "head-to-head",
    "wins-and-losses",
    "words",
    "effort",
    "job",
    "post-editing",
    "latency",
    "dialogues",
    "studies",
)
SOURCES = ["Der Hund", "eins zwei drei", "Ein Hund bellt", " ".join("abcdefghijkl")]
REFERENCES = ["Der Hund bellt", "Der alte Hund bellt sehr laut am Tor", "Ein Hund schläft", " ".join("abcxefghyjkl")]
MINE = """
from pathlib import Path
Path(__file__).with_name("ran").touch()

def spans(revision):
    return sum(span.op != "keep" for span in revision.spans)

class Length:
    name = "length"

    def score(self, sources, hypotheses, references):
        return [len(hypothesis) for hypothesis in hypotheses]
"""


def simulate(systems=None, **settings):
    systems = systems or [Filler(name="plain", uses="source"), Filler("Hund", "helped"), Filler("x", "other")]
    return mtloop.simulate(systems, SOURCES, REFERENCES, **settings)


def simulate_with_own_measures():
    """Their file is gone afterwards."""
    Path("mine.py").write_text(MINE)
    report = simulate(cost="mine.py:spans", metrics="mine.py:Length")
    Path("mine.py").unlink()
    Path("ran").unlink()
    return report


def choose(page, label, option):
    page.get_by_role("combobox", name=label).fill(option)
    page.get_by_role("option", name=option).first.click()
    page.locator("h2").click()  # closes a list that takes several choices


def go_to(page, title):
    page.get_by_role("link", name=title).click()
    page.get_by_role("heading", name=title, exact=True).wait_for()
    settled(page)


def table(page, title):
    found = page.locator("table").filter(has=page.locator("caption", has_text=title)).first
    return found.evaluate("table => [...table.rows].map(row => [...row.cells].map(cell => cell.textContent))")


def downloaded(page, form):
    with page.expect_download() as download:
        page.get_by_role("button", name=form).first.click()
    return Path(download.value.path())


def out_of_sight(page):
    """The tables that would have to be scrolled sideways, and the charts' texts that are cut or lie outside them."""
    page.wait_for_function(  # the charts have followed the window
        """() => [...document.querySelectorAll(".stVegaLiteChart")].every(
            chart => Math.abs(chart.querySelector(".marks")?.getBoundingClientRect().width - chart.clientWidth) < 20)"""
    )
    return page.evaluate(
        """() => {
            const tables = [...document.querySelectorAll(".mtloop-table")]
                .filter(one => one.scrollWidth > one.clientWidth + 1 || one.getBoundingClientRect().right > innerWidth);
            const texts = [...document.querySelectorAll(".stVegaLiteChart text")].filter(text => {
                const [it, box] = [text, text.closest(".stVegaLiteChart")].map(one => one.getBoundingClientRect());
                const beyond = [box.left - it.left, it.right - box.right, box.top - it.top, it.bottom - box.bottom];
                return text.textContent.endsWith("…") || (it.width && Math.max(...beyond) > 3);
            });
            return [...tables, ...texts].map(one => one.textContent.slice(0, 80));
        }"""
    )
