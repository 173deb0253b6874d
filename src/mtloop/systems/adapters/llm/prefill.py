"""Writing the start of a model's reply for it, so that it can only go on from the kept text."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from mtloop.harness.core.template import Kept, Template
from mtloop.harness.core.words import RAW
from mtloop.systems.adapters.llm.gaps import Filling, Gap, UnusableReply

TRIAL_PROMPT = "Reply with the one word OK."
# The prompt asks for one word, so only a model that is made to go on from here counts on.
TRIAL_START = "11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23,"
TRIAL_TOKENS = 6  # too few for a model to copy the start, so a reply that holds it is the server's echo
_TRIAL_NEXT = "24"


@dataclass(frozen=True)
class Prefill:
    """How a server is told to go on from the last message, and whether its reply includes that message."""

    name: str
    in_body: Mapping[str, bool]
    in_message: Mapping[str, bool]
    echoes: bool = False

    def added_to(self, body: Mapping[str, Any], start: str) -> dict[str, Any]:
        message = {"role": "assistant", "content": start, **self.in_message}
        return {**body, **self.in_body, "messages": [*body["messages"], message]}

    def confirmed_by(self, trial_reply: str) -> "Prefill | None":
        went_on = trial_reply.removeprefix(TRIAL_START).lstrip().startswith(_TRIAL_NEXT)
        return replace(self, echoes=trial_reply.startswith(TRIAL_START)) if went_on else None

    def continuation(self, start: str, reply: str) -> str:
        """A router may pass a request to another server than the one that was tried, so each reply is checked."""
        if self.echoes and not reply.startswith(start):
            raise UnusableReply("The server ignored the prefill: its reply starts otherwise.", reply)
        if not self.echoes and reply.startswith(start) and len(RAW.split(start)) > 1:
            raise UnusableReply("The server ignored the prefill: its reply starts again.", reply)
        return reply.removeprefix(start) if self.echoes else reply


# There is no standard. Some servers refuse a field that they do not know, so each way is tried alone.
PREFILLS = (
    Prefill("continue_final_message", {"continue_final_message": True, "add_generation_prompt": False}, {}),
    Prefill("prefix", {}, {"prefix": True}),
    Prefill("last message", {}, {}),
)


def continued(template: Template, go_on: Callable[[str], str]) -> str:
    """Follows the model while it keeps to the template. Where it departs, writes the kept part and asks anew."""
    filling = Filling(template)
    rest: str | None = None
    for index, gap in enumerate(filling.gaps):
        start = filling.text
        rest = go_on(start) if rest is None else rest
        if span := _next_kept_part(start, rest, filling.gaps[index:], template.rule):
            fill, rest = rest[: span[0]], rest[span[1] :]
            filling.fill(gap, fill, glued=not fill[-1:].isspace())
        else:
            # Words that ran past a kept part would come again after it, unless nothing may follow.
            is_last = index == len(filling.gaps) - 1
            filling.fill(gap if is_last else replace(gap, is_blank=False), rest if is_last or gap.is_in_word else "")
            rest = None
    return filling.text


def _next_kept_part(start: str, rest: str, gaps: Sequence[Gap], rule: str) -> tuple[int, int] | None:
    """Its offsets in `rest`: as in a match of all that is left, or else where it first stands."""
    if not gaps[0].after:
        return None
    written = [Kept(start, open=True)] if start else []
    for onward in ([*_parts(gaps)], [*_parts(gaps[:1]), None]):
        if spans := Template([*written, *onward], rule).locate(start + rest):
            begins, ends = spans[len(written)]
            return begins - len(start), ends - len(start)
    return None


def _parts(gaps: Sequence[Gap]) -> Iterator[Kept | None]:
    for gap in gaps:
        if gap.is_blank:
            yield None
        if gap.after:
            yield gap.after
