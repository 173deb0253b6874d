"""The keystrokes of `mtloop bench`: a reference is typed out, and each request for a suggestion is timed."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from mtloop.harness.core.completion import USUAL_ALTERNATIVES, USUAL_NEXT_WORDS, at_caret, suggestion
from mtloop.harness.core.dialogue import Segment
from mtloop.harness.core.loop import Answer, ask
from mtloop.harness.core.protocol import UNTIMED, Request, Response, System

KEYSTROKES = "keystroke_ms"  # a key of Response.details: the time of each suggestion


class Keystrokes:
    """Stands in for a system in a run, so that its suggestions take turns with the other systems' responses."""

    uses = "source"

    def __init__(self, system: System, name: str, segments: Sequence[Segment], tokenized: bool) -> None:
        self.system, self.name, self.tokenized = system, name, tokenized
        self.references = {str(segment.position): segment.reference for segment in segments}
        self.provenance = dict(getattr(system, "provenance", {}))

    def respond(self, requests: Sequence[Request]) -> list[Response]:
        return [self._timed(request) for request in requests]

    def _timed(self, request: Request) -> Response:
        times = []
        for answer in self._typing(request, self.references.get(request.segment or "", "")):
            if answer.response.error is not None:
                return answer.response
            times += [] if answer.ms is None else [round(answer.ms, 3)]
        return Response("", {UNTIMED: True, KEYSTROKES: times})

    def _typing(self, request: Request, reference: str) -> Iterator[Answer]:
        """As in a study, a key that agrees with the suggestion sends no request until that is used up."""
        shown = ""  # the typed text with its suggestion
        for length in range(len(reference)):
            typed = reference[:length]
            if typed[-1:].isspace() or (len(shown) > length and shown.startswith(typed)):
                continue
            template = at_caret(typed)
            asked = replace(request, template=template, next_words=USUAL_NEXT_WORDS, alternatives=USUAL_ALTERNATIVES)
            [answer] = ask(self.system, [asked], self.tokenized)
            shown = typed + suggestion(template, answer.response.text)
            yield answer
