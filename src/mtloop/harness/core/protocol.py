"""What a system is: its one method, what passes to and from it, its optional attributes, and how it computes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Protocol, get_args

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.harness.core.revision import Revision
from mtloop.harness.core.template import Template

Uses = Literal["source", "prefix", "template", "draft"]
Precision = Literal["fp32", "bf16", "int8"]
UNTIMED = "untimed"  # a key of Response.details: the wait says nothing about the system, so none is recorded
ALTERNATIVES = "alternatives"  # a key of Response.details: other texts for a request of `next_words`, the best first
SHIPPED_SHORTLIST = "shipped"


@dataclass(frozen=True, kw_only=True)
class Round:
    """One revision, the response to it, and the time that the response took."""

    revision: Revision | None = None  # None if the system was simply asked to translate
    template: Template = field(default_factory=Template)  # as the system was sent it
    text: str | None = None  # None if the system failed
    error: str | None = None
    ms: float | None = None
    matched: bool | None = None  # None with no template or no response
    details: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Term:
    """An entry of a glossary."""

    source: str
    target: str


@dataclass(frozen=True)
class Unit:
    """A source with its accepted translation."""

    source: str
    target: str


@dataclass(frozen=True)
class Match(Unit):
    """A unit of a translation memory whose source is like the one asked for."""

    similarity: float  # from 0 to 1


@dataclass(frozen=True, kw_only=True)
class Request:
    source: str
    pair: Pair
    template: Template = field(default_factory=Template)  # empty: translate freely
    draft: str | None = None  # what a post-editor corrects
    history: tuple[Round, ...] = ()  # so that a system can avoid what was rejected
    segment: str | None = None
    dialogue: str | None = None
    document: str | None = None
    context: tuple[Unit, ...] = ()  # the document's earlier segments, the nearest last
    terms: tuple[Term, ...] = ()  # those found in the source, in its order
    matches: tuple[Match, ...] = ()  # the best first
    tags: tuple[str, ...] = ()  # the source's placeholders, of which a response holds each once
    job: str | None = None  # if the system is to learn: it may use only what it learned under this name
    next_words: int | None = None  # asks for at most so many words, at the caret: see completion.py
    alternatives: int = 0  # with `next_words`: how many other suggestions are welcome


@dataclass(frozen=True)
class Response:
    """A system's text, with any details that JSON can hold. An `error` fails this request and no other."""

    text: str = ""
    details: Mapping[str, Any] = field(default_factory=dict)
    error: str | None = None


class System(Protocol):
    """One method. docs/reference/systems.md lists the optional attributes, such as `uses`."""

    def respond(self, requests: Sequence[Request]) -> Sequence[Response | str]: ...


@dataclass(frozen=True)
class Numerics:
    """Ways to trade exactness for speed. They are the same for all systems of a run."""

    precision: Precision = "fp32"
    shortlist: str | None = None  # SHIPPED_SHORTLIST, or a file of text in the target language


EXACT = Numerics()


def uses_of(system: object) -> Uses:
    uses: Uses = getattr(system, "uses", "template")
    if uses not in get_args(Uses):
        raise InputError(f"A system says that it uses {uses!r}: make that one of {', '.join(get_args(Uses))}.")
    return uses


def close(system: System) -> None:
    if closing := getattr(system, "close", None):
        closing()


def teach(system: System, request: Request, accepted: str) -> None:
    """Tells a system that learns which translation of `request.source` was accepted."""
    if learning := getattr(system, "learn", None):
        learning(request, accepted)


def expect_segments(system: System, used: int, total: int, canaries: Sequence[int] = ()) -> None:
    """Lets a system that answers by position refuse data of another length. `canaries` are rows that were left out."""
    if canaries and (dropping := getattr(system, "drop_canaries", None)):
        dropping(total, canaries)
    if expecting := getattr(system, "expect_segments", None):
        expecting(used, total)


def template_for(uses: Uses, template: Template) -> Template:
    """As much of `template` as a system can use."""
    return {"template": template, "prefix": template.prefix()}.get(uses, Template())


def fitted_to(system: System, request: Request) -> Request:
    """A request of `next_words` is left whole, as `ask` needs the text on both sides of the caret."""
    if request.next_words is not None:
        return request
    return replace(request, template=template_for(uses_of(system), request.template))
