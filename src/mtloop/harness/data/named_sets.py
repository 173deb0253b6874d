"""Test sets that are asked for by name: sacrebleu's and MLQE-PE, and which of them the shipped weights have seen."""

import hashlib
import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.harness.data.dataset import Account, Dataset, Record
from mtloop.harness.data.downloads import cache_folder, download, staging, unpack
from mtloop.harness.data.lines import read_aligned, read_lines

log = logging.getLogger(__name__)

_NOTES = {"wmt14": "This is the filtered set of the WMT14 evaluation, and wmt14/full is the whole."}

# The post-edits of MLQE-PE (Fomicheva et al. 2020) come from fixed commits of its repository.
_REPOSITORY = "https://raw.githubusercontent.com/sheffieldnlp/mlqe-pe"
_VERSIONS = {  # the commit, and the shared tasks that used its post-edits
    "mlqe-pe": ("2a670a1140416cf80507b5a829659383c878feb8", "WMT21"),
    "mlqe-pe/wmt20": ("42de721ec53eafabdc6b96bfb8aac00375115431", "WMT20"),
}
CHECKSUMS = {  # see `_checksum`
    ("mlqe-pe/dev", "en-de"): "362cd170441e62363ee6b5cdd288babed242506a45eebe3b9d6b922b818950c8",
    ("mlqe-pe/dev", "en-zh"): "781c897eb2cd9f1d02b21bd027d3e251e464ac4128ec7d9f7c25ad4df66c5607",
    ("mlqe-pe/train", "en-de"): "f7c1cd4d41163e79742169bd13c974cad18599699047fa179dbcc592865c3582",
    ("mlqe-pe/wmt20/dev", "en-de"): "1fce34db887593b89bbddea1ef278562b33c6eb40d613b661b7fb9d42a48bd52",
    ("mlqe-pe/wmt20/train", "en-de"): "53d0e5887b01461047dfc24bc45b19b6757a0393018179894ea1ad69bd42144c",
}
_SIDES = "src", "mt", "pe"


class Exposure(NamedTuple):
    weights: str
    sets: re.Pattern[str]
    how: str  # the weights saw them
    unseen: str  # a set to report on instead


# The news text is "the WMT test sets of other years", so every year but the two that were taken out of it is suspect.
_NEWS = re.compile(r"wmt(?!1[34]\b)(0[89]|1\d|2[0-3])(/.*)?")
_TUNING = re.compile("wmt13")
_WIKIPEDIA = re.compile(r"mlqe-pe(/wmt20)?/train")  # the same sources and drafts
SEEN = (  # new weights need their rows here
    Exposure("bitiimt-en-de", _NEWS, "were trained on WMT test sets, which may include", "wmt14/full"),
    Exposure("bitiimt-en-fr", _NEWS, "were trained on WMT test sets, which may include", "wmt14/full"),
    Exposure("infill-en-de", _NEWS, "were trained on WMT test sets, which may include", "wmt14/full"),
    Exposure("infill-en-fr", _NEWS, "were trained on WMT test sets, which may include", "wmt14/full"),
    Exposure("infill-en-de", _TUNING, "were tuned on", "wmt14/full"),
    Exposure("infill-en-fr", _TUNING, "were tuned on", "wmt14/full"),
    Exposure("ape-en-de", _WIKIPEDIA, "were trained and tuned on sentences of", "mlqe-pe/dev"),
    Exposure("ape-en-de", _TUNING, "were tuned on", "mlqe-pe/dev"),
    Exposure("ape-en-de", _NEWS, "were trained on a sample of WMT test sets, which may include", "mlqe-pe/dev"),
)


def open_named(name: str, pair: Pair) -> Dataset | None:
    """The set, which is downloaded unless it is cached, or None if no set has this name."""
    if not re.fullmatch(r"(wmt|iwslt|mtedx|multi30k|mtnt|mlqe-pe)[\w./-]*", name, re.IGNORECASE):
        return None
    plain = pair.without_varieties()
    dataset = _open_mlqe(name.lower(), plain) or _open_sacrebleu(name.lower(), plain)
    if dataset and plain != pair:
        log.warning(
            "The set %s is in %s, and names no region or script: make sure that it suits %s.", name, plain, pair
        )
    return dataset


def seen_in_training(name: str, pair: Pair, provenance: Mapping[str, Any]) -> str | None:
    """A warning if the system with this provenance has shipped weights that were trained or tuned on the set."""
    models = provenance.get("models")
    members = models if isinstance(models, list | tuple) else ()  # a user's system may put anything there
    used = [member.get("model") for member in members if isinstance(member, Mapping)]
    for weights, sets, how, unseen in SEEN:
        languages = set(weights.split("-")[1:])
        if f"shipped {weights}" in used and sets.fullmatch(name.lower()) and {pair.source, pair.target} == languages:
            return f"The shipped {weights} weights {how} {name}, so they may score too well: report on {unseen}."
    return None


def _open_sacrebleu(name: str, pair: Pair) -> Dataset | None:
    """With sacrebleu's addresses, checksums, cache and conversion to text."""
    from sacrebleu.dataset import DATASETS  # slow, and not needed to read a file

    known: Any = next((known for spelled, known in DATASETS.items() if spelled.lower() == name), None)
    if known is None:
        return None
    if str(pair) not in known.langpairs:
        raise InputError(
            f"The set {known.name} has no {pair}: give --pair one of {', '.join(sorted(known.langpairs))}."
        )
    for address, md5 in zip(known.data, known.md5, strict=True):
        _fetch_archive(address, md5, Path(known._rawdir, known._get_tarball_filename(address)))
    columns = _sacrebleu_columns(known, str(pair))
    notes = [f"It comes through sacrebleu, from {', '.join(known.data)}."]
    notes += [_NOTES[name]] if name in _NOTES else []
    return Dataset(known.name, Account("sacrebleu", notes), _sacrebleu_records(columns))


def _fetch_archive(address: str, md5: str, archive: Path) -> None:
    """Leaves what sacrebleu's download would. That one has no timeout, keeps a bad file, and exits the process."""
    if _md5(archive) == md5:
        return
    with staging(archive.parent, "SACREBLEU") as scratch:
        download(address, fetched := scratch / archive.name)
        if _md5(fetched) != md5:
            raise InputError(f"{address} does not have sacrebleu's checksum: try again, or use another mirror.")
        if archive.name.endswith((".tar.gz", ".tgz", ".zip")):
            for member in dict.fromkeys(unpack(fetched, scratch / "members", address)):
                place = archive.parent / member.relative_to(scratch / "members")
                place.parent.mkdir(parents=True, exist_ok=True)
                member.replace(place)
        fetched.replace(archive)  # last, as sacrebleu takes it to mean that the members are there


def _md5(path: Path) -> str | None:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
    except OSError:
        return None


def _sacrebleu_columns(known: Any, pair: str) -> list[list[str]]:
    """Documents, sources, and each reference."""
    damaged = InputError(f"The copy of {known.name} in {known._outdir} is damaged: delete that folder and try again.")
    try:
        files = dict(zip(known.fieldnames(pair), known.get_files(pair), strict=True))
        # sacrebleu lists the references of an XML set in an order that changes from one start to the next.
        references = sorted(known.get_reference_files(pair))
    except (OSError, SyntaxError, UnicodeError):
        raise damaged from None
    if not references:
        raise InputError(f"sacrebleu names no reference for {pair} in {known.name}: choose another set.")
    columns = [list(read_lines(Path(path))) for path in (files["src"], *references)]
    documents = list(read_lines(Path(files["docid"]))) if "docid" in files else [""] * len(columns[0])
    if not documents or any(len(column) != len(documents) for column in columns):
        raise damaged
    return [documents, *columns]


def _sacrebleu_records(columns: list[list[str]]) -> Iterator[Record]:
    for document, source, *references in zip(*columns, strict=True):
        # A translator may have done only some of the documents.
        first, *others = [reference for reference in references if reference] or [""]
        yield Record(source, first, document=document or None, other_references=tuple(others))


def _open_mlqe(name: str, pair: Pair) -> Dataset | None:
    name = f"{name}/dev" if name in _VERSIONS else name
    pairs = [offered for known, offered in CHECKSUMS if known == name]
    if not pairs:
        return None
    if str(pair) not in pairs:
        raise InputError(f"The set {name} is not offered for {pair}: give --pair one of {', '.join(pairs)}.")
    version, _, split = name.rpartition("/")
    commit, task = _VERSIONS[version]
    address = f"{_REPOSITORY}/{commit}/data/post-editing/{split}/{pair}-{split}.tar.gz"
    files = [cache_folder() / "mlqe-pe" / commit / str(pair) / f"{split}.{side}" for side in _SIDES]
    expected = CHECKSUMS[name, str(pair)]
    if _checksum(files) != expected:
        _fetch_mlqe(address, files, expected)
    notes = [f"These are the post-edits of {task}, from {address}.", "The reference is the post-edit of the draft."]
    records = (Record(source, reference, draft) for source, draft, reference in _mlqe_rows(files))
    return Dataset(name, Account("MLQE-PE", notes, tokenized=True), records)


def _checksum(files: Sequence[Path]) -> str | None:
    """SHA-256 of each segment's lines in turn, with one space between words and LF after each. None if unreadable."""
    digest = hashlib.sha256()
    try:
        for row in _mlqe_rows(files):
            digest.update("".join(f"{' '.join(line.split())}\n" for line in row).encode())
    except InputError:
        return None
    return digest.hexdigest()


def _mlqe_rows(files: Sequence[Path]) -> Iterator[tuple[str, ...]]:
    return filter(any, read_aligned(files))


def _fetch_mlqe(address: str, files: Sequence[Path], expected: str) -> None:
    with staging(files[0].parent, "MTLOOP_CACHE") as scratch:
        download(address, scratch / "archive.tar.gz")
        members = {path.name: path for path in unpack(scratch / "archive.tar.gz", scratch / "members", address)}
        fetched = [members[path.name] for path in files if path.name in members]
        if _checksum(fetched) != expected:
            raise InputError(f"The text in {address} does not have its checksum: try again, or use another mirror.")
        for new, path in zip(fetched, files, strict=True):
            new.replace(path)
