"""The interface of editors, how one is named, and what puts it to work on a segment and checks its revisions."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import Any, Protocol

from mtloop.harness.core.alignment import common_words, revise_towards
from mtloop.harness.core.completion import MAX_NEXT_WORDS
from mtloop.harness.core.dialogue import Segment
from mtloop.harness.core.errors import InputError
from mtloop.harness.core.protocol import Round, Uses
from mtloop.harness.core.revision import Revision, Span
from mtloop.harness.core.words import RAW, WordRule
from mtloop.harness.plugins.names import kinds, parse_name
from mtloop.harness.plugins.user_code import blaming

DEFAULT_ROUNDS = 5
_SPARE_ROUNDS = 20  # beyond two for each character of the reference


@dataclass(frozen=True, kw_only=True)
class Turn:
    """What an editor is given each round."""

    text: str  # what the editor has in front of them
    reference: str  # what they must end with
    source: str = ""
    history: tuple[Round, ...] = ()  # the last round brought `text`
    uses: Uses = "template"  # what the system can be sent
    seed: int = 0
    words: WordRule = RAW
    draft: str | None = None  # the segment's, where the data has one
    max_rounds: int | None = None  # revisions after which it must finish by hand; None under --rounds all
    own_history: bool = True  # False in `editors check`, where a person made the earlier rounds

    @property
    def number(self) -> int:
        """Of the revision that is asked for, from 1."""
        return max(len(self.history), 1)

    @cached_property
    def chance(self) -> Random:
        """The same for every system, wherever the segment stands in its file or its batch."""
        return Random(f"{self.seed}\n{self.source}\n{self.reference}\n{self.number}")

    @cached_property
    def wanted(self) -> list[str]:
        """The words of the reference."""
        return self.words.split(self.reference)

    @cached_property
    def pairs(self) -> list[tuple[int, int]]:
        """For each word that is right, its position in the text and in `wanted`."""
        return common_words(self.words.split(self.text), self.wanted)

    @property
    def missing(self) -> list[int]:
        """The positions in `wanted` of the words that the text lacks."""
        return sorted(set(range(len(self.wanted))) - {their for _, their in self.pairs})

    def type(self, positions: Collection[int]) -> Revision:
        """Types these of the missing words, deletes every wrong one, and leaves blanks where others are missing."""
        return revise_towards(self.text, self.reference, self.words, self.pairs, set(positions))

    def finish(self) -> Revision:
        """All the way to the reference."""
        return self.type(self.missing)


class Editor(Protocol):
    """One object serves all dialogues, so it keeps nothing between calls.

    docs/reference/editors.md lists the optional attributes, such as `finish` and `opening_revision`.
    """

    def revise(self, turn: Turn) -> Revision: ...


def editor_kinds() -> dict[str, Callable[[], Any]]:
    """For each installed kind, a function that imports it."""
    return kinds("mtloop.editors")


class EditorSpec:
    """An editor as the user gave it: by name, as systems are named, or as an object."""

    def __init__(self, given: str | Editor) -> None:
        self.editor: Any = given
        self.text = given if isinstance(given, str) else None
        self.origin: dict[str, str] = {}
        self.label = str(getattr(given, "name", type(given).__name__))
        if isinstance(given, str):
            self.label, factory, options, origin = parse_name(given, "editor", editor_kinds())
            with blaming(f"The editor {self.label}"):
                self.editor, self.origin = factory(**options), dict(origin or {})
        if isinstance(self.editor, type) or not callable(getattr(self.editor, "revise", None)):
            raise InputError(f"{given!r:.80} is not an editor: give a name, or an object with a method revise.")
        if self.rounds != "all" and not str(self.rounds).isdecimal():
            raise InputError(f"The editor {self.label} has rounds = {self.rounds!r:.40}: make that 0 or more, or all.")

    @property
    def name(self) -> str:
        """What its dialogues store. Tables and messages show `label`."""
        return str(getattr(self.editor, "stored_name", self.label))

    @property
    def rounds(self) -> Any:
        """What holds unless --rounds is given."""
        return getattr(self.editor, "rounds", DEFAULT_ROUNDS)

    @property
    def patience(self) -> int | None:
        return None if self.rounds == "all" else int(self.rounds)

    @property
    def provenance(self) -> dict[str, Any]:
        traits = {
            "prefix_only": bool(getattr(self.editor, "prefix_only", False)),
            "figures": list(getattr(self.editor, "figures", ())),
            "typing": self.editor.typing_settings if hasattr(self.editor, "typing_settings") else None,
        }
        own = {str(key): str(value) for key, value in getattr(self.editor, "provenance", {}).items()}
        return self.origin | own | {key: value for key, value in traits.items() if value}

    def settings(self, rounds: object) -> dict[str, Any]:
        """What a run stores of it."""
        rounds = self.rounds if rounds is None else rounds
        return {"editor": self.text or self.label, "editor_provenance": self.provenance, "rounds": rounds}


@dataclass(frozen=True)
class EditorAtWork:
    """An editor on one segment, as the loop drives it. It refuses any revision whose cost would be wrong."""

    segment: Segment
    editor: Editor
    name: str
    words: WordRule
    uses: Uses
    rounds: int | None  # None for all
    seed: int
    own_history: bool = True

    @property
    def prefix_only(self) -> bool:
        return bool(getattr(self.editor, "prefix_only", False))

    @property
    def asks_any_system(self) -> bool:
        return bool(getattr(self.editor, "asks_any_system", False))

    def next_words(self, rounds: Sequence[Round]) -> int | None:
        count = self._call("next_words", self._turn(rounds)) if hasattr(self.editor, "next_words") else None
        if count is not None and not (isinstance(count, int) and 0 < count <= MAX_NEXT_WORDS):
            raise self._refusal(f"asks for {count!r:.40} next words", f"return 1 to {MAX_NEXT_WORDS}, or None")
        return count

    def open(self) -> Revision | None:
        if not hasattr(self.editor, "opening_revision"):
            return None
        revision = self._call("opening_revision", self._turn(()))
        return None if revision is None else self._checked(revision, "", self.segment.draft or "")

    def revise(self, rounds: Sequence[Round]) -> Revision:
        if self.rounds is not None:
            return self.finish(rounds) if len(rounds) > self.rounds else self._asked("revise", self._turn(rounds))
        turn = self._turn(rounds)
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
        return Turn(
            text=_text_after(rounds[-1]) if rounds else "",
            reference=self.segment.reference,
            source=self.segment.source,
            history=tuple(rounds),
            uses=self.uses,
            seed=self.seed,
            words=self.words,
            draft=self.segment.draft,
            max_rounds=self.rounds,
            own_history=self.own_history,
        )

    def _asked(self, method: str, turn: Turn) -> Revision:
        return self._checked(self._call(method, turn), turn.text)

    def _call(self, method: str, turn: Turn) -> object:
        with blaming(f"The editor {self.name}", f"on segment {self.segment.position + 1}"):
            return getattr(self.editor, method)(turn)

    def _checked(self, revision: object, *texts: str) -> Revision:
        """It must revise one of `texts`, unless the editor asks for suggestions, which are not in their text."""
        if not isinstance(revision, Revision):
            raise self._refusal(f"returns {revision!r:.40}", "return a Revision, such as turn.finish()")
        if unsound := [span for span in revision.spans if not _is_sound(span)]:
            raise self._refusal(f"makes {unsound[0]!r:.120}", "give each span the old and new text that its op implies")
        if not hasattr(self.editor, "next_words") and "".join(span.old or "" for span in revision.spans) not in texts:
            raise self._refusal("revises another text than the response", "let the spans' old texts make up turn.text")
        if not revision.template.blanks and revision.text != self.segment.reference.strip():
            raise self._refusal("ends with another text than the reference", "leave a blank, or use turn.finish()")
        return revision

    def _refusal(self, fault: str, remedy: str) -> InputError:
        return InputError(f"The editor {self.name} {fault} on segment {self.segment.position + 1}: {remedy}.")


def _text_after(past: Round) -> str:
    """The response or, if there was none, what the revision left in the editor's hands."""
    if past.text is not None:
        return past.text
    return past.revision.text if past.revision else ""


def _is_sound(span: Span) -> bool:
    old, new = span.old, span.new
    if not isinstance(old, str) or not isinstance(new, str) or not isinstance(span.open, bool):
        return False
    match span.op:
        case "keep":
            fits = old == new
        case "delete" | "blank":
            fits = not new
        case "insert":
            fits = not old
        case _:
            fits = span.op == "replace" and bool(old and new)
    return fits and (new.isascii() or new.encode(errors="ignore").decode() == new)  # no half of a surrogate pair
