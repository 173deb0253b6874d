"""Suggestions for people who are typing: who is served next, and what the page is told to put at the caret."""

import asyncio
import logging
import re
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from time import monotonic
from typing import Annotated, Self

from pydantic import Field, StringConstraints

from mtloop.harness.core.completion import USUAL_ALTERNATIVES, USUAL_NEXT_WORDS, at_caret, suggestions
from mtloop.harness.core.fields import Json
from mtloop.harness.core.loop import Answer
from mtloop.harness.core.protocol import Request, Response
from mtloop.harness.core.spacing import join
from mtloop.harness.core.template import Template
from mtloop.harness.core.words import WordRule
from mtloop.studies.events.events import MAX_CHARACTERS, MAX_SUGGESTION_CHARACTERS, Count, RefusalError, Strict
from mtloop.studies.events.text_field import on_one_line
from mtloop.studies.server.refill_queue import RefillQueue
from mtloop.studies.server.session import ParticipantSession

MAX_SUGGESTIONS_A_SECOND = 50  # from one participant. A key that is held down repeats about 30 times a second.
PATIENCE_SECONDS = 5
TRUSTED_SECONDS = 5  # for so long, a participant's link and step are not looked up again

_Side = Annotated[str, StringConstraints(max_length=MAX_CHARACTERS)]
_inside_pair = re.compile(r"<\d+>\0|\0</\d+>")  # the caret, \0, at the inner side of a tag

log = logging.getLogger(__name__)


class SuggestionRequest(Strict):
    """It brings its text, so that it waits for no event and no write."""

    step: Count
    left: _Side
    right: _Side = ""
    order: float = Field(0, ge=0)  # rises with each request, as the network may swap two


@dataclass(frozen=True)
class SuggestionJob:
    """What all suggestions on one participant's segment have in common."""

    arm: int
    step: int
    request: Request
    words: WordRule
    made: float = field(default_factory=monotonic)

    @classmethod
    def of(cls, session: ParticipantSession) -> Self:
        if not (session.step and session.step.is_editing and session.condition.task == "complete"):
            raise RefusalError(422, "There are no suggestions in this part of the study.")
        condition = session.condition
        request = replace(
            session.first_request(),
            next_words=condition.next_words or USUAL_NEXT_WORDS,
            alternatives=USUAL_ALTERNATIVES if condition.alternatives is None else condition.alternatives,
        )
        return cls(session.arm.id, session.person.step, request, session.study.run.words)

    def serves(self, asked: SuggestionRequest) -> bool:
        return asked.step == self.step and monotonic() - self.made < TRUSTED_SECONDS


@dataclass(eq=False)
class _Wish:
    request: Request
    order: float
    answer: "asyncio.Future[Answer | None]"  # None if it is superseded


class SuggestionQueue:
    """Each participant has one place in the system's line. A newer request takes over the place of an older one.

    So however fast someone types, others wait for at most one request of theirs.
    """

    def __init__(self, system: RefillQueue, patience: float = PATIENCE_SECONDS) -> None:
        self._system, self._patience = system, patience
        self._latest: dict[str, _Wish] = {}  # by participant
        self._in_line: set[str] = set()
        self._lock = threading.Lock()  # over both
        self._last_error: str | None = None

    async def answer(self, person: str, job: SuggestionJob, asked: SuggestionRequest) -> Json:
        """The route's JSON. An error's words might name the system, so they go only to the server's log."""
        request = replace(job.request, template=Template(at_caret(asked.left, asked.right), job.words.name))
        answer = await self._in_turn(person, _Wish(request, asked.order, asyncio.get_running_loop().create_future()))
        if answer is None:
            return {"superseded": True}
        if (error := answer.response.error) is None and not request.template.matches(answer.response.text):
            error = "The response does not keep the text that was typed."
        if error is None:
            found = (_at_caret(asked, text) for text in suggestions(request.template, answer.response))
            return {"suggestions": _distinct(found), "ms": answer.ms and round(answer.ms, 1)}
        if error != self._last_error:  # it may come again with every key
            log.warning("A suggestion failed: %s", error)
        self._last_error = error
        return {"failed": True}

    async def _in_turn(self, person: str, wish: _Wish) -> Answer | None:
        with self._lock:
            if older := self._latest.get(person):
                if older.order > wish.order:
                    return None
                _settle(older, None)
            self._latest[person] = wish
            if person not in self._in_line:
                self._in_line.add(person)
                self._system.submit(lambda ask: self._serve(person, ask))
        try:
            return await asyncio.wait_for(wish.answer, self._patience)
        except TimeoutError:
            return Answer(Response(error=f"No response came in {self._patience:g} seconds."))
        finally:
            with self._lock:
                if self._latest.get(person) is wish:
                    del self._latest[person]

    def _serve(self, person: str, ask: Callable[[Request], Answer]) -> None:
        """On the system's thread."""
        with self._lock:
            self._in_line.remove(person)
            wish = self._latest.get(person)
        if wish:
            wish.answer.get_loop().call_soon_threadsafe(_settle, wish, ask(wish.request))


def _settle(wish: _Wish, answer: Answer | None) -> None:
    if not wish.answer.done():
        wish.answer.set_result(answer)


def _distinct(texts: Iterable[str]) -> list[str]:
    """The list shows no outer spaces, so "." and " ." would look the same. Before a letter, a space shows."""
    by_look: dict[str, str] = {}
    for text in filter(None, texts):
        by_look.setdefault(text if text.lstrip()[0].isalnum() else text.strip(), text)
    return list(by_look.values())


def _at_caret(asked: SuggestionRequest, text: str) -> str:
    """A template has no outer spaces, but the field has. Empty if `text` does not fit those that were typed."""
    text = on_one_line(text)
    if asked.left.strip() and asked.left[-1].isspace():
        text = text.lstrip() if text[0].isspace() else ""
    if not text.strip() or len(text) >= MAX_SUGGESTION_CHARACTERS:
        return ""
    before = asked.left + text
    is_glued = join(before, asked.right) == before + asked.right or _inside_pair.search(f"{text}\0{asked.right}")
    return text if is_glued else f"{text} "
