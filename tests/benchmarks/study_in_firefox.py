"""A scripted participant goes through a study in Firefox, with a reload, an outage, a second tab and a closed one.

PYTHONPATH=tests python -m benchmarks.study_in_firefox

It needs the package selenium, and both firefox (or firefox-esr) and geckodriver on PATH.
"""

import contextlib
import shutil
import sys
import tempfile

from selenium import webdriver
from selenium.common.exceptions import WebDriverException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait
from support.studying import Script, ServerProcess, create, study_file

from mtloop.harness.store.runs import Store
from mtloop.harness.store.studies import editing_events, questionnaire_events

CONDITION = {"name": "interactive", "task": "interactive", "system": "infill"}
COMMENT = {"id": "comment", "when": "end", "text": "Any comment?", "type": "text"}


class Participant:
    def __init__(self, driver):
        self.driver = driver

    def wait(self, holds):
        WebDriverWait(self.driver, 60, 0.05, [WebDriverException]).until(lambda _: holds())

    def sees(self, text):
        self.wait(lambda: text in self.driver.find_element("tag name", "body").text)

    def clicks(self, label):
        self.wait(lambda: self.driver.find_element("xpath", f"//button[starts-with(., '{label}')]").click() is None)

    def goes_on(self, label):
        self.clicks(label)
        self.sees("Translation\n")

    def types(self, keys):
        ActionChains(self.driver).send_keys(keys).perform()

    def commands(self, key):
        ActionChains(self.driver).key_down(Keys.CONTROL).send_keys(key).key_up(Keys.CONTROL).perform()

    def selects(self, word):
        start = self.text.index(word)
        script = "arguments[0].focus(); arguments[0].setSelectionRange(arguments[1], arguments[2])"
        self.driver.execute_script(script, self._area, start, start + len(word))

    def adds(self, words):
        """At the end of the text, which it returns."""
        before = self.text
        self.commands(Keys.END)
        self.types(words)
        assert self.text == before + words
        return self.text

    def opens_tab(self, link):
        self.driver.switch_to.new_window("tab")
        self.driver.get(link)

    def closes_tab(self):
        self.driver.close()
        self.driver.switch_to.window(self.driver.window_handles[0])

    @property
    def text(self):
        return self._area.get_property("value")

    @property
    def _area(self):
        return self.driver.find_element("tag name", "textarea")


def pass_the_tutorial(person):
    person.clicks("I agree")
    person.clicks("Continue")
    person.sees("Try the editor")
    person.selects("big")
    person.types("small")
    person.selects("kitchen")
    person.commands("b")
    person.types(Keys.ENTER)
    person.sees("Filled in")
    for key in ("z", "y", Keys.ENTER):
        person.commands(key)


def translate(person, server, link):
    """Returns the text that was accepted."""
    person.goes_on("Start")
    person.selects(person.text.split()[1])
    person.commands("b")
    person.types(Keys.ENTER)
    person.wait(lambda: any(said in person.driver.page_source for said in ("Filled in", "left open", "Nothing was")))
    while "▢" in person.text:
        person.clicks("Remove blank")
    text = person.adds(" reload")
    person.driver.refresh()
    person.goes_on("Continue")
    assert person.text == text

    person.opens_tab(link)
    person.goes_on("Continue")
    server.kill()
    text = person.adds(" outage")
    person.sees("Your work is kept in this browser")
    person.closes_tab()
    person.sees("This page has stopped")
    server.start()
    person.opens_tab(link)
    person.goes_on("Continue")
    assert person.text == text

    text = person.adds(" closed")
    person.closes_tab()
    typed = lambda: "".join(event.get("text", "") for event in Script(link).look()["events"])  # noqa: E731
    person.wait(lambda: typed().endswith(" closed"))
    person.clicks("Go on in this window")
    person.goes_on("Continue")
    person.commands(Keys.ENTER)
    return text


def answer(person):
    person.sees("Last questions")
    person.types(Keys.TAB + "Größe")
    person.driver.refresh()
    person.wait(lambda: person.text == "Größe")
    person.clicks("Continue")
    person.sees("Thank you")


def main():
    browser, driver = shutil.which("firefox-esr") or shutil.which("firefox"), shutil.which("geckodriver")
    if not browser or not driver:
        sys.exit("Put firefox and geckodriver on PATH.")
    options = webdriver.FirefoxOptions()
    options.binary_location = browser
    options.add_argument("--headless")
    [path] = create(study_file([CONDITION], segments=1, tables=[("questions", COMMENT)]))
    with ServerProcess() as server, webdriver.Firefox(options, webdriver.FirefoxService(driver)) as firefox:
        firefox.get(link := server.address + path)
        pass_the_tutorial(person := Participant(firefox))
        text = translate(person, server, link)
        answer(person)
        version = firefox.capabilities["browserVersion"]
    with Store("mtloop.db") as store:
        events = [one.event for one in editing_events(store, 1)]
        assert [one.event.data["answers"] for one in questionnaire_events(store, 1)] == [{"comment": "Größe"}]
    assert events[-1].data == {"text": text}
    assert {event.kind for event in events} >= {"key", "caret", "edit", "refill", "fill", "pause"}
    print(f"Firefox {version}: the study was finished, with {len(events)} events and the text {text!r}.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        main()
