"""Whether a source and a reference can be those of a log, which holds neither."""

import logging
from collections import Counter
from collections.abc import Sequence
from statistics import StatisticsError, correlation, fmean

from mtloop.harness.dialogue import Dialogue
from mtloop.harness.errors import InputError
from mtloop.harness.words import RAW

# Unrelated sentences of one language share about a sixth of their words, and two translations of one over half.
_UNRELATED, _DOUBTFUL = 0.3, 0.6
_ENOUGH_TO_REFUSE, _ENOUGH_TO_CORRELATE = 5, 20
_LENGTHS_UNRELATED = 0.5

log = logging.getLogger(__name__)


def check_reference(dialogues: Sequence[Dialogue], name: str, reference: str) -> None:
    shared = fmean(_overlap(one.closing.text, one.segment.reference) for one in dialogues)
    finding = f"The final texts of {name} share only {shared:.0%} of their words with {reference}"
    if shared < _UNRELATED and len(dialogues) >= _ENOUGH_TO_REFUSE:
        raise InputError(f"{finding}: give the reference that these people edited towards, line for line.")
    if shared < _DOUBTFUL:
        log.warning("%s: check that it is theirs, line for line.", finding)


def check_source(sources: Sequence[str], references: Sequence[str], name: str) -> None:
    if list(sources) == list(references):
        log.warning("%s is the same text as the reference: check --source.", name)
    elif len(sources) >= _ENOUGH_TO_CORRELATE and not _lengths_agree(sources, references):
        log.warning("The lengths of the lines of %s do not follow the reference's: check --source.", name)


def _lengths_agree(sources: Sequence[str], references: Sequence[str]) -> bool:
    try:
        return correlation(list(map(len, sources)), list(map(len, references))) >= _LENGTHS_UNRELATED
    except StatisticsError:  # lines of one length say nothing
        return True


def _overlap(ours: str, theirs: str) -> float:
    left, right = (Counter(RAW.split(text)) for text in (ours, theirs))
    return 2 * (left & right).total() / max(left.total() + right.total(), 1)
