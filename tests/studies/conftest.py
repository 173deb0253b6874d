import shutil
from contextlib import ExitStack

import pytest
from studying import MadeUp, create, serving, study_file

from mtloop.harness import naming


@pytest.fixture(autouse=True)
def made_up_kind(monkeypatch):
    installed = naming.kinds()
    monkeypatch.setattr(naming, "kinds", lambda: installed | {"made-up": lambda: MadeUp})


@pytest.fixture
def system():
    return MadeUp()


@pytest.fixture
def links(system):
    """Creates and serves a study."""
    with ExitStack() as servers:

        def served(conditions, patience=30, **keys):
            paths = create(study_file(conditions, **keys))
            address = servers.enter_context(serving(system, patience=patience))
            return [address + path for path in paths]

        yield served


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not (path := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser):
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        errors = []
        context.on("weberror", lambda error: errors.append(error.error))
        yield context.new_page()
        assert not errors
