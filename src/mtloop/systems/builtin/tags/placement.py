"""Puts placeholders into a response: kept ones where its template has them, and the others into its blanks."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from mtloop.harness.core.spacing import closes
from mtloop.harness.core.tags import (
    closing_of,
    is_closing,
    is_opening,
    placeholders,
    split_at_placeholders,
    without_placeholders,
)
from mtloop.harness.core.template import Kept, Template
from mtloop.harness.core.words import RAW, is_unspaced


@dataclass(frozen=True)
class _Piece:
    text: str
    offset: int  # where it starts in the response that has no placeholders
    in_blank: bool  # if so, a placeholder may go on either side of it
    is_tag: bool = False


def bare_template(template: Template) -> Template:
    """What the model is held to."""
    return Template(part and _bare(part) for part in template)


def placed(text: str, template: Template, source: str, offsets: Mapping[str, int], missing: Sequence[str]) -> str:
    """`text`, which matches the bare template, with the kept placeholders and the `missing` ones, near `offsets`.

    The template comes first. If its blanks leave no way to nest a pair, the pair is put in all the same.
    """
    if (spans := bare_template(template).locate(text)) is None:
        template, spans = Template(), []
    pieces = list(_laid_out(text, template or Template([None]), spans, offsets))
    ranks = {tag: rank for rank, tag in enumerate(placeholders(source))}
    for tag in _in_order_of_placing(missing, [piece.text for piece in pieces if piece.is_tag]):
        free = [at for at in range(len(pieces) + 1) if any(one.in_blank for one in pieces[max(at - 1, 0) : at + 1])]
        nested = _nesting_gaps(tag, pieces)
        if gaps := [at for at in free if nested is None or at in nested] or free:
            ends = [*(piece.offset for piece in pieces), len(text)]
            disorder = _disorder(tag, pieces, ranks)
            at = min(gaps, key=lambda at: (abs(ends[at] - offsets.get(tag, len(text))), disorder[at]))
            pieces.insert(at, _Piece(tag, ends[at], in_blank=True, is_tag=True))
    return _spaced(pieces, source)


def _bare(part: Kept) -> Kept:
    return Kept(without_placeholders(part.text), part.open and bool(split_at_placeholders(part.text)[-1]))


def _laid_out(
    text: str, template: Template, spans: Sequence[tuple[int, int]], offsets: Mapping[str, int]
) -> Iterator[_Piece]:
    found, inner = iter(spans), RAW.inner_offsets(text)
    between: list[Kept | None] = []  # blanks, and parts that are only placeholders
    done = 0
    for part in template:
        if part is None or not _bare(part).text:
            between.append(part)
            continue
        start, end = next(found)
        yield from _filled(text, done, start, between, offsets)
        done, between = end, []
        while done in inner:  # the rest of a half-typed word
            done += 1
        yield from _kept(part.text, start, end, text[end:done])
    yield from _filled(text, done, len(text), between, offsets)


def _kept(text: str, start: int, end: int, rest: str = "") -> Iterator[_Piece]:
    for at, piece in enumerate(split_at_placeholders(text + rest)):
        if piece:
            yield _Piece(piece, start, in_blank=False, is_tag=bool(at % 2))
            start = end


def _filled(
    text: str, start: int, end: int, between: Sequence[Kept | None], offsets: Mapping[str, int]
) -> Iterator[_Piece]:
    """The model saw the blanks of `between` as one, so its text is shared out among them."""
    if None not in between:
        if start < end and text[start].isspace():
            yield _Piece(" ", start, in_blank=False)
        for tags in filter(None, between):
            yield from _kept(tags.text, end, end)
        return
    cuts = sorted({start, end, *(start + at for span in RAW.spans(text[start:end]) for at in span)})
    for at, part in enumerate(between):
        if part:
            yield from _kept(part.text, start, start)
            continue
        stop = end
        if None in between[at + 1 :] and (following := between[at + 1]):
            wanted = offsets.get(placeholders(following.text)[0], end)
            stop = min((cut for cut in cuts if cut >= start), key=lambda cut: abs(cut - wanted))
        yield _Piece("", start, in_blank=True)
        for cut in (cut for cut in cuts if start < cut <= stop):
            yield _Piece(text[start:cut], start, in_blank=True)
            start = cut


def _in_order_of_placing(missing: Sequence[str], kept: Sequence[str]) -> list[str]:
    """The partners of kept ones have least choice, so they come first, and of those the innermost."""
    closing = [_partner(tag) for tag in reversed(kept) if is_opening(tag)]
    opening = [_partner(tag) for tag in kept if is_closing(tag)]
    partners = [tag for tag in dict.fromkeys([*closing, *opening]) if tag in missing]
    others = list((Counter(missing) - Counter(partners)).elements())
    starts = {tag: at for at, tag in enumerate(others)}
    # A pair is finished before the next is begun, so that it cannot be crossed.
    return partners + sorted(others, key=lambda tag: starts.get(_partner(tag) if is_closing(tag) else tag, 0))


def _partner(tag: str) -> str:
    return closing_of(tag) if is_opening(tag) else f"<{tag[2:]}" if is_closing(tag) else ""


def _nesting_gaps(tag: str, pieces: Sequence[_Piece]) -> set[int] | None:
    """Where it would cross no whole pair. None if it may go anywhere, as it has no partner there."""
    places = {piece.text: at for at, piece in enumerate(pieces) if piece.is_tag}
    if (at := places.get(_partner(tag))) is None:
        return None
    step, depth, gaps = 1 if is_closing(tag) else -1, 0, set()
    while depth >= 0 and 0 <= at < len(pieces):
        if pieces[at].is_tag and _partner(pieces[at].text) in places:
            depth += step if is_opening(pieces[at].text) else -step
        if not depth:
            gaps.add(at + (step > 0))
        at += step
    return gaps


def _disorder(tag: str, pieces: Sequence[_Piece], ranks: Mapping[str, int]) -> list[int]:
    """For each gap, but for a constant, how many placeholders would be on the other side than in the source."""
    counts = [0]
    for piece in pieces:
        is_known = piece.is_tag and piece.text in ranks
        counts.append(counts[-1] + ((1 if ranks[piece.text] > ranks.get(tag, 0) else -1) if is_known else 0))
    return counts


def _spaced(pieces: Sequence[_Piece], source: str) -> str:
    """A placeholder has spaces beside it as in the source, where the template leaves that open."""
    pieces = [piece for piece in pieces if piece.text]
    texts = [piece.text for piece in pieces]
    for at, piece in enumerate(pieces):
        if not piece.is_tag or piece.text not in source:
            continue
        left, _, right = source.partition(piece.text)
        for step, ours, other in ((-1, left[-1:], right[:1]), (1, right[:1], left[-1:])):
            if not 0 <= at + step < len(pieces) or not (piece.in_blank or pieces[at + step].in_blank):
                continue
            beside = texts[at + step]
            behind = (texts[at - step] if 0 <= at - step < len(pieces) else " ")[::-step][:1]
            is_alone = not _partner(piece.text)
            if beside.isspace() and pieces[at + step].in_blank and ours.strip():
                is_inside = is_opening(piece.text) if step > 0 else is_closing(piece.text)
                # One that is alone between two words of the source parts them, as a line break does.
                if (is_inside and not behind.isalnum()) or (is_alone and other.strip() and right[:1].isalnum()):
                    texts[at + step] = ""
            elif is_alone and ours.isspace() and _takes_space(beside[::step][:1], step):
                texts[at] = f" {texts[at]}" if step < 0 else f"{texts[at]} "
    return "".join(texts).strip()


def _takes_space(beside: str, step: int) -> bool:
    return bool(beside.strip()) and not is_unspaced(beside) and not (step > 0 and closes(beside))
