"""The one loop: a system answers, an editor revises the answer into a template, and the system answers again.

`converse` holds simulated dialogues, `Conversation` records any dialogue, and `ask` times and checks the responses.
"""

import json
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Protocol

from mtloop.harness.core import completion, tokenization
from mtloop.harness.core.aids import NO_AIDS, Aids, with_offer
from mtloop.harness.core.dialogue import MAX_LINE_CHARACTERS, Dialogue, Segment
from mtloop.harness.core.languages import Pair
from mtloop.harness.core.protocol import UNTIMED, Request, Response, Round, System, Uses, teach, template_for, uses_of
from mtloop.harness.core.revision import Revision
from mtloop.harness.core.tags import placeholders
from mtloop.harness.core.template import Template
from mtloop.harness.core.words import MAX_WORDS, RAW, TAGGED, TOKENIZED, WordRule, is_too_long

MAX_DETAILS_CHARACTERS = 1_000_000  # of one response, as JSON


@dataclass(frozen=True)
class Answer:
    """A checked response, with its time."""

    response: Response
    ms: float | None = None  # only of a request that went alone and succeeded


@dataclass(frozen=True)
class Lesson:
    """A segment that has been accepted, with the aids that it was offered."""

    segment: Segment
    aids: Aids
    accepted: str


class _EditorAtWork(Protocol):
    """What the loop needs of `editors.editor.EditorAtWork`, which lies above it."""

    @property
    def name(self) -> str: ...

    @property
    def prefix_only(self) -> bool: ...

    @property
    def words(self) -> WordRule: ...

    @property
    def asks_any_system(self) -> bool:
        """They ask only for next words, which `ask` gets from a system whatever it uses."""

    def next_words(self, rounds: Sequence[Round]) -> int | None:
        """How many the next request asks for, if not a whole text."""

    def open(self) -> Revision | None:
        """What they do before the first response, if anything."""

    def revise(self, rounds: Sequence[Round]) -> Revision:
        """What they do to the last response. A revision without a blank closes the dialogue."""

    def finish(self, rounds: Sequence[Round]) -> Revision:
        """How they finish by hand, when the system cannot help or has failed."""


def converse(
    system: System,
    work: Sequence[tuple[Segment, _EditorAtWork]],
    name: str,
    pair: Pair,
    tokenized: bool,
    timed: bool,
    aids: Sequence[Aids] = (),
) -> list[Dialogue]:
    """Hold the dialogues of `work` in lockstep: each round, the system gets those that are still open as one batch.

    `aids` are those of each segment, if there are any.
    """
    uses = uses_of(system)
    talks = [
        (Conversation(f"{name}-{one.position}", one, pair, _sent(uses, editor), editor.words, aids=its), editor)
        for (one, editor), its in zip(work, aids or [NO_AIDS] * len(work), strict=True)
    ]
    waiting = [(talk, editor, editor.open() if talk.takes_templates else None) for talk, editor in talks]
    closed = {}
    while waiting:
        requests = [talk.request(revision, editor.next_words(talk.rounds)) for talk, editor, revision in waiting]
        answers = map(scorable, ask(system, requests, tokenized))
        asked, waiting = zip(waiting, requests, answers, strict=True), []
        for (talk, editor, revision), request, answer in asked:
            talk.record(revision, request.template, answer, timed)
            helpful = talk.takes_templates and answer.response.error is None
            revision = editor.revise(talk.rounds) if helpful else editor.finish(talk.rounds)
            if helpful and revision.template.blanks:
                waiting.append((talk, editor, revision))
            else:
                closed[talk.name] = talk.close(editor.name, revision)
    return [closed[talk.name] for talk, _ in talks]


@dataclass
class Conversation:
    """A dialogue under way, as the system's side sees it. Whoever edits supplies the revisions."""

    name: str
    segment: Segment
    pair: Pair
    uses: Uses
    words: WordRule
    rounds: list[Round] = field(default_factory=list)
    aids: Aids = NO_AIDS

    @property
    def takes_templates(self) -> bool:
        return self.uses in ("prefix", "template") and bool(self.segment.source)

    def request(self, revision: Revision | None, next_words: int | None = None) -> Request:
        return Request(
            source=self.segment.source,
            pair=self.pair,
            template=self.as_sent(revision.template if revision else Template()),
            draft=self.segment.draft if self.uses == "draft" else None,
            history=tuple(self.rounds),
            segment=str(self.segment.position),
            dialogue=self.name,
            next_words=next_words,
            document=self.segment.document,
            **vars(self.aids),
            tags=placeholders(self.segment.source) if self.words is TAGGED else (),
        )

    def as_sent(self, template: Template) -> Template:
        """With the run's word rule. Systems work on raw text, so a tokenized run's is not for them."""
        sent, words = template_for(self.uses, template), RAW if self.words is TOKENIZED else self.words
        return sent if sent.words is words else Template(sent, words.name)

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
        first = [with_offer(past, self.aids) for past in self.rounds[:1]]
        return Dialogue(self.segment, editor, (*first, *self.rounds[1:]), revision)


def ask(system: System, requests: Sequence[Request], tokenized: bool = False) -> list[Answer]:
    """A request with no source is never sent. The answer to one of `next_words` is cut down to them."""
    converting = tokenized and getattr(system, "needs_raw_text", False)
    given = [tokenization.to_raw(request) if converting else request for request in requests]
    sent = [completion.as_sent(request, uses_of(system)) for request in given]
    answers = iter(_ask_together(system, [request for request in sent if request.source.strip()]))
    results = []
    for request, raw, seen in zip(requests, given, sent, strict=True):
        if not raw.source.strip():
            kept = " ".join(part.text for part in request.template.kept)
            results.append(Answer(Response((request.draft or "") if uses_of(system) == "draft" else kept)))
            continue
        answer = next(answers)
        response = completion.cut_short(answer.response, raw, seen)
        if converting and response.error is None:
            response = completion.rewritten(response, partial(tokenization.to_tokenized, request=request, raw=raw))
        results.append(Answer(response, answer.ms))
    return results


def ask_once(system: System, requests: Sequence[Request]) -> tuple[list[Response], float]:
    """The checked responses, and their milliseconds together. It raises whatever the system does."""
    started = time.perf_counter()
    returned = system.respond(requests)
    responses = [] if isinstance(returned, str) else list(returned)  # a generator does its work here
    ms = (time.perf_counter() - started) * 1000
    if len(responses) != len(requests):
        raise ValueError(f"respond() must return a list of {len(requests)}, one response for each request")
    return [_checked(response) for response in responses], ms


def tell(system: System, request: Request, accepted: str, tokenized: bool = False) -> str | None:
    """Teaches a system in the form of text in which `ask` asks it. Returns what it raised, if anything."""
    if tokenized and getattr(system, "needs_raw_text", False):
        request, accepted = tokenization.to_raw(request), tokenization.detokenize(accepted, request.pair.target)
    try:
        teach(system, request, accepted)
    except Exception as error:  # a system may raise anything, and the run goes on
        return failure(error).error
    return None


def scorable(answer: Answer) -> Answer:
    """A failure in place of a response that would take minutes to score."""
    if is_too_long(answer.response.text):
        return Answer(failure(ValueError(f"the response is over {MAX_WORDS:,} words")))
    return answer


def warm_up(system: System, pair: Pair) -> None:
    """With text from no test set, so that nothing measured is already in a cache."""
    text = "This sentence only warms the system up."
    ask(system, [Request(source=text, pair=pair, draft=text if uses_of(system) == "draft" else None)])


def failure(error: Exception) -> Response:
    """The response that stands for what a system raised."""
    return Response(error=_storable(f"{type(error).__name__}: {error}"))


def _sent(uses: Uses, editor: _EditorAtWork) -> Uses:
    """An editor of the prefix protocol has not read the text to the right, so no system is held to it."""
    if editor.asks_any_system:
        return "template"
    return "prefix" if uses == "template" and editor.prefix_only else uses


def _ask_together(system: System, requests: Sequence[Request]) -> list[Answer]:
    if not requests:
        return []
    try:
        checked, ms = ask_once(system, requests)
    except Exception as error:  # a system may raise anything, and the run goes on
        if len(requests) == 1:
            return [Answer(failure(error))]
        return [answer for request in requests for answer in _ask_together(system, [request])]
    timed = len(checked) == 1 and checked[0].error is None and not checked[0].details.get(UNTIMED)
    return [Answer(response, ms if timed else None) for response in checked]


def _checked(returned: object) -> Response:
    response = Response(returned) if isinstance(returned, str) else returned
    if not isinstance(response, Response) or not isinstance(response.text, str):
        raise TypeError(f"a response must be text or a Response with text, not {returned!r:.80}")
    if response.error is not None:
        return Response(error=_storable(str(response.error)))
    if len(response.text) > MAX_LINE_CHARACTERS:
        raise ValueError(f"the response is over {MAX_LINE_CHARACTERS:,} characters")
    response.text.encode()  # half a surrogate pair cannot be stored
    return Response(response.text, _storable_details(response.details))


def _storable_details(details: Mapping[str, Any]) -> dict[str, Any]:
    if not (given := dict(details)) or (len(given) == 1 and given.get(UNTIMED) is True):
        return given
    written = json.dumps(given, default=repr, ensure_ascii=False)
    if len(written) > MAX_DETAILS_CHARACTERS:
        raise ValueError(f"the response's details are over {MAX_DETAILS_CHARACTERS:,} characters as JSON")
    return dict(json.loads(written))


def _storable(message: str) -> str:
    return message[:1000].encode(errors="replace").decode()
