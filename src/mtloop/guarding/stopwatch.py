"""Times one response, and refuses one whose time means nothing."""

from dataclasses import dataclass, replace
from uuid import uuid4

from mtloop.harness.core.loop import ask
from mtloop.harness.core.protocol import Request, System, fitted_to


class BrokenResponseError(Exception):
    pass


@dataclass(frozen=True)
class Stopwatch:
    label: str
    system: System
    strict: bool  # a reference need only answer

    def ms(self, request: Request) -> float:
        # A system may cache within a dialogue, so every repeat is a new one.
        sent = replace(fitted_to(self.system, request), dialogue=uuid4().hex)
        [answer] = ask(self.system, [sent])
        text = answer.response.text
        if answer.response.error is not None:
            fault = f"failed ({answer.response.error})"
        elif answer.ms is None:
            fault = "marked its response as untimed"
        elif self.strict and not text.strip():
            fault = "gave an empty response"
        elif self.strict and sent.template and not sent.template.matches(text):
            fault = f"broke the template {sent.template.to_wire()} with {text!r:.200}"
        else:
            return answer.ms
        raise BrokenResponseError(f"On {request.source!r:.80}, {self.label} {fault}.")
