import os
import shutil
from functools import cache

import pytest
from filelock import FileLock
from support.stores import dashboard, fill_store, open_page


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
def address(filled):
    with dashboard("--db", filled) as (served, _):
        yield served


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
def visit(page, address):
    asked = []
    page.on("request", lambda request: asked.append(request.url))

    def visited(path, wanted=None):
        open_page(page, f"{address}/{path}", wanted)
        assert not page.get_by_test_id("stException").all_inner_texts()
        return page.get_by_test_id("stMain")

    yield visited
    assert not [url for url in asked if not url.startswith((address, "data:", "blob:", "about:"))]
