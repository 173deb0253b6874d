"""Prompts: text with placeholders, which are filled in one pass so that what fills them stays text."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, count, repeat
from pathlib import Path
from typing import Literal, Self

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.protocol import Request
from mtloop.harness.core.spacing import join
from mtloop.harness.core.template import Template
from mtloop.systems.adapters.llm.fills import keys
from mtloop.systems.adapters.llm.gaps import gaps_of
from mtloop.systems.search.kept_text import with_neighbours_joined

Task = Literal["translate", "infill", "fills", "post_edit", "rejected"]

MAX_PROMPT_CHARACTERS = 100_000
_NEEDED = {
    "translate": ["source"],
    "infill": ["source", "template"],
    "fills": ["source", "template"],
    "post_edit": ["source", "draft"],
    "rejected": ["rejected"],
}
_OPTIONAL = {"translate": [], "infill": ["blank"], "fills": ["blank", "keys"], "post_edit": [], "rejected": []}
_REJECTED_SHOWN = 5
_PLACEHOLDER = re.compile(r"\{\{(\w+)\}\}|\{(\w+)\}")


@dataclass(frozen=True)
class Prompt:
    text: str
    numbers_gaps: bool = False

    @classmethod
    def read(cls, task: Task, file: Path | None) -> Self:
        path = file.expanduser() if file else Path(__file__).with_name("prompts") / f"{task}.txt"
        try:
            with path.open(encoding="utf-8-sig") as opened:
                text = opened.read(MAX_PROMPT_CHARACTERS + 1)
        except OSError as error:
            raise InputError(f"Cannot read the prompt {path} ({error.strerror}): check the path.") from None
        except UnicodeError:
            raise InputError(f"The prompt {path} is not UTF-8 text: save it as UTF-8.") from None
        if len(text) > MAX_PROMPT_CHARACTERS:
            raise InputError(f"The prompt {path} is over {MAX_PROMPT_CHARACTERS:,} characters: shorten it.")
        _check_placeholders(text, task, path)
        return cls(text.strip(), numbers_gaps=task == "fills")

    def asks_for(self, name: str) -> bool:
        return name in _placeholders(self.text)

    def filled(self, request: Request, languages: Mapping[str, str]) -> str:
        text = " ".join([request.source, *(part.text for part in request.template.kept)])
        markers = _numbered_markers if self.numbers_gaps else _markers
        values = {"source": request.source, "draft": request.draft or "", "blank": next(markers(text)), **languages}
        values["template"] = _written(request.template, markers(text))
        # Not a sample reply, which a small model would copy.
        values["keys"] = ", ".join(f'"{key}"' for key in keys(len(gaps_of(with_neighbours_joined(request.template)))))
        values["rejected"] = "\n".join(f"- {one}" for one in rejected_texts(request))
        return _PLACEHOLDER.sub(lambda found: f"{{{found[1]}}}" if found[1] else values[found[2]], self.text)


def rejected_texts(request: Request) -> list[str]:
    """The dialogue's latest translations, each once and on one line, the newest last. The editor went on from each."""
    newest_first = dict.fromkeys(" ".join((past.text or "").split()) for past in reversed(request.history))
    return [text for text in newest_first if text][:_REJECTED_SHOWN][::-1]


def _placeholders(text: str) -> list[str]:
    return [found[2] for found in _PLACEHOLDER.finditer(text) if found[2]]


def _check_placeholders(text: str, task: Task, path: Path) -> None:
    used, known = _placeholders(text), [*_NEEDED[task], *_OPTIONAL[task], "source_language", "target_language"]
    if unknown := next((name for name in used if name not in known), None):
        offered = ", ".join(f"{{{name}}}" for name in known)
        raise InputError(f"The prompt {path} has {{{unknown}}}: use {offered}, or double the braces to mean them.")
    if missing := next((name for name in _NEEDED[task] if name not in used), None):
        raise InputError(f"The prompt {path} lacks {{{missing}}}: add it where the {missing} belongs.")


def _markers(text: str) -> Iterator[str]:
    """What stands for a blank: something that the user's text does not hold."""
    others = (f"[{'GAP' * times}]" for times in count(1))
    return repeat(next(marker for marker in chain([] if "_" in text else ["___"], others) if marker not in text))


def _numbered_markers(text: str) -> Iterator[str]:
    taken = set(re.findall(r"\[((?:GAP)*)\d+\]", text))
    label = next(label for times in count() if (label := "GAP" * times) not in taken)
    return (f"[{label}{number}]" for number in count(1))


def _written(template: Template, markers: Iterator[str]) -> str:
    text, in_word, after_blank = "", False, False
    for part in template:
        if part is None:
            text += "" if in_word else f" {next(markers)}"
        else:
            text = f"{text} {part.text}" if after_blank else join(text, part.text)
            text += next(markers) if part.open else ""
        in_word = bool(part and part.open)
        after_blank = part is None or in_word
    return text.strip()
