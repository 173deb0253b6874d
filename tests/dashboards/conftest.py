import os
import shutil
from contextlib import ExitStack, chdir
from functools import cache
from pathlib import Path

import pytest
from filelock import FileLock
from support.stores import dashboard, fill_store, open_page
from support.studying import with_made_up_kind

from mtloop.harness.plugins import names


@pytest.fixture(scope="session")
def filled(tmp_path_factory):
    """Filling is slow, so one test process does it, and each gets a copy."""
    own = tmp_path_factory.getbasetemp()
    original = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "filled"
    with FileLock(original.with_suffix(".lock")):
        if not original.exists():
            fill_store(tmp_path_factory.mktemp("filling")).parent.rename(original)
    return shutil.copytree(original, own / "store") / "mtloop.db"


@pytest.fixture(scope="session")
def link(tmp_path_factory):
    """The store of the one dashboard that the tests share. Each test points it at the store that it needs."""
    return tmp_path_factory.mktemp("served") / "mtloop.db"


@pytest.fixture(scope="session")
def address(link):
    with ExitStack() as running:
        with chdir(link.parent):
            served, _ = running.enter_context(dashboard())
        yield served


@pytest.fixture
def made_up_kind(monkeypatch):
    monkeypatch.setattr(names, "entry_points", with_made_up_kind)


@cache
def _context(browser):
    """One for all tests, so that Streamlit's scripts are fetched and compiled once."""
    return browser.new_context()


@pytest.fixture
def page(browser):
    with _context(browser).new_page() as tab:
        errors = []
        tab.on("pageerror", lambda error: errors.append(error))
        yield tab
        assert not errors


@pytest.fixture
def visit_own(page, address, link):
    """Opens a page on the test's own mtloop.db."""
    asked = []
    page.on("request", lambda request: asked.append(request.url))

    def visited(path, wanted=None):
        open_page(page, f"{address}/{path}", wanted)
        assert not page.get_by_test_id("stException").all_inner_texts()
        return page.get_by_test_id("stMain")

    link.unlink(missing_ok=True)
    link.symlink_to(Path("mtloop.db").resolve())
    yield visited
    assert not [url for url in asked if not url.startswith((address, "data:", "blob:", "about:"))]


@pytest.fixture
def visit(visit_own, link, filled):
    """Opens a page on the filled store."""
    link.unlink()
    link.symlink_to(filled)
    return visit_own
