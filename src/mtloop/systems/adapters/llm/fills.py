"""Asking a model only for what goes into the gaps, as JSON."""

import re
from typing import Any

from pydantic import TypeAdapter, ValidationError

from mtloop.harness.core.spacing import join
from mtloop.harness.core.template import Kept, Template
from mtloop.harness.core.words import RAW, ends_in_run, is_unspaced
from mtloop.systems.adapters.llm.gaps import Filling, UnusableReply

_FILLS: TypeAdapter[dict[str, str] | list[str]] = TypeAdapter(dict[str, str] | list[str])
_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)
_SHORTEST_REPEAT = 2  # words: one may rightly stand twice, as in "die die" or 谢谢


def keys(gaps: int) -> list[str]:
    return [str(number) for number in range(1, gaps + 1)]


def response_format(gaps: int) -> dict[str, Any]:
    """An object, as required keys fix the number of fills with the plainest part of JSON Schema."""
    properties = {key: {"type": "string"} for key in keys(gaps)}
    schema = {"type": "object", "properties": properties, "required": keys(gaps), "additionalProperties": False}
    return {
        "response_format": {"type": "json_schema", "json_schema": {"name": "fills", "strict": True, "schema": schema}}
    }


def filled(template: Template, reply: str) -> tuple[str, int]:
    """With the number of fills from which a repeat of kept text was dropped."""
    filling, repeats = Filling(template), 0
    for gap, given in zip(filling.gaps, _read(reply, len(filling.gaps)), strict=True):
        fill = given.rstrip() if gap.is_in_word else given.strip()
        own = _without_end(fill, gap.after) if gap.after else fill
        rest = _without_start(own, gap.before) if gap.before else own
        repeats += rest != fill
        if gap.before and gap.is_in_word and rest == own:
            rest = _without_stem(own, gap.before)
        filling.fill(gap, rest if gap.is_in_word else rest.strip())
    return filling.text, repeats


def _read(reply: str, gaps: int) -> list[str]:
    fenced = _FENCED.fullmatch(reply)
    try:
        fills = _FILLS.validate_json(fenced[1] if fenced else reply)
    except ValidationError:
        raise UnusableReply("The reply is not JSON with a text for each gap.", reply) from None
    numbered = fills if isinstance(fills, dict) else dict(zip(keys(len(fills)), fills, strict=True))
    if set(numbered) != set(keys(gaps)):  # any guess might put words in the wrong gap
        wanted = "gap 1" if gaps == 1 else f"gaps 1 to {gaps}"
        raise UnusableReply(f"The reply does not fill exactly {wanted}.", reply)
    return [numbered[key] for key in keys(gaps)]


def _without_start(fill: str, kept: Kept) -> str:
    """Less the longest end of the kept part that it starts with. A half-typed word alone was asked for."""
    starts, bare = [start for start, _ in RAW.spans(kept.text)], fill.lstrip()
    stem, inner = (kept.text.split()[-1], set()) if kept.open else (None, RAW.inner_offsets(bare))
    for start in starts[: 1 - _SHORTEST_REPEAT] or [0]:
        if bare.startswith(repeat := kept.text[start:]) and len(repeat) not in inner and repeat != stem:
            return bare.removeprefix(repeat)
    return fill


def _without_end(fill: str, kept: Kept) -> str:
    """Less the longest start of the kept part that it ends with."""
    ends, inner = [end for _, end in RAW.spans(kept.text)], RAW.inner_offsets(fill)
    for end in reversed(ends[_SHORTEST_REPEAT - 1 :] or ends):
        if fill.endswith(repeat := kept.text[:end]) and len(fill) - len(repeat) not in inner:
            return fill.removesuffix(repeat).rstrip()
    return fill


def _without_stem(fill: str, kept: Kept) -> str:
    """Less the letters that were typed, in either case. A fill that lacks them is the word's end."""
    bare, last = fill.lstrip(), RAW.split(kept.text)[-1]
    for stem in (kept.text.split()[-1], last):  # the first is longer in "E-" or "(Kranken"
        if bare[: len(stem)].lower() == stem.lower():
            return bare[len(stem) :]
    return fill if ends_in_run(kept.text) or is_unspaced(last) else join(kept.text, bare)[len(kept.text) :]
