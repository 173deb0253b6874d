"""Shuffles training text on disk, into shards of which one at a time is held in memory."""

import hashlib
import heapq
import json
import math
import random
import shutil
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from mtloop.harness.core import tokenization
from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.harness.data.lines import read_aligned
from mtloop.harness.data.testset import opened
from mtloop.systems.training.recipe import Corpus, Recipe

SHARD_ROWS = 20_000
_DRAFTED_SHARD_ROWS = 1000  # a whole shard is translated before any of it is learned
MAX_VALIDATION_ROWS = 20_000

Row = tuple[str, ...]  # source, reference and, where there is one, draft


@dataclass(frozen=True)
class Survey:
    """What one pass over the files finds, before any work."""

    rows: int  # to train on, repeats included
    validation: list[Row]
    digest: str
    shard_rows: int

    @property
    def shards(self) -> int:
        return math.ceil(self.rows / self.shard_rows)


def survey(recipe: Recipe) -> Survey:
    digest, counts = hashlib.sha256(), []
    last: deque[Row] = deque(maxlen=recipe.holdout)
    for corpus in recipe.corpora:
        counts.append(0)
        for row in _rows(corpus, recipe):
            counts[-1] += 1
            digest.update(json.dumps(row).encode())
            if len(counts) == 1:
                last.append(row)
        if not counts[-1]:
            raise InputError(f"{corpus.name} and its source hold no pair of lines to train on: check them.")
        if not corpus.tokenized:
            tokenization.warn_if_tokenized([row[1] for row in islice(_rows(corpus, recipe), 1000)], corpus.name)
    # A small corpus gives up no more than a tenth of itself.
    held = (
        list(islice(_rows(recipe.valid, recipe), MAX_VALIDATION_ROWS))
        if recipe.valid
        else [*last][-(counts[0] // 10 or 1) :]
    )
    digest.update(json.dumps(held).encode())
    validation = [_raw(row, recipe.valid or recipe.corpora[0], Pair.parse(recipe.pair)) for row in held]
    if not validation:
        raise InputError("The validation files hold no pair of lines: check them, or leave them out.")
    rows = sum(count * corpus.repeat for count, corpus in zip(counts, recipe.corpora, strict=True))
    return Survey(rows, validation, digest.hexdigest(), _DRAFTED_SHARD_ROWS if recipe.kind == "infill" else SHARD_ROWS)


def write_shards(recipe: Recipe, found: Survey, folder: Path) -> None:
    """A source that is in the validation set is left out of training, whichever corpus holds it."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    held = {row[0] for row in found.validation}
    pair, chance = Pair.parse(recipe.pair), random.Random(recipe.seed)
    lines = (
        line
        for corpus in recipe.corpora
        for row in (_raw(row, corpus, pair) for row in _rows(corpus, recipe))
        if row[0] not in held
        for line in [json.dumps(row)] * corpus.repeat
    )
    while chunk := list(islice(lines, SHARD_ROWS)):
        dealt = defaultdict(list)
        for line in chunk:
            dealt[chance.randrange(found.shards)].append(line + "\n")
        for shard, dealt_lines in dealt.items():
            with (folder / f"{shard}.jsonl").open("a") as file:
                file.writelines(dealt_lines)


def sample(recipe: Recipe, most: int) -> list[Row]:
    """So many pairs, drawn at random from all corpora in one pass."""
    pair, chance = Pair.parse(recipe.pair), random.Random(recipe.seed)
    rows = ((row, corpus) for corpus in recipe.corpora for row in _rows(corpus, recipe))
    drawn = heapq.nsmallest(most, rows, key=lambda _: chance.random())
    if not drawn:
        raise InputError(f"{recipe.corpora[0].name} and its source hold no pair of lines to train on: check them.")
    return [_raw(row[:2], corpus, pair) for row, corpus in drawn]


def main_sources(recipe: Recipe, found: Survey) -> Iterator[str]:
    """The sources of the first corpus that are trained on."""
    corpus, held, pair = recipe.corpora[0], {row[0] for row in found.validation}, Pair.parse(recipe.pair)
    sources = (_raw(row[:1], corpus, pair)[0] for row in _rows(corpus, recipe))
    return (source for source in sources if source not in held)


def read_shard(folder: Path, shard: int) -> list[Row]:
    path = folder / f"{shard}.jsonl"
    return [tuple(json.loads(line)) for line in path.read_text().splitlines()] if path.exists() else []


def _rows(corpus: Corpus, recipe: Recipe) -> Iterator[Row]:
    rows = _of_data(corpus, recipe) if corpus.data else read_aligned(corpus.paths, corpus.encoding)
    return (row for row in rows if row[0] and row[1])


def _of_data(corpus: Corpus, recipe: Recipe) -> Iterator[Row]:
    dataset = opened(corpus.name, corpus.columns, Pair.parse(recipe.pair), corpus.encoding)
    if dataset.account.tokenized and not corpus.tokenized:
        raise InputError(f"{corpus.name} is tokenized: add --tokenized.")
    for number, record in enumerate(dataset.records, 1):
        if recipe.kind == "ape" and record.draft is None:
            raise InputError(f"ape learns from triplets, and segment {number} of {corpus.name} has no draft: add one.")
        row = record.source, record.reference or "", record.draft or ""
        yield row if recipe.kind == "ape" or (recipe.kind == "infill" and record.draft) else row[:2]


def _raw(row: Row, corpus: Corpus, pair: Pair) -> Row:
    """Models only ever see raw text."""
    languages: Iterable[str] = (pair.source, pair.target, pair.target)
    return tuple(map(tokenization.detokenize, row, languages)) if corpus.tokenized else row
