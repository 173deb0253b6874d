"""The post-edits of MLQE-PE (Fomicheva et al. 2020), from fixed commits of its repository."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.harness.data.dataset import Account, Dataset, Record
from mtloop.harness.data.downloading import cache_folder, download, staging, unpack
from mtloop.harness.data.lines import read_aligned

REPOSITORY = "https://raw.githubusercontent.com/sheffieldnlp/mlqe-pe"
VERSIONS = {  # the commit, and the shared tasks that used its post-edits
    "mlqe-pe": ("2a670a1140416cf80507b5a829659383c878feb8", "WMT21"),
    "mlqe-pe/wmt20": ("42de721ec53eafabdc6b96bfb8aac00375115431", "WMT20"),
}
CHECKSUMS = {  # see `checksum`
    ("mlqe-pe/dev", "en-de"): "362cd170441e62363ee6b5cdd288babed242506a45eebe3b9d6b922b818950c8",
    ("mlqe-pe/dev", "en-zh"): "781c897eb2cd9f1d02b21bd027d3e251e464ac4128ec7d9f7c25ad4df66c5607",
    ("mlqe-pe/train", "en-de"): "f7c1cd4d41163e79742169bd13c974cad18599699047fa179dbcc592865c3582",
    ("mlqe-pe/wmt20/dev", "en-de"): "1fce34db887593b89bbddea1ef278562b33c6eb40d613b661b7fb9d42a48bd52",
    ("mlqe-pe/wmt20/train", "en-de"): "53d0e5887b01461047dfc24bc45b19b6757a0393018179894ea1ad69bd42144c",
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
    records = (Record(source, reference, draft) for source, draft, reference in _rows(files))
    return Dataset(name, Account("MLQE-PE", notes, tokenized=True), records)


def checksum(files: Sequence[Path]) -> str | None:
    """SHA-256 of each segment's lines in turn, with one space between words and LF after each. None if unreadable."""
    digest = hashlib.sha256()
    try:
        for row in _rows(files):
            digest.update("".join(f"{' '.join(line.split())}\n" for line in row).encode())
    except InputError:
        return None
    return digest.hexdigest()


def _rows(files: Sequence[Path]) -> Iterator[tuple[str, ...]]:
    return filter(any, read_aligned(files))


def _fetch(address: str, files: Sequence[Path], expected: str) -> None:
    with staging(files[0].parent, "MTLOOP_CACHE") as scratch:
        download(address, scratch / "archive.tar.gz")
        members = {path.name: path for path in unpack(scratch / "archive.tar.gz", scratch / "members", address)}
        fetched = [members[path.name] for path in files if path.name in members]
        if checksum(fetched) != expected:
            raise InputError(f"The text in {address} does not have its checksum: try again, or use another mirror.")
        for new, path in zip(fetched, files, strict=True):
            new.replace(path)
