"""The kind `llm`: a language model that is prompted to translate, fill blanks or post-edit."""

import json
import logging
import re
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair, english_name
from mtloop.harness.core.protocol import UNTIMED, Request, Response, Uses, fitted_to
from mtloop.harness.core.template import Template
from mtloop.systems.adapters.llm import aids
from mtloop.systems.adapters.llm.client import Chat, Completion, Endpoint, Fault
from mtloop.systems.adapters.llm.fills import filled, response_format
from mtloop.systems.adapters.llm.gaps import UnusableReply, gaps_of
from mtloop.systems.adapters.llm.prefill import PREFILLS, TRIAL_PROMPT, TRIAL_START, TRIAL_TOKENS, Prefill, continued
from mtloop.systems.adapters.llm.prompt import Prompt, Task, rejected_texts
from mtloop.systems.search.kept_text import with_neighbours_joined

TokenLimit = Annotated[int, Field(ge=1, le=1_000_000)]
Answer = Literal["text", "fills", "prefill"]

_TASKS: dict[Uses, tuple[Task, ...]] = {
    "source": ("translate",),
    "prefix": ("translate", "infill"),
    "template": ("translate", "infill"),
    "draft": ("post_edit",),
}

_REFUSALS = (400, 422)  # of what a request holds
_QUOTED_CHARACTERS = 800  # so that the stored message, which holds 1,000, has its end
# A chat template may have opened the thought itself, in the prompt.
_THOUGHT = re.compile(r".*?</think>|\s*<think>.*", re.DOTALL)

log = logging.getLogger(__name__)


class Llm:
    """Prompts a language model behind an OpenAI-compatible chat server."""

    uses: Uses = "template"
    needs_raw_text = True

    def __init__(
        self,
        pair: Pair,
        url: str,
        model: str,
        uses: Uses = "template",
        key_variable: str | None = None,
        translate_prompt: Path | None = None,
        infill_prompt: Path | None = None,
        post_edit_prompt: Path | None = None,
        source_language: str | None = None,
        target_language: str | None = None,
        temperature: Annotated[float, Field(ge=0, le=2)] | Literal["none"] = 0,
        max_tokens: TokenLimit = 1024,
        max_completion_tokens: TokenLimit | None = None,
        timeout: Annotated[float, Field(gt=0, le=3600)] = 60,
        retries: Annotated[int, Field(ge=0, le=20)] = 6,
        concurrency: Annotated[int, Field(ge=1, le=64)] = 4,
        reasoning_effort: str | None = None,
        chat_template_kwargs: Sequence[str] = (),
        thinking: Literal["score", "drop"] = "drop",
        answer: Answer = "text",
        fills_prompt: Path | None = None,
        show_rejected: bool = False,
        rejected_prompt: Path | None = None,
        terms: bool = True,
        adapt: bool = True,
    ) -> None:
        self._terms, self._adapt = terms, adapt
        self.pair, self.uses, self._concurrency = pair, uses, concurrency
        self._endpoint = Endpoint.of(url, key_variable)
        files = {"translate": translate_prompt, "infill": infill_prompt, "post_edit": post_edit_prompt}
        files |= {"fills": fills_prompt, "rejected": rejected_prompt}
        tasks = _tasks(uses, answer, show_rejected)
        if unused := next((task for task, file in files.items() if file and task not in tasks), None):
            raise InputError(_never_sent(unused, uses, answer))
        self._prompts = {task: Prompt.read(task, files[task]) for task in tasks}
        self._languages = self._name("source", pair.source_tag, source_language)
        self._languages |= self._name("target", pair.target_tag, target_language)
        self._limit_key = "max_completion_tokens" if max_completion_tokens else "max_tokens"
        self._limit = max_completion_tokens or max_tokens
        settings = {
            "model": model,
            "temperature": None if temperature == "none" else temperature,
            self._limit_key: self._limit,
            "reasoning_effort": reasoning_effort,
            "chat_template_kwargs": dict(map(_template_argument, chat_template_kwargs)) or None,
        }
        self._settings = {key: setting for key, setting in settings.items() if setting is not None}
        self._drops_thoughts = thinking == "drop"
        self._chat = Chat(self._endpoint, timeout, retries)
        try:
            self._try_server(model)
            self._sends_schema = answer == "fills" and self._takes_schema()
            self._prefill = self._way_to_prefill() if answer == "prefill" else None
        except Fault as fault:
            self.close()
            raise InputError(f"The server at {self._endpoint.url} {fault.reason}: {_remedy(fault)}.") from None
        prompts = {task: prompt.text for task, prompt in self._prompts.items()}
        self.provenance = {"url": str(self._endpoint.url), **self._settings, **self._languages, "prompts": prompts}
        self.provenance |= {option: False for option, is_on in (("terms", terms), ("adapt", adapt)) if not is_on}
        if not self._drops_thoughts:
            self.provenance["thinking"] = thinking
        if answer != "text":
            how = {"prefill": self._prefill.name} if self._prefill else {"json_schema": self._sends_schema}
            self.provenance |= {"answer": answer, **how}

    def respond(self, requests: Sequence[Request]) -> list[Response]:
        if len(requests) == 1:
            return [self._answer(requests[0])]
        with ThreadPoolExecutor(self._concurrency) as pool:
            return list(pool.map(self._answer, requests))

    def close(self) -> None:
        self._chat.close()

    def _answer(self, request: Request) -> Response:
        request = fitted_to(self, request)
        template = with_neighbours_joined(request.template)
        if request.pair != self.pair:
            return Response(error=f"The system was loaded for {self.pair}, not for {request.pair}.")
        if self.uses == "draft" and request.draft is None:
            return Response(error="The request has no draft to post-edit.")
        if template and not template.blanks and not any(part.open for part in template.kept):
            return Response(template.kept[0].text)
        details: dict[str, Any] = {}
        try:
            text = self._text(request, template, details)
            self._refuse_key(text)  # JSON's escapes, or two replies, may have hidden it
        except Fault as fault:
            tries = f", after {fault.retries + 1} tries" if fault.retries else ""
            _add(details, {"retries": fault.retries})
            return Response(details=details, error=f"The server {fault.reason}{tries}.")
        except UnusableReply as unusable:
            return Response(details=details, error=unusable.reason + _quoted(unusable.reply))
        return Response(text, details)

    def _text(self, request: Request, template: Template, details: dict[str, Any]) -> str:
        """A whole text is the reply as it came. Whether it honours the template is for the harness to count."""
        task = self._task(template)
        prompt = self._prompts[task].filled(request, self._languages)
        if "rejected" in self._prompts and rejected_texts(request):
            prompt = f"{self._prompts['rejected'].filled(request, self._languages)}\n\n{prompt}"
        prompt = "\n\n".join([*aids.paragraphs(request, self._languages, self._terms, self._adapt), prompt])
        if task == "fills":
            schema = response_format(len(gaps_of(template))) if self._sends_schema else {}
            text, details["repeats_dropped"] = filled(template, self._whole_reply(prompt, details, schema))
            return text
        if (prefill := self._prefill) and template.kept:
            return continued(template, lambda start: self._continuation(prefill, prompt, start, details))
        return self._whole_reply(prompt, details, {})

    def _task(self, template: Template) -> Task:
        if self.uses == "draft":
            return "post_edit"
        # A prefill shows the model its prefix, and the same prompt in each round lets a server reuse its cache.
        if not template.kept or (self._prefill and template.parts[1:] == (None,)):
            return "translate"
        return "fills" if "fills" in self._prompts else "infill"

    def _whole_reply(self, prompt: str, details: dict[str, Any], settings: Mapping[str, Any]) -> str:
        text = self._reply({**self._body(prompt), **settings}, details)
        if (thought := self._thought_to_drop(prompt, text)) and not text.removeprefix(thought).strip():
            raise UnusableReply("The model thought, and gave no answer.", text)
        return text.removeprefix(thought).strip()

    def _continuation(self, prefill: Prefill, prompt: str, start: str, details: dict[str, Any]) -> str:
        _add(details, {"requests": 1})
        if not start:
            return self._whole_reply(prompt, details, {})
        reply = self._reply(prefill.added_to(self._body(prompt), start), details, may_be_absent=True)
        text = prefill.continuation(start, reply)
        if self._thought_to_drop(prompt + start, text):
            raise UnusableReply("The model thought where it should have gone on from the prefill.", reply)
        return text

    def _reply(self, body: Mapping[str, Any], details: dict[str, Any], may_be_absent: bool = False) -> str:
        """What the request took is added to `details`, even if the reply is of no use."""
        completion, retries = self._chat.complete(body)
        choice, text = completion.choices[0], completion.choices[0].message.text
        counts = completion.usage.model_dump(exclude_none=True) if completion.usage else {}
        _add(details, {**counts, "retries": retries})
        details |= {UNTIMED: True} if retries else {}
        self._refuse_key(f"{completion.model_dump_json()} {text} {choice.message.why_refused}")
        details |= {"model": completion.model[:200]} if completion.model else {}
        if refusal := choice.message.why_refused:
            raise UnusableReply("The model refused.", refusal)
        # Some servers say "stop" whatever the reason.
        if choice.finish_reason == "length" or counts.get("completion_tokens", 0) >= self._limit:
            raise UnusableReply(f"The reply was cut off ({self._limit_key}={self._limit}).", text)
        if choice.finish_reason in ("content_filter", "error", "abort") or (text is None and not may_be_absent):
            raise UnusableReply(f"The server gave no whole reply ({choice.finish_reason!s:.40}).", text)
        return text or ""

    def _refuse_key(self, text: str) -> None:
        if self._endpoint.shows_key(text):
            raise UnusableReply("The reply holds the key, so it is not kept.")

    def _thought_to_drop(self, prompt: str, text: str) -> str:
        is_copied = "think>" in prompt and not text.lstrip().startswith("<think>")  # from the user's own text
        found = _THOUGHT.match(text) if self._drops_thoughts and not is_copied else None
        return found[0] if found else ""

    def _body(self, prompt: str) -> dict[str, Any]:
        return self._settings | {"messages": [{"role": "user", "content": prompt}]}

    def _name(self, side: str, code: str, given: str | None) -> dict[str, str]:
        key, name = f"{side}_language", given or english_name(code)
        if name is None and any(prompt.asks_for(key) for prompt in self._prompts.values()):
            raise InputError(f"The prompts need a name for the language {code}: give it with {key}=.")
        return {key: name or code}

    def _try_server(self, model: str) -> None:
        """One short request, so that a wrong key, model or address does not become a run of failures."""
        completion, _ = self._chat.complete(self._body(TRIAL_PROMPT))
        if completion.model and model not in completion.model:
            served = self._endpoint.without_key(completion.model)
            log.warning("The server at %s answers as the model %.200r, not %r.", self._endpoint.url, served, model)

    def _takes_schema(self) -> bool:
        trial = self._trial(self._body('Reply with the JSON {"1": "OK"}.') | response_format(1))
        if isinstance(trial, Fault):
            log.warning("The server %s to a JSON schema, so only the prompt asks for JSON.", trial.reason)
        return not isinstance(trial, Fault)

    def _way_to_prefill(self) -> Prefill:
        """A server that ignores a prefill starts a new reply, which would pass for the rest of the old one."""
        body = self._body(TRIAL_PROMPT) | {self._limit_key: TRIAL_TOKENS}
        for way in PREFILLS:
            trial = self._trial(way.added_to(body, TRIAL_START))
            if not isinstance(trial, Fault) and (found := way.confirmed_by(trial.choices[0].message.text or "")):
                return found
        self.close()
        what = f"{trial.reason} to a prefill" if isinstance(trial, Fault) else "does not go on from a prefill"
        raise InputError(f"The server at {self._endpoint.url} {what}: use answer=fills, or turn off any thinking.")

    def _trial(self, body: Mapping[str, Any]) -> Completion | Fault:
        try:
            return self._chat.complete(body)[0]
        except Fault as fault:
            if fault.status not in _REFUSALS:
                raise
            return fault


def _tasks(uses: Uses, answer: Answer, show_rejected: bool) -> list[Task]:
    """Those whose prompts may be sent."""
    if "infill" not in _TASKS[uses] and (answer != "text" or show_rejected):
        option = "show_rejected" if show_rejected else f"answer={answer}"
        raise InputError(f"An llm with uses={uses} has no dialogue: leave out {option}, or change uses=.")
    tasks: list[Task] = ["translate", "fills"] if answer == "fills" else [*_TASKS[uses]]
    return [*tasks, "rejected"] if show_rejected else tasks


def _never_sent(task: str, uses: Uses, answer: Answer) -> str:
    if task == "rejected":
        return "An llm sends rejected_prompt only with show_rejected=true: add that, or leave the prompt out."
    option, value = ("answer", answer) if task != "post_edit" and "infill" in _TASKS[uses] else ("uses", uses)
    return f"An llm with {option}={value} never sends {task}_prompt: leave it out, or change {option}=."


def _add(details: dict[str, Any], counts: Mapping[str, int]) -> None:
    details |= {name: details.get(name, 0) + count for name, count in counts.items()}


def _template_argument(given: str) -> tuple[str, Any]:
    """The value is JSON, such as false, or else text."""
    if not (found := re.fullmatch(r"(\w+)=(.*)", given, re.DOTALL)):
        raise InputError(
            f"Cannot read chat_template_kwargs={given}: write it once for each argument, "
            "as in chat_template_kwargs=enable_thinking=false."
        )
    value = found[2].lower() if found[2] in ("True", "False") else found[2]  # as text, False would count as true
    try:
        return found[1], json.loads(value, parse_constant=str)
    except (ValueError, RecursionError):
        return found[1], value


def _quoted(text: str | None) -> str:
    """What came, to follow the message of a failure. That message is all that is stored of one."""
    if not text:
        return ""
    return f" It wrote: {repr(text)[:_QUOTED_CHARACTERS]}{'…' * (len(repr(text)) > _QUOTED_CHARACTERS)}"


def _remedy(fault: Fault) -> str:
    if fault.status in _REFUSALS and "temperature" in fault.reason:
        return "add temperature=none, which leaves it to the model"
    if fault.status in _REFUSALS and "max_tokens" in fault.reason and "max_completion_tokens" in fault.reason:
        return "give the limit as max_completion_tokens="
    if fault.status in (401, 403):
        return "check the key, and name the environment variable that holds it with key_variable="
    if fault.status is None:
        return "check url=, and that the server is ready"
    if 300 <= fault.status < 400:
        return "redirects are not followed, so give the final address as url="
    return "try again later" if fault.status == 429 else "check model=, url= and the other options"
