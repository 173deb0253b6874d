"""Puts an editor to work on one segment, and refuses any revision whose cost would be wrong."""

from collections.abc import Sequence
from dataclasses import dataclass

from mtloop.harness.core.dialogue import Segment
from mtloop.harness.core.errors import InputError
from mtloop.harness.core.protocol import Round, Uses
from mtloop.harness.core.revision import Revision, Span
from mtloop.harness.core.words import WordRule
from mtloop.harness.editors.turn import Editor, Turn
from mtloop.harness.plugins.user_code import blaming

_SPARE_ROUNDS = 20  # beyond two for each character of the reference


@dataclass(frozen=True)
class Supervised:
    segment: Segment
    editor: Editor
    name: str
    words: WordRule
    uses: Uses
    rounds: int | None
    seed: int

    @property
    def prefix_only(self) -> bool:
        return bool(getattr(self.editor, "prefix_only", False))

    def open(self) -> Revision | None:
        return None

    def revise(self, rounds: Sequence[Round]) -> Revision:
        turn = self._turn(rounds)
        if self.rounds is not None:
            return self.finish(rounds) if len(rounds) > self.rounds else self._asked("revise", turn)
        if sum(past.matched is False for past in rounds) > len(turn.wanted):  # no fault of the editor's
            return self.finish(rounds)
        if len(rounds) > 2 * len(turn.reference) + _SPARE_ROUNDS:
            raise self._refusal(
                f"is not done after {len(rounds)} rounds", "let it call turn.finish(), or give --rounds"
            )
        return self._asked("revise", turn)

    def finish(self, rounds: Sequence[Round]) -> Revision:
        turn = self._turn(rounds)
        revision = self._asked("finish", turn) if hasattr(self.editor, "finish") else turn.finish()
        if revision.template.blanks:
            raise self._refusal("leaves a blank as it finishes by hand", "let finish() end with the reference")
        return revision

    def _turn(self, rounds: Sequence[Round]) -> Turn:
        last = rounds[-1]
        return Turn(
            text=_left_by(last.revision) if last.text is None else last.text,
            reference=self.segment.reference,
            source=self.segment.source,
            history=tuple(rounds),
            uses=self.uses,
            seed=self.seed,
            words=self.words,
        )

    def _asked(self, method: str, turn: Turn) -> Revision:
        with blaming(f"The editor {self.name}", f"on segment {self.segment.position + 1}"):
            revision = getattr(self.editor, method)(turn)
        if not isinstance(revision, Revision):
            raise self._refusal(f"returns {revision!r:.40}", "return a Revision, such as turn.finish()")
        if unsound := [span for span in revision.spans if not _is_sound(span)]:
            raise self._refusal(f"makes {unsound[0]!r:.120}", "give each span the old and new text that its op implies")
        if "".join(span.old or "" for span in revision.spans) != turn.text:
            raise self._refusal("revises another text than the response", "let the spans' old texts make up turn.text")
        if not revision.template.blanks and revision.text != turn.reference.strip():
            raise self._refusal("ends with another text than the reference", "leave a blank, or use turn.finish()")
        return revision

    def _refusal(self, fault: str, remedy: str) -> InputError:
        return InputError(f"The editor {self.name} {fault} on segment {self.segment.position + 1}: {remedy}.")


def _left_by(revision: Revision | None) -> str:
    """The text in the editor's hands after a revision that got no response."""
    return revision.text if revision else ""


def _is_sound(span: Span) -> bool:
    old, new = span.old, span.new
    if not isinstance(old, str) or not isinstance(new, str) or not isinstance(span.open, bool):
        return False
    rules = {"keep": old == new, "delete": not new, "blank": not new, "insert": not old, "replace": old and new}
    return bool(rules.get(span.op)) and new.encode(errors="ignore").decode() == new
