"""A person's revision: the net change from the text that they were given to the text that they send."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from mtloop.harness.editors.revising import post_edit
from mtloop.harness.revision import Revision, Span
from mtloop.harness.words import RAW, ends_in_run
from mtloop.studies.logs.cells import HOLE, Cell, text_of


def net_change(given: Sequence[Cell], sent: Sequence[Cell]) -> Revision:
    """Characters that survive are kept. So are words that were deleted and typed again in the same place."""
    # Spaces are no anchors: which of two spaces a person deleted must not change the cost.
    offsets = {cell: offset for offset, cell in enumerate(given) if cell.character.strip() and cell.character != HOLE}
    inner = RAW.inner_offsets(text_of(given))
    spans: list[Span] = []
    old_start = new_start = 0
    anchors = [(offsets[cell], offset) for offset, cell in enumerate(sent) if cell in offsets]
    for old_end, new_end in [*anchors, (len(given), len(sent))]:
        old, new = text_of(given[old_start:old_end]).replace(HOLE, ""), text_of(sent[new_start:new_end])
        # A blank that stands against a whole word of the response does not ask for that word to grow.
        after_whole_word = new.startswith(HOLE) and old_start not in inner
        for span in _between_anchors(old, new):
            if span.op == "blank" and not after_whole_word:
                _leave_open(spans)
            after_whole_word &= span.op != "blank"
            spans += [span] if span.op == "blank" or span.old or span.new else []
        kept = text_of(sent[new_end : new_end + 1])
        spans += [Span("keep", kept, kept)] if kept else []
        old_start, new_start = old_end + 1, new_end + 1
    return Revision(spans)


def _between_anchors(old: str, new: str) -> Iterator[Span]:
    if old == new:
        yield Span("keep", old, new)
        return
    for span in post_edit(old, new, RAW).spans:
        if HOLE not in span.new:
            yield span
            continue
        first, *others = span.new.split(HOLE)
        yield Span("insert", "", first)
        for number, typed in enumerate(others):
            yield Span("blank", "" if number else span.old)
            yield Span("insert", "", typed)


def _leave_open(spans: list[Span]) -> None:
    written = [index for index in range(len(spans)) if spans[index].new or spans[index].op == "blank"][-2:]
    if written and spans[written[-1]].new and ends_in_run("".join(spans[index].new for index in written)):
        spans[written[-1]] = replace(spans[written[-1]], open=True)
