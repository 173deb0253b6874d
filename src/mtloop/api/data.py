"""The steps of `mtloop data` that make training data. Each streams its files, and says what it wrote."""

from pathlib import Path

from mtloop.harness.core.languages import Pair
from mtloop.harness.data.training import moore_lewis, ter_filter, triplets
from mtloop.harness.data.training.corpus import TRIPLET, Corpus, WrittenCorpus, write_rows
from mtloop.harness.experiments.settings import Reading
from mtloop.harness.measures.ter_search import operations


def synthesize(
    system: str, source: Path, reference: Path, output: Path, reading: Reading, device: str
) -> WrittenCorpus:
    choice, pair = triplets.translator(system), Pair.parse(reading.pair)
    pairs = Corpus([source, reference], reading.encoding, reading.limit).rows()
    made = triplets.from_parallel_text(pairs, choice.load(pair, device), pair, reading.tokenized)
    return write_rows(output, TRIPLET, made)


def round_trip(system: str, back: str, reference: Path, output: Path, reading: Reading, device: str) -> WrittenCorpus:
    forth, backwards, pair = triplets.translator(system), triplets.translator(back), Pair.parse(reading.pair)
    references = Corpus([reference], reading.encoding, reading.limit).lines()
    systems = backwards.load(pair.reversed(), device), forth.load(pair, device)
    return write_rows(output, TRIPLET, triplets.from_round_trips(references, *systems, pair, reading.tokenized))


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
) -> WrittenCorpus:
    synthetic = Corpus([source, reference, draft], reading.encoding, reading.limit)
    real = Corpus([like_reference, like_draft], reading.encoding)
    return write_rows(output, TRIPLET, ter_filter.filter_triplets(synthetic, real, operations, neighbours, radius))


def select(
    source: Path,
    reference: Path,
    draft: Path | None,
    domain: Path,
    output: Path,
    top: int,
    sample_words: int,
    reading: Reading,
) -> WrittenCorpus:
    pool = Corpus([source, reference, *([draft] if draft else [])], reading.encoding, reading.limit)
    chosen = moore_lewis.select(pool, Corpus([domain], reading.encoding).lines(), top, sample_words, reading.seed)
    return write_rows(output, TRIPLET[: len(pool.files)], chosen)
