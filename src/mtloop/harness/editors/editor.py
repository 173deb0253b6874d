"""What the loop asks of an editor."""

from collections.abc import Sequence
from typing import Protocol

from mtloop.harness.protocol import Round
from mtloop.harness.revision import Revision


class Editor(Protocol):
    """One editor at work on one segment. `Supervised` makes one from the simpler kind that users write."""

    @property
    def name(self) -> str: ...

    def open(self) -> Revision | None:
        """What they do before the first response, if anything."""

    def revise(self, rounds: Sequence[Round]) -> Revision:
        """What they do to the last response. A revision without a blank closes the dialogue."""

    def finish(self, rounds: Sequence[Round]) -> Revision:
        """How they finish by hand, when the system cannot help or has failed."""
