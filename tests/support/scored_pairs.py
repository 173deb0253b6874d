"""Every hypothesis in the public data with its reference, as the words that TER sees."""

import csv
import gzip
import json
import re
from collections.abc import Iterator
from html import unescape
from pathlib import Path
from xml.etree import ElementTree

from mtloop.harness.measures.scores import Scoring

Pairs = list[tuple[str, str]]


def scored_pairs(data: Path, every: int = 1) -> Iterator[tuple[str, list[tuple[list[str], list[str]]]]]:
    """Each set's name and its distinct pairs."""
    for name, script, pairs in _sets(data):
        words = Scoring(script=script).scores()["ter"].words
        yield name, [(words(ours), words(theirs)) for ours, theirs in list(dict.fromkeys(pairs))[::every]]


def lines(path: Path) -> list[str]:
    content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return content.decode().removesuffix("\n").split("\n")


def _sets(data: Path) -> Iterator[tuple[str, str | None, Pairs]]:
    for draft in [*sorted(data.glob("ape/*/*.mt*")), data / "tercom/data.mt"]:
        pairs = _beside(draft, draft.with_name(draft.name.replace(".mt", ".pe")))
        yield str(draft.relative_to(data)), None, pairs
        if "-zh" in draft.parent.name:
            yield f"{draft.relative_to(data)} by character", "zh", pairs
    for reference in sorted(data.glob("paragraphs/*.ref*")):
        for output in sorted(data.glob("paragraphs/*.de.gz")):
            yield f"paragraphs/{output.name} {reference.name.split('.')[1]}", None, _beside(output, reference)
    for output in sorted(data.glob("terms/*.gz")):
        pairs = _beside(output, data / "terms/en-de.jsonl")
        yield f"terms/{output.name}", None, [(json.loads(a)["de"], json.loads(b)["de"]) for a, b in pairs]
    for pair, reference in {"ende": "ende.de", "deen": "ende.en", "zhen": "zhen.en", "enzh": "zhen.zh"}.items():
        yield f"imtlab {pair}", "zh" if pair == "enzh" else None, _logged(data / "imtlab", pair, reference)
    for table in sorted(data.glob("timed/*.csv.gz")):
        yield f"timed/{table.name}", None, _timed(table)
    yield "timed/*.mxliff", None, [pair for job in sorted(data.glob("timed/*.mxliff")) for pair in _xliff(job)]
    yield "formats/*xliff*", None, [pair for job in sorted(data.glob("formats/*xliff*/*")) for pair in _xliff(job)]
    yield "timed/pet-job.per", None, _pet(data / "timed/pet-job.per")
    output, reference = (next(data.glob(f"formats/wmt-sgm/*{part}*")) for part in ("msft", "-ref"))
    yield "formats/wmt-sgm", None, list(zip(_sgml(output), _sgml(reference), strict=True))


def _beside(hypotheses: Path, references: Path) -> Pairs:
    return list(zip(lines(hypotheses), lines(references), strict=True))


def _logged(folder: Path, pair: str, reference: str) -> Pairs:
    references = lines(folder / reference)
    return [
        (text, references[int(dialogue["id"])])
        for log in sorted(folder.glob(f"*/*_{pair}.json.gz"))
        for dialogue in json.loads(gzip.decompress(log.read_bytes()))[:-1]
        for text in [dialogue["translation"], *(step.get("hypothesis") for step in dialogue["process"])]
        if text is not None
    ]


def _timed(table: Path) -> Pairs:
    with gzip.open(table, "rt", encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    roles = ("draft", "final"), ("draft", "reference"), ("final", "reference")
    return [(row[ours], row[theirs]) for row in rows for ours, theirs in roles if row.get(theirs)]


def _xliff(job: Path) -> Pairs:
    return [
        (draft.text or "", unit.findtext("{*}target", ""))
        for unit in ElementTree.parse(job).findall(".//{*}trans-unit")
        for draft in unit.findall("{*}alt-trans/{*}target")
    ]


def _pet(job: Path) -> Pairs:
    return [
        (unit.findtext("MT", ""), edited.text or "")
        for unit in ElementTree.parse(job).iter("unit")
        for edited in unit.iter("PE")
    ]


def _sgml(path: Path) -> list[str]:
    return [unescape(text) for text in re.findall(r"<seg[^>]*>(.*?)</seg>", path.read_text("utf-8"))]
