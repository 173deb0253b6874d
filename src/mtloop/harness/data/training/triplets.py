"""Synthetic triplets, in which a human text stands for the post-edit of a machine's draft."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.harness.core.loop import ask
from mtloop.harness.core.progress import progress_bar
from mtloop.harness.core.protocol import Request, System
from mtloop.harness.data.training.corpus import Row
from mtloop.harness.plugins.systems import SystemSpec

_BATCH = 32
_SORTED_TOGETHER = 16 * _BATCH

log = logging.getLogger(__name__)


def translator(name: str) -> SystemSpec:
    if (choice := SystemSpec.of(name)).uses == "draft":
        raise InputError(f"The system {name} corrects drafts: name one that translates, such as transformer.")
    return choice


def from_parallel_text(pairs: Iterable[Row], system: System, pair: Pair, tokenized: bool) -> Iterator[Row]:
    """Source, reference and the source's translation, as in eSCAPE (Negri et al. 2018)."""
    return _with_translation(pairs, system, pair, tokenized)


def from_round_trips(
    references: Iterable[str], back: System, system: System, pair: Pair, tokenized: bool
) -> Iterator[Row]:
    """The source too is a machine's, made from the reference (Junczys-Dowmunt and Grundkiewicz 2016)."""
    rows = _with_translation(((line,) for line in references), back, pair.reversed(), tokenized, False)
    return from_parallel_text(((source, reference) for reference, source in rows), system, pair, tokenized)


def _with_translation(
    rows: Iterable[Row], system: System, pair: Pair, tokenized: bool, shown: bool = True
) -> Iterator[Row]:
    """Each row, followed by the translation of its first text. Rows with an empty text or a failure are left out."""
    whole, failed = (row for row in rows if all(row)), 0
    with progress_bar("Translating", None, shown=shown) as advance:
        while window := list(islice(whole, _SORTED_TOGETHER)):
            translations: dict[str, str] = {}
            for batch in _like_lengths({row[0] for row in window}):
                answers = ask(system, [Request(source=text, pair=pair) for text in batch], tokenized)
                translations |= {text: answer.response.text for text, answer in zip(batch, answers, strict=True)}
                advance(len(batch))
            made = [(*row, translations[row[0]]) for row in window if translations[row[0]].strip()]
            failed += len(window) - len(made)
            yield from made
    if failed:
        log.warning("Lines left out because they got no %s translation: %d.", pair, failed)


def _like_lengths(texts: Iterable[str]) -> Iterator[Sequence[str]]:
    ordered = sorted(texts, key=lambda text: (len(text), text))
    return (ordered[start : start + _BATCH] for start in range(0, len(ordered), _BATCH))
