"""People's dialogues, step by step."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from mtloop.harness.core.dialogue import Dialogue
from mtloop.harness.core.protocol import Uses
from mtloop.harness.core.revision import Revision
from mtloop.harness.core.words import WordRule
from mtloop.harness.editors.turn import Turn

IMTLAB = "The people in IMTLab's logs edited towards a given reference, with IMTLab's own models."
_UNKNOWN = "ǂ"  # a letter, which makes its word a wrong one


@dataclass(frozen=True)
class Step:
    """The turn's reference is the text that the person ended with."""

    turn: Turn
    revision: Revision
    closing: bool
    seen: bool  # if not, the log lacks the response, and the turn's text is pieced together from the revision
    segment: int


@dataclass(frozen=True)
class Logged:
    """The dialogues of people with one system."""

    uses: Uses
    words: WordRule
    dialogues: Sequence[Dialogue]

    def steps(self) -> Iterator[Step]:
        """Those in which a person could choose between asking again and finishing."""
        for dialogue in self.dialogues if self.uses in ("prefix", "template") else ():
            for number, (past, revision) in enumerate(zip(dialogue.rounds, dialogue.revisions[1:], strict=True), 1):
                if revision is None or past.error is not None:
                    continue
                pieced = "".join(_UNKNOWN if span.old is None else span.old for span in revision.spans)
                turn = Turn(
                    text=pieced if past.text is None else past.text,
                    reference=dialogue.closing.text,
                    source=dialogue.segment.source,
                    history=dialogue.rounds[:number],
                    uses=self.uses,
                    words=self.words,
                )
                yield Step(
                    turn, revision, number == len(dialogue.rounds), past.text is not None, dialogue.segment.position
                )

    def marks(self) -> list[str]:
        """Of each person's most edited dialogue, which is enough to know these logs again, in any database."""
        by_person = defaultdict(list)
        for dialogue in self.dialogues:
            by_person[dialogue.editor].append((len(_edits(dialogue)), mark_of(dialogue)))
        return [max(theirs)[1] for theirs in by_person.values()]


def mark_of(dialogue: Dialogue) -> str:
    return hashlib.sha256(json.dumps([dialogue.segment.source, _edits(dialogue)]).encode()).hexdigest()[:12]


def _edits(dialogue: Dialogue) -> list[tuple[str, str]]:
    return [(span.op, span.new) for revision in dialogue.revisions if revision for span in revision.spans]
