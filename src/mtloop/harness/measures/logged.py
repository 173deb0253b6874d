"""What an imported log says, and what it leaves out."""

from collections.abc import Iterator, Sequence
from math import nan

from mtloop.harness.dialogue import Dialogue
from mtloop.harness.protocol import Round

LOGGED = "logged"  # a key of the last round's details: what a log says of the whole dialogue


def is_unlogged(past: Round) -> bool:
    """The system answered, and the log does not say what."""
    return past.text is None and past.error is None


def accepted_text(dialogue: Dialogue) -> str:
    return str(dialogue.rounds[-1].details.get(LOGGED, {}).get("translation", dialogue.closing.text)).strip()


class Logged:
    """Whether each response is known. Beside the closing revision, the log's word on success."""

    signature = "logged|version:1"
    width = 2

    def of(self, dialogue: Dialogue) -> Iterator[Sequence[float]]:
        for past in dialogue.rounds:
            yield not is_unlogged(past), nan
        yield True, dialogue.rounds[-1].details.get(LOGGED, {}).get("success", nan)
