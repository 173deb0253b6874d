"""Test processes that collect different names stop the whole run.

A name that holds a process's id or the order of a set does so at once, as xdist compares its processes. One that holds
the time does so rarely, because they start together. So the tests are collected once more here, later.
"""

import contextlib
import sys
from pathlib import Path
from unittest.mock import patch

import pytest

TESTS = Path(__file__).parent
OUR_PACKAGES = {TESTS.name, *(path.stem for path in TESTS.iterdir())}


def names_in(files, root):
    """The files and all that they import from tests/ run anew. Libraries stay loaded, which saves most of the time."""
    names = set()

    class Listener:
        def pytest_itemcollected(self, item):
            names.add(item.nodeid)

    options = ["--collect-only", "-qq", "-pno:cacheprovider", "-pno:faulthandler", "-pno:unraisableexception"]
    with patch.dict(sys.modules), patch.object(sys, "path", [*sys.path]), contextlib.chdir(root):
        for name in [name for name in sys.modules if name.partition(".")[0] in OUR_PACKAGES]:
            del sys.modules[name]
        assert pytest.main([*options, "--import-mode=importlib", *files], [Listener()]) == pytest.ExitCode.OK
    return names


@pytest.mark.slow
def test_a_later_collection_gives_the_same_names(request, root):
    items = request.session.items
    assert not {item.nodeid for item in items} - names_in(sorted({str(item.path) for item in items}), root)


def test_a_name_that_holds_the_time_is_found(tmp_path):
    (tmp_path / "test_timed.py").write_text(
        "import time, pytest\n@pytest.mark.parametrize('when', ['fixed', time.time_ns()])\ndef test_it(when): pass"
    )
    first, later = (names_in(["test_timed.py"], tmp_path) for _ in range(2))
    assert (len(first), first & later) == (2, {"test_timed.py::test_it[fixed]"})
