"""What an editor did to a response."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from operator import attrgetter, eq
from typing import Any, Literal, Self

from mtloop.harness.core.template import Kept, Template

Operation = Literal["keep", "delete", "insert", "replace", "blank"]


@dataclass(frozen=True)
class Span:
    """`old` is the text that was there, or None where a log does not say. A blank has no `new` text."""

    op: Operation
    old: str | None = ""
    new: str = ""
    open: bool = False  # `new` ends in a half-typed word

    def to_wire(self) -> dict[str, Any]:
        return {"op": self.op, "old": self.old, "new": self.new} | ({"open": True} if self.open else {})


@dataclass(frozen=True, init=False)
class Revision:
    """Spans in order, neighbours of one kind joined. Their old texts make the response, their new texts the result."""

    spans: tuple[Span, ...]

    def __init__(self, spans: Iterable[Span] = ()) -> None:
        real = [span for span in spans if span.new or span.old != "" or span.op == "blank"]
        kinds = [span.op for span in real]
        if any(map(eq, kinds, kinds[1:])):
            runs = (list(group) for _, group in groupby(real, key=attrgetter("op")))
            real = [run[0] if len(run) == 1 else _joined(run) for run in runs]
        object.__setattr__(self, "spans", tuple(real))

    @classmethod
    def from_wire(cls, wire: Iterable[dict[str, Any]]) -> Self:
        return cls(Span(span["op"], span.get("old"), span.get("new", ""), span.get("open", False)) for span in wire)

    def to_wire(self) -> list[dict[str, Any]]:
        return [span.to_wire() for span in self.spans]

    @cached_property
    def template(self) -> Template:
        parts: list[Kept | None] = []
        for blank, group in groupby(self.spans, key=lambda span: span.op == "blank"):
            written = [span for span in group if span.new]
            is_open = bool(written) and written[-1].open
            parts.append(None if blank else Kept("".join(span.new for span in written), is_open))
        return Template(parts)

    @cached_property
    def text(self) -> str:
        """What the editor is left with if no system fills the blanks."""
        return " ".join(part.text for part in self.template.kept)


def _joined(run: list[Span]) -> Span:
    olds = [span.old for span in run if span.old is not None]
    old = "".join(olds) if len(olds) == len(run) else None
    return Span(run[0].op, old, "".join([span.new for span in run]), run[-1].open)
