"""How a decoder-only model is asked to translate: a prompt, inside the model's chat template if it has one."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from typing import Any, Self

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair, english_name
from mtloop.systems.model.huggingface.vocabulary import TokenizerVocabulary

DEFAULT_PROMPT = (
    "Translate the {source_language} text into {target_language}. Reply with the translation and nothing else.\n\n"
    "{source_language}: {source}\n{target_language}:"
)
MAX_PROMPT_CHARACTERS = 100_000
_SOURCE, _ANSWER = "\U0010fff0", "\U0010fff1"  # stand for them while the chat template is filled in
_PLACEHOLDER = re.compile(r"\{\{(\w+)\}\}|\{(\w+)\}")
# Some templates tell the model the date, and then its answers would change from day to day. This is Llama 3's default.
_TODAY = date(2024, 7, 26)


@dataclass(frozen=True)
class Frame:
    """All that the model reads before it answers, but the source. So no template ever sees a user's text."""

    parts: tuple[str, ...]  # the source stands between each two
    is_chat: bool
    answers_glued: bool  # the answer's first word has no space before it
    after_answer: str = ""  # what closes the model's turn

    @classmethod
    def plain(cls, prompt: str, pair: Pair) -> Self:
        text = filled(prompt, pair)
        return cls(tuple(text.split(_SOURCE)), is_chat=False, answers_glued=text[-1].isspace())

    @classmethod
    def chat(cls, prompt: str, pair: Pair, tokenizer: Any) -> Self:
        def rendered(*messages: dict[str, str]) -> str:
            settings = {"enable_thinking": False, "strftime_now": _TODAY.strftime}
            asks = len(messages) == 1
            return str(
                tokenizer.apply_chat_template([*messages], tokenize=False, add_generation_prompt=asks, **settings)
            )

        question = {"role": "user", "content": filled(prompt, pair)}
        text = rendered(question)
        if _SOURCE not in text:
            raise ValueError("it leaves out the user's message")
        before, _, after = rendered(question, {"role": "assistant", "content": _ANSWER}).partition(_ANSWER)
        return cls(tuple(text.split(_SOURCE)), True, text[-1].isspace() or not before.endswith(" "), after)

    def __str__(self) -> str:
        return "{source}".join(self.parts)

    def reader(self, tokenizer: Any, vocabulary: TokenizerVocabulary) -> Callable[[str], list[int]]:
        """From a source to all the tokens that the model reads."""

        def whole(text: str) -> list[int]:
            return list(tokenizer(text, add_special_tokens=not self.is_chat, verbose=False)["input_ids"])

        def controls(tokens: list[int]) -> list[int]:
            return [token for token in tokens if token in vocabulary.control]

        own = controls(whole("a".join(self.parts)))

        def tokens(source: str) -> list[int]:
            found = whole(source.join(self.parts))
            if controls(found) != own:  # the source holds what looks like a control token
                found = whole(self.parts[0])
                for part in self.parts[1:]:
                    found += [*vocabulary.verbatim(source, glued=True), *vocabulary.continuing(part)]
            return found or vocabulary.encode("")

        return tokens


def filled(prompt: str, pair: Pair) -> str:
    """With the languages' names. The source follows a prompt that does not say where it goes."""

    def value(found: re.Match[str]) -> str:
        tags = {"source_language": pair.source_tag, "target_language": pair.target_tag}
        if found[1]:
            return f"{{{found[1]}}}"
        if found[2] == "source":
            return _SOURCE
        if found[2] not in tags:
            raise InputError(
                f"The prompt has {found[0]}: use {{source}}, {{source_language}} and {{target_language}}, "
                "or double the braces to mean them."
            )
        if not (name := english_name(tags[found[2]])):
            raise InputError(f"The language {tags[found[2]]} has no known name: give a prompt= that spells it out.")
        return name

    if len(prompt) > MAX_PROMPT_CHARACTERS:
        raise InputError(f"The prompt is over {MAX_PROMPT_CHARACTERS:,} characters: shorten it.")
    text = _PLACEHOLDER.sub(value, prompt)
    return text if _SOURCE in text else text + _SOURCE


def before_source(prompt: str, pair: Pair) -> str:
    """A sequence-to-sequence model's prompt."""
    before, _, after = filled(prompt, pair).partition(_SOURCE)
    if after.strip():
        raise InputError("A sequence-to-sequence model reads its prompt before the source: end it with {source}.")
    return before
