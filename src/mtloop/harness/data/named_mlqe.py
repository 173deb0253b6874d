"""The post-edits of MLQE-PE (Fomicheva et al. 2020), from fixed commits of its repository."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from mtloop.harness.data.dataset import Account, Dataset, Record
from mtloop.harness.data.downloading import cache_folder, download, staging, unpack
from mtloop.harness.errors import InputError
from mtloop.harness.lines import read_aligned, read_lines
from mtloop.harness.pair import Pair

REPOSITORY = "https://raw.githubusercontent.com/sheffieldnlp/mlqe-pe"
VERSIONS = {  # the commit, and the shared tasks that used its post-edits
    "mlqe-pe": ("2a670a1140416cf80507b5a829659383c878feb8", "WMT21"),
    "mlqe-pe/wmt20": ("42de721ec53eafabdc6b96bfb8aac00375115431", "WMT20"),
}
CHECKSUMS = {  # see `checksum`
    ("mlqe-pe/dev", "en-de"): "aeadab5c042cba90743fc7b842d06eca7e0fdbd59adcce5a2831c0dd67f6ebae",
    ("mlqe-pe/dev", "en-zh"): "886deec1c9d756acd1cc2d656ee91f45bdfba6054fa4e5b79ab689d7378a11fa",
    ("mlqe-pe/train", "en-de"): "945454a62325086111eb58d273ab08953346d323aa52efea24f51cc0f007f35e",
    ("mlqe-pe/wmt20/dev", "en-de"): "197bd7c042d6cf4ec98d6e54ae3d345bb5cfa17f21cd41c214e7666df4c9cbc1",
    ("mlqe-pe/wmt20/train", "en-de"): "353f9657fb2722a08fc6edef46f7c8e63798e4817e05b01718e6ec0a3e9c9fe9",
}
SIDES = "src", "mt", "pe"


def open_mlqe(name: str, pair: Pair) -> Dataset | None:
    name = f"{name}/dev" if name in VERSIONS else name
    pairs = [offered for known, offered in CHECKSUMS if known == name]
    if not pairs:
        return None
    if str(pair) not in pairs:
        raise InputError(f"The set {name} is not offered for {pair}: give --pair one of {', '.join(pairs)}.")
    version, _, split = name.rpartition("/")
    commit, task = VERSIONS[version]
    address = f"{REPOSITORY}/{commit}/data/post-editing/{split}/{pair}-{split}.tar.gz"
    files = [cache_folder() / "mlqe-pe" / commit / str(pair) / f"{split}.{side}" for side in SIDES]
    expected = CHECKSUMS[name, str(pair)]
    if checksum(files) != expected:
        _fetch(address, files, expected)
    notes = [f"These are the post-edits of {task}, from {address}.", "The reference is the post-edit of the draft."]
    records = (Record(source, reference, draft) for source, draft, reference in read_aligned(files))
    return Dataset(name, Account("MLQE-PE", notes, tokenized=True), records)


def checksum(files: Sequence[Path]) -> str | None:
    """SHA-256 of the files' lines joined by LF, with one space between words. None if a file cannot be read."""
    digest, separator = hashlib.sha256(), ""
    try:
        for line in (line for path in files for line in read_lines(path) if line):
            digest.update((separator + " ".join(line.split())).encode())
            separator = "\n"
    except InputError:
        return None
    return digest.hexdigest()


def _fetch(address: str, files: Sequence[Path], expected: str) -> None:
    with staging(files[0].parent, "MTLOOP_CACHE") as scratch:
        download(address, scratch / "archive.tar.gz")
        members = {path.name: path for path in unpack(scratch / "archive.tar.gz", scratch / "members", address)}
        fetched = [members[path.name] for path in files if path.name in members]
        if checksum(fetched) != expected:
            raise InputError(f"The text in {address} does not have its checksum: try again, or use another mirror.")
        for new, path in zip(fetched, files, strict=True):
            new.replace(path)
