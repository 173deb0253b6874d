"""The steps of `mtloop data`. Each streams its files, and returns a row that says what it wrote."""

from collections import deque
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.harness.data.lines import read_aligned
from mtloop.harness.data.training import moore_lewis, ter_filter, triplets
from mtloop.harness.data.training.triplets import write_rows
from mtloop.harness.experiments.settings import Reading
from mtloop.harness.plugins.systems import Choice

_TRIPLET = ("source", "reference", "draft")

Written = dict[str, object]


def synthesize(system: str, source: Path, reference: Path, output: Path, reading: Reading, device: str) -> Written:
    choice, pair = _translator(system), Pair.parse(reading.pair)
    pairs = _checked([source, reference], reading)
    made = triplets.from_parallel_text(pairs, choice.load(pair, device), pair, reading.tokenized)
    return write_rows(output, _TRIPLET, made)


def round_trip(system: str, back: str, reference: Path, output: Path, reading: Reading, device: str) -> Written:
    forth, backwards, pair = _translator(system), _translator(back), Pair.parse(reading.pair)
    references = (row[0] for row in _checked([reference], reading))
    systems = backwards.load(Pair(pair.target, pair.source), device), forth.load(pair, device)
    return write_rows(output, _TRIPLET, triplets.from_round_trips(references, *systems, pair, reading.tokenized))


def filter_by_ter(
    source: Path,
    reference: Path,
    draft: Path,
    like_reference: Path,
    like_draft: Path,
    output: Path,
    neighbours: int,
    radius: float,
    reading: Reading,
) -> Written:
    triplets, real = [source, reference, draft], [like_reference, like_draft]
    edits = (row[1:] for row in _checked(triplets, reading))
    like = ter_filter.statistics_of(
        islice(_checked(real, Reading(encoding=reading.encoding)), ter_filter.MAX_REAL_TRIPLETS)
    )
    like = like[~np.isnan(like).any(axis=1)]
    if not len(like):
        raise InputError(f"{real[0]} and {real[1]} hold no pair of lines to compare with: check them.")

    def chosen() -> Iterator[tuple[str, ...]]:  # lazy, so that a bad output is refused first
        yield from _at(ter_filter.nearest_to(like, edits, neighbours, radius), triplets, reading)

    return write_rows(output, _TRIPLET, chosen())


def select(
    source: Path,
    reference: Path,
    draft: Path | None,
    domain: Path,
    output: Path,
    top: int,
    sample_words: int,
    reading: Reading,
) -> Written:
    """The reference is what is ranked."""
    files = [source, reference, *([draft] if draft else [])]
    in_domain = (row[0] for row in _checked([domain], Reading(encoding=reading.encoding)))

    def pool() -> Iterator[str]:
        return (row[1] for row in _checked(files, reading))

    def chosen() -> Iterator[tuple[str, ...]]:  # lazy, so that a bad output is refused first
        yield from _at(moore_lewis.most_in_domain(in_domain, pool, top, sample_words, reading.seed), files, reading)

    return write_rows(output, _TRIPLET[: len(files)], chosen())


def _translator(name: str) -> Choice:
    if (choice := Choice.of(name)).uses == "draft":
        raise InputError(f"The system {name} corrects drafts: name one that translates, such as transformer.")
    return choice


def _checked(files: list[Path], reading: Reading) -> Iterator[tuple[str, ...]]:
    """The files' rows. A first pass finds any fault before hours are spent."""
    if not deque(filter(all, read_aligned(files, reading.encoding)), maxlen=1):
        raise InputError(f"There is no text in {' and '.join(map(str, files))}: give one sentence a line.")
    return islice(read_aligned(files, reading.encoding), reading.limit)


def _at(positions: set[int], files: list[Path], reading: Reading) -> Iterator[tuple[str, ...]]:
    return (row for position, row in enumerate(read_aligned(files, reading.encoding)) if position in positions)
