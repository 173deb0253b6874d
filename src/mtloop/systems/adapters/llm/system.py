"""The kind `llm`: a language model that is prompted to translate, fill blanks or post-edit."""

import json
import logging
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair, english_name
from mtloop.harness.core.protocol import UNTIMED, Request, Response, Uses, fitted_to
from mtloop.systems.adapters.llm.client import Chat, Completion, Endpoint, Fault
from mtloop.systems.adapters.llm.prompt import Prompt, Task
from mtloop.systems.search.kept_text import with_neighbours_joined

TokenLimit = Annotated[int, Field(ge=1, le=1_000_000)]

_TASKS: dict[Uses, tuple[Task, ...]] = {
    "source": ("translate",),
    "prefix": ("translate", "infill"),
    "template": ("translate", "infill"),
    "draft": ("post_edit",),
}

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
    ) -> None:
        self.pair, self.uses, self._concurrency = pair, uses, concurrency
        self._endpoint = Endpoint.of(url, key_variable)
        files = {"translate": translate_prompt, "infill": infill_prompt, "post_edit": post_edit_prompt}
        if unused := next((task for task, file in files.items() if file and task not in _TASKS[uses]), None):
            raise InputError(f"An llm with uses={uses} never sends {unused}_prompt: leave it out, or change uses=.")
        self._prompts = {task: Prompt.read(task, files[task]) for task in _TASKS[uses]}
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
        self._try_server(model)
        prompts = {task: prompt.text for task, prompt in self._prompts.items()}
        self.provenance = {"url": str(self._endpoint.url), **self._settings, **self._languages, "prompts": prompts}
        if not self._drops_thoughts:
            self.provenance["thinking"] = thinking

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
        task: Task = "post_edit" if self.uses == "draft" else "infill" if template.kept else "translate"
        prompt = self._prompts[task].filled(request, self._languages)
        try:
            return self._response(prompt, *self._chat.complete(self._body(prompt)))
        except Fault as fault:
            tries = f", after {fault.retries + 1} tries" if fault.retries else ""
            return Response(details={"retries": fault.retries}, error=f"The server {fault.reason}{tries}.")

    def _response(self, prompt: str, completion: Completion, retries: int) -> Response:
        """The reply as it came. Whether it honours the template is for the harness to count."""
        choice, text = completion.choices[0], completion.choices[0].message.text
        counts = completion.usage.model_dump(exclude_none=True) if completion.usage else {}
        details = {**counts, "retries": retries} | ({UNTIMED: True} if retries else {})
        if self._endpoint.shows_key(f"{completion.model_dump_json()} {text} {choice.message.why_refused}"):
            return Response(details=details, error="The reply holds the key, so it is not kept.")
        details |= {"model": completion.model[:200]} if completion.model else {}
        if refusal := choice.message.why_refused:
            return Response(details=details, error=f"The model refused.{_quoted(refusal)}")
        # Some servers say "stop" whatever the reason.
        if choice.finish_reason == "length" or counts.get("completion_tokens", 0) >= self._limit:
            return Response(
                details=details, error=f"The reply was cut off ({self._limit_key}={self._limit}).{_quoted(text)}"
            )
        if choice.finish_reason in ("content_filter", "error", "abort") or text is None:
            return Response(
                details=details, error=f"The server gave no whole reply ({choice.finish_reason!s:.40}).{_quoted(text)}"
            )
        if (thought := self._thought_to_drop(prompt, text)) and not text.removeprefix(thought).strip():
            return Response(details=details, error=f"The model thought, and gave no answer.{_quoted(text)}")
        return Response(text.removeprefix(thought).strip(), details)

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
        try:
            completion, _ = self._chat.complete(self._body("Reply with the one word OK."))
        except Fault as fault:
            self.close()
            raise InputError(f"The server at {self._endpoint.url} {fault.reason}: {_remedy(fault)}.") from None
        if completion.model and model not in completion.model:
            served = self._endpoint.without_key(completion.model)
            log.warning("The server at %s answers as the model %.200r, not %r.", self._endpoint.url, served, model)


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
    if fault.status in (400, 422) and "temperature" in fault.reason:
        return "add temperature=none, which leaves it to the model"
    if fault.status in (400, 422) and "max_tokens" in fault.reason and "max_completion_tokens" in fault.reason:
        return "give the limit as max_completion_tokens="
    if fault.status in (401, 403):
        return "check the key, and name the environment variable that holds it with key_variable="
    if fault.status is None:
        return "check url=, and that the server is ready"
    if 300 <= fault.status < 400:
        return "redirects are not followed, so give the final address as url="
    return "try again later" if fault.status == 429 else "check model=, url= and the other options"
