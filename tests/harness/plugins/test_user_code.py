import re
import sys
from pathlib import Path

import pytest
from support.scripted import stored_dialogues

import mtloop
from mtloop import InputError
from mtloop.harness.plugins.systems import NamedSystem

MINE = """
from dataclasses import dataclass

@dataclass
class Inner:
    value: "int" = 1

class Mine:
    uses = "source"

    def __init__(self, pair, word="x", times=1, loud=False):
        self.text = " ".join([word.upper() if loud else word] * times + [pair.target])

    def respond(self, requests):
        return [self.text for _ in requests]

    def close(self):
        open("closed", "a").write("x")
"""


def test_the_readme_example_is_short_and_goes_through_everything(root, command):
    example = re.search(r"```python\n(class MySystem.*?)```", (root / "README.md").read_text(), re.S)[1]
    assert example.count("\n") <= 15
    Path("my_system.py").write_text(example)
    Path("set.tsv").write_text("source\treference\tdraft\nThe old dog barks\tDer alte Hund bellt\tDer Hund bellt\n")
    for experiment in ("constraints", "simulate", "replay"):
        rows = command(experiment, "--system my_system.py:MySystem --data set.tsv --json").rows
        assert {(row["failed"], row["kept"]) for row in rows} == {(0, 1)}
    texts = [past.text for past in stored_dialogues(2)[0][0].rounds]
    assert texts[:2] == ["The old dog barks", "Der old dog barks"]


@pytest.mark.parametrize("name", ["{}.py:Mine", "{}:Mine", "python:class={}.py:Mine", "PYTHON: class={}:Mine"])
@pytest.mark.parametrize(("options", "text"), [("", "x de"), (",word=y,times=2,loud=false", "y y de")])
def test_every_spelling_loads_it_with_typed_options_and_closes_it(name, options, text):
    Path("mine.py").write_text(MINE)
    assert mtloop.translate(name.format("mine") + options, "a")[0].text == text
    assert Path("closed").read_text() == "x"


def test_it_may_import_its_neighbours_and_hides_no_library():
    Path("my models").mkdir()
    Path("my models/neighbour_of_json.py").write_text(MINE)
    Path("my models/json.py").write_text("import json\nassert json.loads\nfrom neighbour_of_json import Mine")
    assert mtloop.translate("my models/json.py:Mine", "a")[0].text == "x de"


def test_an_object_of_the_caller_stays_open():
    Path("mine.py").write_text(MINE)
    mtloop.simulate(mtloop.load_system("mine.py:Mine"), ["a"], ["b"])
    assert not Path("closed").exists()


def test_a_run_is_not_resumed_with_changed_code():
    Path("mine.py").write_text(MINE)
    mtloop.simulate("mine.py:Mine", ["a"], ["b"])
    Path("mine.py").write_text(MINE.replace('"x"', '"y"'))
    with pytest.raises(InputError, match="has changed since run 1"):
        mtloop.simulate("mine.py:Mine", ["a"], ["b"], resume=True)


@pytest.mark.parametrize(
    ("code", "name", "message"),
    [
        (MINE, "absent.py:Mine", "no file absent.py"),
        (MINE, "absent.module:Mine", "no module absent.module"),
        (MINE, "mine.py:Main", "has no Main: choose from Inner, Mine"),
        (MINE, "mine.py:Inner", "give it a method respond"),
        (MINE, "mine.py:Mine,loud=maybe", "cannot take loud=maybe"),
        (MINE, "python:name=x", "write python:class="),
        (MINE, "python:class=mine.py", "names no class"),
        ("\nimport absent_library", "mine.py:Mine", r"line 2 of mine.py \(ModuleNotFoundError"),
        ("\nimport absent_library", "mine:Mine", r"line 2 of mine.py \(ModuleNotFoundError"),
        ("class Mine(:", "mine.py:Mine", "SyntaxError"),
        ("raise SystemExit(3)", "mine.py:Mine", "SystemExit"),
        ("class Mine:\n def __init__(self):\n  1 / 0", "mine.py:Mine", r"line 3 of mine.py \(ZeroDivisionError"),
        ("class Mine:\n def __init__(self, size): ...", "mine.py:Mine", "write mine.py:Mine,size=VALUE"),
        ("class Mine:\n def __init__(self): self.uses = 'draft'\n respond = print", "mine.py:Mine", "works on drafts"),
    ],
)
def test_mistakes_are_named_and_store_nothing(code, name, message):
    Path("mine.py").write_text(code)
    with pytest.raises(InputError, match=message):
        mtloop.simulate(name, ["a"], ["b"])
    assert not Path("mtloop.db").exists()


def test_an_installed_package_adds_a_kind(monkeypatch, tmp_path):
    Path("mine.py").write_text(MINE)
    Path("mine-1.dist-info").mkdir()
    Path("mine-1.dist-info/METADATA").write_text("Name: mine\nVersion: 1\n")
    Path("mine-1.dist-info/entry_points.txt").write_text("[mtloop.systems]\nMyKind = mine:Mine\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert NamedSystem.parse("MyKind:times=2").options == {"times": 2}
    assert mtloop.translate("mykind:times=2", "a")[0].text == "x x de"


@pytest.mark.parametrize(
    "words",
    [
        "constraints --system mine.py:Mine --source a --reference a",
        "simulate --system mine.py:Mine --source a --reference a",
        "replay --system mine.py:Mine --source a --draft a --reference a",
        "bench --system mine.py:Mine --peer none --source a --reference a",
        "run a.toml",
    ],
)
def test_what_a_class_prints_stays_out_of_the_results(command, words):
    Path("mine.py").write_text(MINE.replace("        return [self", "        print('chatter')\n        return [self"))
    Path("a").write_text("One two three.\n")
    Path("a.toml").write_text('experiment = "simulate"\nsystems = ["mine.py:Mine"]\nsource = "a"\nreference = "a"')
    done = command(f"{words} --json")
    assert done.rows[0]["failed"] == 0
    assert "chatter" in done.err


def test_an_async_class_and_a_bare_address_are_told_what_to_write():
    Path("mine.py").write_text(MINE.replace("def respond", "async def respond"))
    for name, advice in (("mine.py:Mine", "asyncio.run"), ("https://127.0.0.1:1/", "http:url=")):
        with pytest.raises(InputError, match=advice):
            mtloop.load_system(name)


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


def write_project(folder, files):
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
        write_project(folder, {"mine.py": system} | modules)
    with pytest.raises(InputError, match=r"imports twin.*would get \S*old.* in place of \S*new"):
        mtloop.simulate(["old/mine.py:Mine", "new/mine.py:Mine"], ["a"], ["new"])


def test_namesakes_that_are_not_imported_do_no_harm():
    for folder in ("old", "new"):
        system = SYSTEM.format(top="import json\nfrom twin_FOLDER import TEXT", inner="")
        files = {"mine.py": system, "twin.py": "", "json.py": "", f"twin_{folder}/text.py": "TEXT = 'FOLDER'"}
        write_project(folder, files | {f"twin_{folder}/__init__.py": "from .text import TEXT"})
    report = mtloop.simulate(["old/mine.py:Mine", "new/mine.py:Mine"], ["a"], ["new"])
    assert [row["ter"] for row in report.rows] == [100, 0]
