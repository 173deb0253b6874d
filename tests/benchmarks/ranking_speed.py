"""`compare` of 20 systems on 1,000 segments, against sacrebleu's BLEU, chrF and TER of the same files.

    python tests/benchmarks/ranking_speed.py [KIND…] [--peer-every N]

A kind is sentences, paragraphs, chinese or post_edits. By default all four are timed.
The public data has no 20 systems for one test set, so they are made: each is a real output with a few words changed.
Both sides are timed by their CPU seconds, ours as a new process. sacrebleu needs many minutes for the paragraphs,
so with --peer-every it scores only every Nth line of each system, and its time is multiplied by N.
"""

import argparse
import gzip
import json
import os
import resource
import subprocess
import sys
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from time import process_time
from typing import NamedTuple

from sacrebleu.metrics import BLEU, CHRF, TER

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.scored_pairs import lines

SYSTEMS, SEGMENTS = 20, 1000


class Texts(NamedTuple):
    pair: str
    sources: list[str]
    references: list[str]
    outputs: list[list[str]]


def sentences(data: Path) -> Texts:
    """Drafts against an independent reference, as in a shared task."""
    import pandas as pd

    rows = pd.read_csv(data / "timed/scarton-en-es.csv.gz").drop_duplicates("segment")
    rows = pd.concat([rows, pd.read_csv(data / "timed/zouhar-en-cs.csv.gz").dropna().drop_duplicates("draft")])
    return made("en-es", list(rows.source), list(rows.reference), [list(rows.draft)])


def paragraphs(data: Path) -> Texts:
    sources, references = (lines(data / f"paragraphs/en-de.{name}.gz")[1:] for name in ("txt", "refA.txt"))
    return made("en-de", sources, references, [lines(path)[1:] for path in sorted(data.glob("paragraphs/*.de.gz"))])


def chinese(data: Path) -> Texts:
    """Only 100 Chinese sentences have outputs and an independent reference, so each comes ten times."""
    sources, references = (lines(data / f"imtlab/zhen.{side}") for side in ("en", "zh"))
    logs = (json.loads(gzip.decompress(path.read_bytes()))[:-1] for path in sorted(data.glob("imtlab/*/*_enzh.*")))
    firsts = ({int(one["id"]): one["process"][0].get("hypothesis") for one in log} for log in logs)
    real = [[" ".join(first[at]) for at in range(100)] * 10 for first in firsts if all(map(first.get, range(100)))]
    return made("en-zh", sources * 10, references * 10, real, between="")


def post_edits(data: Path) -> Texts:
    """Chinese drafts against their own post-edits. So few words differ that sacrebleu is at its quickest."""
    sources, references, drafts = (lines(data / f"ape/wiki21-en-zh/dev.{name}") for name in ("src", "pe", "mt"))
    return made("en-zh", sources, [text.replace(" ", "") for text in references], [drafts], between="")


def made(pair: str, sources: list[str], references: list[str], real: list[list[str]], between: str = " ") -> Texts:
    """A tenth of the words give way to others of the same output, so that no two systems share their lines."""
    chance, outputs = Random(0), []
    for number in range(SYSTEMS):
        texts = [text.split() for text in real[number % len(real)][:SEGMENTS]]
        others = [word for words in texts for word in words]
        outputs.append([between.join(w if chance.random() > 0.1 else chance.choice(others) for w in t) for t in texts])
    return Texts(pair, sources[:SEGMENTS], references[:SEGMENTS], outputs)


def write(texts: Texts, folder: Path) -> list[str]:
    """Returns the options that name the files."""
    files = {"source": texts.sources, "reference": texts.references}
    files |= {f"system-{number:02}": output for number, output in enumerate(texts.outputs)}
    for name, its_lines in files.items():
        (folder / name).write_text("".join(f"{line}\n" for line in its_lines), "utf-8")
    return ["--pair", texts.pair, "--source", "source", "--reference", "reference", "--outputs", "system-*"]


def our_seconds(texts: Texts) -> float:
    with TemporaryDirectory() as folder:
        arguments = [sys.executable, "-m", "mtloop", "compare", *write(texts, Path(folder))]
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run(arguments, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def sacrebleus_seconds(texts: Texts, every: int) -> float:
    """At its best: loaded already, and with the references prepared once for all systems."""
    started, is_chinese = process_time(), texts.pair.endswith("zh")
    references = [texts.references[::every]]
    for metric in (
        BLEU(tokenize="zh" if is_chinese else "13a", references=references),
        CHRF(references=references),
        TER(case_sensitive=True, normalized=is_chinese, asian_support=is_chinese, references=references),
    ):
        for output in texts.outputs:
            metric.corpus_score(output[::every], None)
    return (process_time() - started) * len(texts.references) / len(references[0])


def main() -> None:
    kinds = {kind.__name__: kind for kind in (sentences, paragraphs, chinese, post_edits)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=list(kinds))
    parser.add_argument("--peer-every", type=int, default=1)
    given = parser.parse_args()
    for name in given.kinds:
        texts = kinds[name](Path(os.environ.get("MTLOOP_DATA", "../shared/data")))
        ours, theirs = our_seconds(texts), sacrebleus_seconds(texts, given.peer_every)
        size = f"{len(texts.outputs)} systems, {len(texts.sources):,} segments"
        print(f"{name}: {size}, mtloop {ours:.1f} s, sacrebleu {theirs:.1f} s, ratio {ours / theirs:.3f}", flush=True)


if __name__ == "__main__":
    main()
