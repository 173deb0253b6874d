import asyncio
import gc
import io
import json
import os
import shutil
import signal
import sys
import threading
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from support import postgres

from mtloop import cli

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")
# A shell's background job ignores Ctrl-C, and so would the commands that the tests send it to.
signal.signal(signal.SIGINT, signal.default_int_handler)
# A test process holds millions of objects of torch, transformers and pytest, which each full collection would visit.
gc.set_threshold(50_000, 20, 20)

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.get("MTLOOP_DATA", ROOT.parent / "shared" / "data")).resolve()
# The shell is Chromium without its windows and menus, which are most of the work of opening a page.
BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="Fail any test that skips, but for those that need a GPU.")


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("also_on_postgresql"):
        kinds = ["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)]
        metafunc.parametrize("kind_of_store", kinds, indirect=True)


def pytest_make_parametrize_id(val, argname):
    # Every test process must collect the same names, and the bytes of a gzip or zip file hold the time of day.
    # A text that tries a limit is too long for a name.
    return argname if isinstance(val, bytes) or (isinstance(val, str) and len(val) > 200) else None


def pytest_runtest_setup(item):
    if item.get_closest_marker("data") and not DATA.is_dir():
        pytest.skip("needs the public data: see docs/results/method.md, and set MTLOOP_DATA")
    if item.get_closest_marker("cuda"):
        import torch

        if not torch.cuda.is_available():
            pytest.skip("needs a GPU")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips") and not item.get_closest_marker("cuda"):
        report.outcome, report.longrepr = "failed", f"May not skip: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    """What a test imports from there is forgotten after it."""
    monkeypatch.chdir(tmp_path)
    paths, modules = [*sys.path], {*sys.modules}
    yield
    sys.path[:] = [path for path in sys.path if path in paths or not str(path).startswith(str(tmp_path))]
    for name in {*sys.modules} - modules:
        if str(vars(sys.modules[name]).get("__file__")).startswith(str(tmp_path)):
            del sys.modules[name]


@pytest.fixture(scope="session")
def postgresql():
    if not postgres.programs():
        pytest.skip("needs PostgreSQL's initdb, on PATH or where Debian puts it")
    with postgres.running() as server:
        yield server


@pytest.fixture(autouse=True)
def kind_of_store(request, monkeypatch):
    """On PostgreSQL, each file that a test names as a database stands for a new schema."""
    if getattr(request, "param", None) != "postgresql":
        yield "sqlite"
        return
    from support.studying import ServerProcess

    from mtloop.harness.store import database

    urls, lock = defaultdict(request.getfixturevalue("postgresql").new_schema), threading.Lock()

    def url_for(location):
        with lock:
            return urls[Path(database.path_of(os.fspath(location))).resolve()]

    backend_for, serve = database._backend_for, ServerProcess.__init__
    monkeypatch.setattr(database, "_backend_for", lambda location: backend_for(url_for(location)))
    monkeypatch.setattr(ServerProcess, "__init__", lambda server, db="mtloop.db": serve(server, url_for(db)))
    yield "postgresql"
    assert not any(path.exists() for path in urls)


@pytest.fixture(scope="session")
def data():
    return DATA


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture
def write():
    def written(name, lines):
        Path(name).write_bytes("".join(f"{line}\n" for line in lines).encode())
        return name

    return written


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    @property
    def rows(self):
        return self.json["rows"]

    @property
    def refusal(self):
        """The one sentence of a command that was given bad input."""
        assert (self.status, self.out, self.err.count("\n")) == (2, "", 1), self.err
        return self.err


@pytest.fixture
def command(capsys, monkeypatch):
    def run(*arguments, stdin=""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        words = [word for one in arguments for word in (one.split() if isinstance(one, str) else [str(one)])]
        capsys.readouterr()
        return Outcome(cli.run(words), *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def chromium():
    """The browser, and Playwright's event loop."""
    from playwright.sync_api import sync_playwright

    if not (path := next(filter(None, map(shutil.which, BROWSERS)), None)):
        pytest.skip("needs Chromium on PATH")
    options = ["--disable-gpu", "--disable-software-rasterizer"]  # no page needs a GPU, and emulating one is slow
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=options), (loop := asyncio.get_running_loop())
        asyncio._set_running_loop(loop)


@pytest.fixture(scope="module")
def browser(chromium):
    """Playwright marks its loop as running in this thread, which would stop `asyncio.run` in other files' tests."""
    launched, loop = chromium
    asyncio._set_running_loop(loop)
    yield launched
    asyncio._set_running_loop(None)


@pytest.fixture
def page(browser):
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        errors = []
        context.on("weberror", lambda error: errors.append(error.error))
        yield context.new_page()
        assert not errors
