"""IMTLab tags each character of a revised text. This turns the tags into a revision."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, groupby, repeat

from mtloop.harness.revision import Operation, Revision, Span
from mtloop.harness.template import Kept, Template
from mtloop.harness.words import RAW, ends_in_run

OPERATIONS: tuple[Operation, ...] = ("delete", "keep", "insert", "replace", "blank")  # by tag
_KEPT = OPERATIONS.index("keep")
_MARK = "▁*"  # a blank that covers no text


def revision_from(revised: str, tags: Sequence[int], shown: str | None, accepted: str = "") -> Revision:
    """One span for each run of equal tags. Characters past the last tag count as kept, which costs nothing."""
    runs = groupby(zip(revised, chain(tags, repeat(_KEPT)), strict=False), key=lambda tagged: tagged[1])
    spans = [_span(OPERATIONS[tag], "".join(character for character, _ in run)) for tag, run in runs]
    return Revision(_with_open_words(spans if shown is None else _with_replaced_text(spans, shown), accepted))


def _span(op: Operation, text: str) -> Span:
    """Deleted and blanked text stays in the log. Text that was typed over does not."""
    old = {"insert": "", "replace": None, "blank": text.replace(_MARK, "")}.get(op, text)
    return Span(op, old, "" if op in ("delete", "blank") else text)


def _with_replaced_text(spans: list[Span], shown: str) -> list[Span]:
    """What was typed over is what `shown` has between the known texts. It stays unknown if they are not all there."""
    known = [""]
    for span in spans:
        if span.old is None:
            known.append("")
        else:
            known[-1] += span.old
    # A replacement covers at least a character, unless the text was typed where some had just been deleted.
    gaps = _between(known, shown, 1) or _between(known, shown, 0)
    if not gaps:
        return spans
    found = iter(gaps)
    return [replace(span, old=next(found)) if span.old is None else span for span in spans]


def _between(known: list[str], shown: str, shortest: int) -> list[str]:
    if len(known) < 2 or not shown.startswith(known[0]) or not shown.endswith(known[-1]):
        return []
    gaps, start, end = [], len(known[0]), len(shown) - len(known[-1])
    for text in known[1:-1]:
        if (found := shown.find(text, start + shortest, end)) < 0:
            return []
        gaps.append(shown[start:found])
        start = found + len(text)
    return [*gaps, shown[start:end]] if start + shortest <= end else []


def _with_open_words(spans: list[Span], accepted: str) -> list[Span]:
    marked, part, last = list(spans), "", 0
    for index, span in enumerate(spans):
        if span.op == "blank":
            if _is_half_typed(part, accepted):
                marked[last] = replace(spans[last], open=True)
            part = ""
        elif span.new:
            part, last = part + span.new, index
    return marked


def _is_half_typed(part: str, accepted: str) -> bool:
    """People set blanks right against finished words too, so only the text that they ended with can tell."""
    if not ends_in_run(part):
        return False
    for start, _ in RAW.spans(part)[-2:]:  # with the word before it, and failing that alone
        for is_open in (False, True):
            if Template([None, Kept(part[start:], is_open), None]).matches(accepted):
                return is_open
    return False


def prefix_from(revision: Revision, accepted: str) -> Template:
    """IMTLab's prefix system continues all the text that is left, so people delete the rest or cover it."""
    text = "".join(span.new for span in revision.spans)
    return Template([Kept(text, _is_half_typed(text, accepted)), None]).prefix()
