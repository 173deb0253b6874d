import sys
from pathlib import Path

import pytest

import mtloop
from mtloop import InputError

SYSTEM = """{top}
class Mine:
    uses = "source"

    def respond(self, requests):
        {inner}
        return [TEXT] * len(requests)
"""


@pytest.fixture(autouse=True)
def forgetting_packages():
    """One without __init__.py has no file, by which other modules are found and forgotten."""
    yield
    for name in [name for name in sys.modules if name.startswith("twin")]:
        del sys.modules[name]


def write(folder, files):
    for name, code in files.items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_text(code.replace("FOLDER", folder))


@pytest.mark.parametrize("lazy", [False, True])
@pytest.mark.parametrize(
    ("statement", "files"),
    [
        ("from twin import TEXT", ["twin.py"]),
        ("import twin as t; TEXT = t.TEXT", ["twin.py"]),
        ("from twin import TEXT", ["twin/__init__.py"]),
        ("from twin.model import TEXT", ["twin/model.py"]),
        ("from twin import model; TEXT = model.TEXT", ["twin/model.py"]),
        ("from twin_FOLDER import TEXT", ["twin.py"]),
    ],
)
def test_two_copies_of_a_project_never_share_a_module_unnoticed(statement, files, lazy):
    system = SYSTEM.format(top="" if lazy else statement, inner=statement if lazy else "")
    for folder in ("old", "new"):
        modules = dict.fromkeys(files, "TEXT = 'FOLDER'") | {f"twin_{folder}.py": "from twin import TEXT"}
        write(folder, {"mine.py": system} | modules)
    with pytest.raises(InputError, match=r"imports twin.*would get \S*old.* in place of \S*new"):
        mtloop.simulate(["old/mine.py:Mine", "new/mine.py:Mine"], ["a"], ["new"])


def test_namesakes_that_are_not_imported_do_no_harm():
    for folder in ("old", "new"):
        system = SYSTEM.format(top="import json\nfrom twin_FOLDER import TEXT", inner="")
        files = {"mine.py": system, "twin.py": "", "json.py": "", f"twin_{folder}/text.py": "TEXT = 'FOLDER'"}
        write(folder, files | {f"twin_{folder}/__init__.py": "from .text import TEXT"})
    report = mtloop.simulate(["old/mine.py:Mine", "new/mine.py:Mine"], ["a"], ["new"])
    assert [row["ter"] for row in report.rows] == [100, 0]
