"""What the kinds `transformers` and `ctranslate2` share: all but the call that searches."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from importlib.metadata import version
from typing import Any, Literal

from mtloop.harness.core.languages import Pair
from mtloop.harness.core.protocol import Request, Response
from mtloop.harness.core.template import Kept, Template
from mtloop.harness.core.words import RAW, WordRule
from mtloop.systems.adapters.huggingface.fsmt import FsmtCodec
from mtloop.systems.builtin.neural import HYPOTHESES_AT_ONCE, INPUT_TOKENS_AT_ONCE, MAX_TEMPLATE_TOKENS
from mtloop.systems.model.huggingface.snapshot import Snapshot
from mtloop.systems.model.huggingface.tokenizer import Direction, TokenCodec, settle
from mtloop.systems.search.kept_text import TextBuilder, with_neighbours_joined
from mtloop.systems.search.rule import length_limit

PrefixOrSource = Literal["prefix", "source"]


@dataclass(frozen=True)
class Job:
    source: list[int]
    forced: list[int]  # the tokens of the kept text
    limit: int  # how many tokens may follow them, the end aside
    kept: Kept | None = None
    blank: bool = True  # without one, only the half-typed word is finished
    words: WordRule = RAW
    cramped: bool = False  # the limit is where the model's positions end

    @property
    def word_is_finished(self) -> bool:
        return bool(self.kept and not self.kept.open and self.words.may_grow(self.kept.text))


class HuggingFaceSystem(ABC):
    uses: PrefixOrSource = "prefix"
    needs_raw_text = True

    def __init__(
        self, pair: Pair, uses: PrefixOrSource, beam: int, text: Snapshot, config: Any, given: Direction
    ) -> None:
        self.pair, self.uses, self.beam = pair, uses, beam
        tokenizer = text.tokenizer()
        direction = settle(given, pair, text.name, tokenizer, config)
        codec = FsmtCodec if type(tokenizer).__name__ == "FSMTTokenizer" else TokenCodec
        self.tokens = codec(tokenizer, config, direction)
        self.continuing = self.tokens.continuing_words() if uses == "prefix" else set()
        self.provenance: dict[str, Any] = {"transformers": version("transformers"), "beam": beam, **asdict(direction)}

    @abstractmethod
    def search(self, jobs: Sequence[Job]) -> list[list[int]]:
        """For each job the tokens that follow the forced ones, without the end."""

    def respond(self, requests: Sequence[Request]) -> list[Response]:
        """Half a word makes tokens that mislead a model, so it is forced only if the model would write another."""
        tries = [_without_half_word(request) if self.uses == "prefix" else request for request in requests]
        answers = self._complete(tries)
        missed = [
            place
            for place, (request, tried, answer) in enumerate(zip(requests, tries, answers, strict=True))
            if tried is not request and not request.template.prefix().matches(answer.text)
        ]
        again = dict(zip(missed, self._complete([requests[place] for place in missed]), strict=True))
        return [again.get(place, answer) for place, answer in enumerate(answers)]

    def _complete(self, requests: Sequence[Request]) -> list[Response]:
        plans = [self._plan(request) for request in requests]
        answers = {place: plan for place, plan in enumerate(plans) if isinstance(plan, Response)}
        jobs = {place: plan for place, plan in enumerate(plans) if isinstance(plan, Job)}
        for places in self._portions(jobs):
            for place, written in zip(places, self.search([jobs[place] for place in places]), strict=True):
                answers[place] = self._answer(jobs[place], written)
        return [answers[place] for place in range(len(plans))]

    def _plan(self, request: Request) -> Job | Response:
        if request.pair != self.pair:
            return Response(error=f"The system was loaded for {self.pair}, not for {request.pair}.")
        template = request.template.prefix() if self.uses == "prefix" else Template()
        kept = _as_one(template)
        if kept and not kept.open and not template.blanks:
            return Response(kept.text)
        source = self.tokens.of_source(request.source)
        forced = self.tokens.of_kept(kept.text, kept.open and template.words.may_grow(kept.text)) if kept else []
        # The start, a language's code and the end take a position each.
        room = self.tokens.positions - 3 if self.tokens.positions else None
        for name, tokens, most in ("source", source, self.tokens.most), ("prefix", forced, room or MAX_TEMPLATE_TOKENS):
            if len(tokens) > most:
                return Response(error=f"The {name} has {len(tokens):,} tokens, and the model takes {most:,}.")
        limit = length_limit(self.tokens.count(request.source))
        job = Job(source, forced, limit, kept, bool(template.blanks), template.words)
        return replace(job, limit=room - len(forced), cramped=True) if room and room < len(forced) + job.limit else job

    def _answer(self, job: Job, written: list[int]) -> Response:
        if job.cramped and len(written) >= job.limit:
            return Response(error=f"The translation outgrew the {self.tokens.positions:,} tokens that the model takes.")
        builder = TextBuilder(job.words)
        if job.kept:
            builder.keep(job.kept)
        builder.write(self.tokens.text(written, job.forced))
        text = builder.finish()
        if job.kept and not job.blank:
            text = text[: next(end for _, end in job.words.spans(text) if end >= len(job.kept.text))]
        return Response(text, {"tokens": len(job.forced) + len(written) + 1})

    def _portions(self, jobs: dict[int, Job]) -> Iterator[list[int]]:
        """Sources of like length go together, which saves padding."""
        portion: list[int] = []
        for place in sorted(jobs, key=lambda place: len(jobs[place].source)):
            size = len(portion) + 1
            full = size * self.beam > HYPOTHESES_AT_ONCE or size * len(jobs[place].source) > INPUT_TOKENS_AT_ONCE
            if portion and full:
                yield portion
                portion = []
            portion.append(place)
        if portion:
            yield portion


def _without_half_word(request: Request) -> Request:
    template, words = request.template.prefix(), request.template.words
    if not (template.blanks and (kept := _as_one(template)) and kept.open and words.may_grow(kept.text)):
        return request
    return replace(request, template=Template([kept.text[: words.spans(kept.text)[-1][0]], None], template.rule))


def _as_one(template: Template) -> Kept | None:
    if not (parts := template.kept):
        return None
    closed = (Kept(part.text) for part in parts[:-1])
    return with_neighbours_joined(Template([*closed, parts[-1]], template.rule)).kept[0]
