"""The one loop: a system answers, an editor revises the answer into a template, and the system answers again."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from mtloop.harness.asking import Answer, ask
from mtloop.harness.corpus import Segment
from mtloop.harness.dialogue import Dialogue
from mtloop.harness.editors.editor import Editor
from mtloop.harness.pair import Pair
from mtloop.harness.protocol import Request, Round, System, Uses, template_for, uses_of
from mtloop.harness.revision import Revision
from mtloop.harness.template import Template
from mtloop.harness.words import WordRule, word_rule


@dataclass
class Conversation:
    """A dialogue under way, as the system's side sees it. Whoever edits supplies the revisions."""

    name: str
    segment: Segment
    pair: Pair
    uses: Uses
    words: WordRule
    rounds: list[Round] = field(default_factory=list)

    @property
    def takes_templates(self) -> bool:
        return self.uses in ("prefix", "template") and bool(self.segment.source)

    def request(self, revision: Revision | None) -> Request:
        return Request(
            source=self.segment.source,
            pair=self.pair,
            template=template_for(self.uses, revision.template) if revision else Template(),
            draft=self.segment.draft if self.uses == "draft" else None,
            history=tuple(self.rounds),
            segment=str(self.segment.position),
            dialogue=self.name,
        )

    def record(self, revision: Revision | None, template: Template, answer: Answer, timed: bool = True) -> None:
        response = answer.response
        text = response.text if response.error is None else None
        self.rounds.append(
            Round(
                revision=revision,
                template=template,
                text=text,
                error=response.error,
                ms=answer.ms if timed else None,
                matched=template.matches(text, self.words) if template and text is not None else None,
                details=response.details,
            )
        )

    def close(self, editor: str, revision: Revision) -> Dialogue:
        return Dialogue(self.segment, editor, tuple(self.rounds), revision)


def converse(
    system: System, work: Sequence[tuple[Segment, Editor]], name: str, pair: Pair, tokenized: bool, timed: bool
) -> list[Dialogue]:
    """Hold the dialogues of `work` in lockstep: each round, the system gets those that are still open as one batch."""
    uses, words = uses_of(system), word_rule(tokenized)
    talks = [
        (Conversation(f"{name}-{segment.position}", segment, pair, _sent(uses, editor), words), editor)
        for segment, editor in work
    ]
    waiting = [(talk, editor, editor.open() if talk.takes_templates else None) for talk, editor in talks]
    closed = {}
    while waiting:
        requests = [talk.request(revision) for talk, _, revision in waiting]
        asked, waiting = zip(waiting, requests, ask(system, requests, tokenized), strict=True), []
        for (talk, editor, revision), request, answer in asked:
            talk.record(revision, request.template, answer, timed)
            helpful = talk.takes_templates and answer.response.error is None
            revision = editor.revise(talk.rounds) if helpful else editor.finish(talk.rounds)
            if helpful and revision.template.blanks:
                waiting.append((talk, editor, revision))
            else:
                closed[talk.name] = talk.close(editor.name, revision)
    return [closed[talk.name] for talk, _ in talks]


def _sent(uses: Uses, editor: Editor) -> Uses:
    """An editor of the prefix protocol has not read the text to the right, so no system is held to it."""
    return "prefix" if uses == "template" and getattr(editor, "prefix_only", False) else uses
