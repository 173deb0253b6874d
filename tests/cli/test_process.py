"""What shows only in a process of its own."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from mtloop.api.experiments import SAMPLE


def python(*arguments, **environment):
    return subprocess.run([sys.executable, *arguments], env=os.environ | environment, capture_output=True, text=True)


def test_help_imports_nothing_heavy():
    imported = python("-X", "importtime", "-m", "mtloop", "--help").stderr
    assert " typer" in imported
    assert not [name for name in ("torch", "sqlalchemy", "sacrebleu", "numpy", "pydantic") if f" {name}\n" in imported]


@pytest.mark.slow
def test_a_model_that_cannot_be_downloaded_gets_one_sentence(tmp_path):
    done = python("-m", "mtloop", "demo", "--json", HF_HUB_OFFLINE="1", HF_HUB_CACHE=str(tmp_path))
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.splitlines()[-1].startswith("Error: ")
    assert "Traceback" not in done.stderr
    assert not Path("mtloop.db").exists()


@pytest.mark.slow
def test_the_wheel_holds_all_that_the_demo_needs(root, tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=root, check=True)
    [wheel] = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall("site")
    done = python("-m", "mtloop", "demo", "--limit=1", "--json", PYTHONPATH="site")
    printed = json.loads(done.stdout)
    assert [row["failed"] for row in printed["rows"]] == [0] * 5
    assert Path(printed["settings"]["source"]).resolve().parent == tmp_path / "site/mtloop" / SAMPLE.name
    for folder in Path("site/mtloop/systems/weights").glob("*-*-*"):
        assert (folder / "weights.safetensors").stat().st_size <= (5 * 2**20 if folder.name.startswith("ape") else 5e6)
        assert (folder / "README.md").exists()
