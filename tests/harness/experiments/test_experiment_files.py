import re
from pathlib import Path

import pytest
from support import toy

import mtloop
from mtloop.api.checks import planned_checks
from mtloop.harness.experiments.plan import Plan
from mtloop.systems.training.recipe import make_recipe

FILE = """
experiment = "simulate"
systems = ["mine.py:Echo", "outputs:file=other.de,name=other"]
data = "set.csv"
ignore-case = true

[[runs]]
name = "first"

[[runs]]
experiment = "constraints"
system = "mine.py:Echo"
"""


@pytest.fixture
def folder():
    Path("work").mkdir()
    Path("work/mine.py").write_text("class Echo:\n uses = 'source'\n respond = lambda _, all: [r.source for r in all]")
    Path("work/set.csv").write_text("source,reference\nein hund,Ein Hund\nzwei,drei\n")
    Path("work/other.de").write_text("Ein Hund\ndrei\n")
    return Path("work")


def test_runs_share_the_files_settings_and_its_folder(folder, command):
    (folder / "all.toml").write_text(FILE)
    printed = command("run work/all.toml --json").json
    assert [(row["run"], row["system"], round(row["ter"])) for row in printed["rows"]] == [
        (1, "mine.py:Echo", 33),
        (1, "other", 0),
        (2, "mine.py:Echo", 33),
    ]
    assert [run["name"] for run in mtloop.runs()] == ["first", None]
    assert [report.rows[0]["segments"] for report in mtloop.run("work/all.toml", limit=1, db="other.db")] == [1, 1]
    assert len(mtloop.runs(db="other.db")) == 2
    assert command("run work/all.toml --resume").status == 0
    assert len(mtloop.runs()) == 2


@pytest.mark.parametrize(
    ("addition", "message"),
    [
        ("rounds = 2", "run 2: constraints has no setting rounds"),
        ("limt = 2", "run 2: .*unknown key limt"),
        ('data = "absent.csv"', "run 2: .*absent.csv"),
        ("data = 3", "one path"),
        ('data = "$NOT_SET/a.csv"', r"\$NOT_SET is not set"),
        ("[[runs]]\nexperiment = 'study'", "run 3: Set experiment to"),
        ("[[runs]]\nsystems = []", "Name the systems"),
        ("[[runs]]\nsystems = [3]", "not a system"),
        ("[[runs]]\ncolumns = 3", "column"),
        ("[[train]]\nkind = 'ape'", "training 1: Give it a name"),
        ("[train]\nkind = 'ape'", r"under \[\[train\]\]"),
        ("[[train]]\nname = 'a'\nkind = 'ape'\nrecipe = 'absent.toml'", "Cannot read the recipe"),
        ("=", "Cannot read the experiment"),
        (r'data = "C:\Users\set.csv"', "backslash in single quotes"),
        (r'data = "sets\set.csv"', "backslash in single quotes"),
        ('resume = "no"', "run 2: Give resume as true or false"),
        *((f"{key} = true", f"run 2: .*{key} is not a switch") for key in ("limit", "seed", "batch", "workers")),
        ("limit = 1\nLimit = 2", "In work/all.toml, one of the keys"),
        ("[[runs]]\nexperiment = 'Simulate'", "and not 'Simulate'"),
        ("[[runs]]\nsystem = 'outputs:file=absent.de'", "run 3: Cannot read absent.de"),
        ("[[runs]]\nsystem = 'outputs:file=set.csv'", "run 3: set.csv has 3 lines"),
    ],
)
def test_a_mistake_anywhere_is_refused_before_any_run(folder, command, addition, message):
    (folder / "all.toml").write_text(FILE + addition)
    assert re.search(message, command("run work/all.toml").refusal)
    assert not Path("mtloop.db").exists()


@pytest.mark.parametrize("as_given", [str, Path])
def test_the_callers_paths_are_from_where_the_caller_is(folder, as_given):
    (folder / "all.toml").write_text(FILE)
    Path("set.csv").write_text("source,reference\na,a\nb,b\n")
    Path("words.de").write_text("a\nb\n")
    words = as_given("words.de")
    for changes in ({"data": as_given("set.csv")}, {"source": words, "reference": words}):
        report, _ = mtloop.run("work/all.toml", shortlist=words, **changes)
        assert report.rows[0]["ter"] == 0
        assert report.settings["shortlist"] == str(Path("words.de").absolute())


@pytest.mark.parametrize("order", [1, -1])
def test_a_runs_test_set_replaces_the_default_in_either_form(folder, order):
    forms = [("data = 'set.csv'\ncolumns = {source = 1}", 100), ("source = 'other.de'\nreference = 'other.de'", 0)]
    (default, _), (own, _) = forms = forms[::order]
    top = "experiment = 'simulate'\nsystems = ['mine.py:Echo']\n"
    (folder / "all.toml").write_text(f"{top}{default}\n[[runs]]\n[[runs]]\n{own}")
    assert [report.rows[0]["ter"] for report in mtloop.run("work/all.toml")] == [ter for _, ter in forms]


def test_a_missing_file_is_called_that(command):
    assert "absent.toml (No such file or directory): check the path" in command("run absent.toml").refusal


@pytest.mark.slow
def test_a_model_is_trained_once_and_then_used():
    toy.written(toy.pairs(100))
    settings = "\n".join(f"{key} = {value!r}" for key, value in toy.TINY.items())
    files = "source = 'toy.source'\nreference = 'toy.reference'\n"
    Path("toy.toml").write_text(
        f"experiment = 'simulate'\nsystems = ['lcd:model=$tiny,name=lcd']\nlimit = 2\n{files}"
        f"[[train]]\nname = 'tiny'\nkind = 'transformer'\nupdates = 3\n{files}{settings}"
    )
    [first] = mtloop.run("toy.toml")
    written = Path("models/toy/tiny/weights.safetensors").stat().st_mtime_ns
    [second] = mtloop.run("toy.toml")
    assert Path("models/toy/tiny/weights.safetensors").stat().st_mtime_ns == written
    assert first.rows[0]["cost"] == second.rows[0]["cost"] > 0


@pytest.mark.slow
@pytest.mark.data
def test_every_table_is_a_sound_file(root, data, monkeypatch, tmp_path):
    """The trainings take hours, so each is only checked here, and no system is loaded."""
    monkeypatch.setenv("MTLOOP_DATA", str(data))
    monkeypatch.setenv("ESCAPE", "escape")
    monkeypatch.setenv("MEMORIES", str(tmp_path))
    for memory in ("emerson-train", "digitalocean-dev"):
        (tmp_path / f"{memory}.tsv").write_text("The valve is open.\tDas Ventil ist offen.\n")
    checked = []

    def check(kind, output, recipe, resume, device, **settings):
        checked.append(make_recipe(Path(recipe), settings | {"kind": kind}))

    monkeypatch.setattr("mtloop.api.training.train", check)
    monkeypatch.setattr(Plan, "carry_out", lambda plan: mtloop.Report(run=None, settings={}, rows=[]))
    monkeypatch.setattr("mtloop.api.experiments.planned_checks", lambda *given: planned_checks(*given) and list)
    runs = {file.stem: len(mtloop.run(file, limit=1)) for file in (root / "recipes" / "tables").glob("*.toml")}
    assert {"ape-table-1": 1, "ape-table-2": 1, "ape-table-3": 2, "bitiimt-table-2": 3}.items() <= runs.items()
    assert {recipe.examples for recipe in checked} == {"raw", "synthetic", "augmented"}
    assert all(path.exists() for recipe in checked for path in recipe.corpora[0].paths)
