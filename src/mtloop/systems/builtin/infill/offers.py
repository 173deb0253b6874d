"""From the fills that were tried to the words that are offered."""

from collections.abc import Mapping, Sequence

from mtloop.harness.core.words import RAW
from mtloop.systems.builtin.infill.exploration import Gap, Word, numbered

Pieces = list[str | None]  # text, with None where words are left out


def expected_saving(confidence: float, characters: int, caution: float) -> float:
    """A right word saves typing its characters, and a wrong one costs a deletion, weighted by `caution`."""
    return confidence * characters - caution * (1 - confidence)


def best_offer(gap: Gap, likeliest: str, savings: Mapping[Word, float], choose: bool) -> Pieces:
    """The words that pay, of the one fill in which they pay most. Fills are never mixed, so the words fit together."""
    typed = gap.blank.typed
    fills = [(typed + likeliest, True), *(gap.fills() if choose else ())]

    def worth(fill: tuple[str, bool]) -> tuple[float, bool]:
        return sum(max(savings.get(word, 0.0), 0.0) for word in numbered(RAW.split(fill[0]))), fill[1]

    text, whole = max(fills, key=worth)
    pieces = with_only(text, len(typed), [savings.get(word, 0.0) > 0 for word in numbered(RAW.split(text))])
    return pieces if whole and any(pieces) else [*pieces, None]


def without_rejected(gap: Gap, fill: str) -> Pieces:
    typed, words = gap.blank.typed, gap.rejected.words
    return with_only(typed + fill, len(typed), [word not in words for word in RAW.split(typed + fill)])


def with_only(text: str, typed: int, offered: Sequence[bool]) -> Pieces:
    """What follows the first `typed` characters of `text`, less the words that are not offered."""
    pieces: Pieces = []
    done, spaced = typed, False
    for (start, end), is_offered in zip(RAW.spans(text), offered, strict=True):
        if end <= typed:
            continue
        piece = text[done:end]
        # A word that leant on a bracket or a quote takes over its space.
        pieces.append(
            (f" {piece}" if spaced and start == done and piece[0].isalnum() else piece) if is_offered else None
        )
        done, spaced = end, not is_offered and (spaced or piece[0].isspace())
    return pieces
