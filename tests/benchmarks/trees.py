"""Copies of mtloop's source to compare: of a revision, or of the working tree. The repository is only read."""

import io
import shutil
import subprocess
import tomllib
import zipfile
from pathlib import Path

from mtloop import InputError

ROOT = Path(__file__).resolve().parents[2]


def export(revision, folder, root=ROOT):
    command = ["git", "-C", root, "archive", "--format=zip", "--end-of-options", revision, "src", "pyproject.toml"]
    archive = subprocess.run(command, capture_output=True)
    if archive.returncode:
        said = " ".join(archive.stderr.decode(errors="replace").split())
        raise InputError(f"git cannot export {revision!r} ({said}): name a commit, branch or tag.")
    with zipfile.ZipFile(io.BytesIO(archive.stdout)) as files:
        files.extractall(folder)
    return _with_metadata(folder)


def snapshot(folder, root=ROOT):
    """A copy, so that an edit during the comparison does not reach its later processes."""
    shutil.copytree(root / "src", folder / "src", ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(root / "pyproject.toml", folder)
    return _with_metadata(folder)


def _with_metadata(folder):
    """Kinds are found through entry points. These hide the installed ones, which may be another revision's."""
    project = tomllib.loads((folder / "pyproject.toml").read_text("utf-8"))["project"]
    name, version = project["name"], project["version"]
    metadata = folder / "src" / f"{name}-{version}.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n", "utf-8")
    lines = []
    for group, points in project.get("entry-points", {}).items():
        lines += [f"[{group}]", *(f"{key} = {target}" for key, target in points.items())]
    (metadata / "entry_points.txt").write_text("\n".join(lines), "utf-8")
    return folder / "src"
