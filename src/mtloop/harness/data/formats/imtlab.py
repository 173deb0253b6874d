"""The logs of IMTLab (Huang et al. 2023): a JSON list of dialogues, each a list of steps."""

import gzip
import json
import logging
import os
import re
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, groupby, repeat
from pathlib import Path
from statistics import StatisticsError, correlation, fmean
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from mtloop.harness.core.dialogue import LOGGED, Dialogue, Segment
from mtloop.harness.core.errors import InputError, explain
from mtloop.harness.core.protocol import Round, Uses
from mtloop.harness.core.revision import Operation, Revision, Span
from mtloop.harness.core.template import Kept, Template
from mtloop.harness.core.words import RAW, WordRule

log = logging.getLogger(__name__)

ORIGIN = "IMTLab"
CAVEAT = "These people edited towards a given reference, with IMTLab's own models, which are not mtloop's."
MAX_BYTES = 200_000_000
MAX_CHARACTERS, MAX_STEPS = 5000, 200
OPERATIONS: tuple[Operation, ...] = ("delete", "keep", "insert", "replace", "blank")  # by tag
_KEPT = OPERATIONS.index("keep")
_MARK = "▁*"  # a blank that covers no text
_AVERAGES = "avg statistics"
_Text = Annotated[str, Field(max_length=MAX_CHARACTERS)]

# Unrelated sentences of one language share about a sixth of their words, and two translations of one over half.
_UNRELATED, _DOUBTFUL = 0.3, 0.6
_ENOUGH_TO_REFUSE, _ENOUGH_TO_CORRELATE = 5, 20
_LENGTHS_UNRELATED = 0.5


class _Step(BaseModel):
    model_config = ConfigDict(strict=True)
    hypothesis: _Text | None = None  # what the person was shown, and then revised
    revised: _Text = Field(alias="revisedHypo")
    tags: list[Annotated[int, Field(ge=0, lt=len(OPERATIONS))]]


class _Entry(BaseModel):
    model_config = ConfigDict(strict=True, allow_inf_nan=False)
    id: int
    process: list[_Step] = Field(min_length=1, max_length=MAX_STEPS)
    translation: _Text | None = None
    editing_cost: float | None = None
    response_time: float | None = None
    success: bool | None = None


@dataclass(frozen=True)
class Log:
    """A round whose response was not logged has neither a text nor an error."""

    dialogues: list[Dialogue] = field(default_factory=list)
    unsound: list[str] = field(default_factory=list)  # each names a dialogue and its fault


def read_log(
    path: str | os.PathLike[str], sources: Sequence[str], references: Sequence[str], editor: str, words: WordRule = RAW
) -> Log:
    found, seen = Log(), set[int]()
    for number, given in enumerate(_entries(Path(path)), 1):
        try:
            entry = _Entry.model_validate(given)
        except ValidationError as error:
            found.unsound.append(f"{_name(given, number)} has {explain(error):.200}")
            continue
        if fault := _fault(entry, len(sources), seen):
            found.unsound.append(f"{_name(given, number)} {fault}")
        else:
            seen.add(entry.id)
            _warn_of_shifted_tags(entry, path)
            segment = Segment(entry.id, sources[entry.id], references[entry.id])
            found.dialogues.append(_dialogue(entry, segment, editor, uses_by(Path(path)), words))
    return found


def named_by(path: Path) -> tuple[str, str | None]:
    """The system and, if it is one of IMTLab's four, the pair: dba_ende.json.gz is of dba and en-de."""
    stem = path.name.removesuffix(".gz").removesuffix(".json") or path.name
    if not (found := re.fullmatch(r"(.+)_([a-z]{2})([a-z]{2})", stem)) or "en" not in found.groups()[1:]:
        return stem, None
    pair = f"{found[2]}-{found[3]}"
    return found[1], pair if pair in ("en-de", "de-en", "en-zh", "zh-en") else None


def uses_by(path: Path) -> Uses:
    return "prefix" if named_by(path)[0] == "prefix" else "template"


def _parsed(path: Path) -> object:
    """None if the file cannot be decoded."""
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) <= MAX_BYTES:
            return json.loads(content)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise InputError(f"{path} is not an IMTLab log, as it is not JSON at {place}: give a whole log.") from None
    except (gzip.BadGzipFile, EOFError, zlib.error, ValueError, RecursionError):
        return None
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror}): check the path.") from None
    raise InputError(f"{path} is over {MAX_BYTES // 10**6} MB: split it.")


def _entries(path: Path) -> list[Any]:
    found = _parsed(path)
    if not isinstance(found, list) or not any(isinstance(entry, dict) and "process" in entry for entry in found):
        raise InputError(f"{path} is not an IMTLab log: give a whole JSON list of dialogues, each with a process.")
    return [entry for entry in found if not (isinstance(entry, dict) and entry.get("id") == _AVERAGES)]


def _name(given: object, number: int) -> str:
    identity = given.get("id") if isinstance(given, dict) else None
    return f"dialogue {identity}" if type(identity) is int else f"entry {number}"


def _fault(entry: _Entry, lines: int, seen: set[int]) -> str | None:
    if not 0 <= entry.id < lines:
        return f"has an id beyond the source's {lines} lines"
    if entry.id in seen:
        return "comes a second time"
    for number, step in enumerate(entry.process, 1):
        if len(step.tags) > len(step.revised) or (step.revised and not step.tags):
            return f"has {len(step.tags)} tags for {len(step.revised)} characters in step {number}"
    return None


def _warn_of_shifted_tags(entry: _Entry, path: str | os.PathLike[str]) -> None:
    """IMTLab itself drops at most one tag. More suggest a text that was changed since, as by Unicode normalization."""
    if (lacking := max(len(step.revised) - len(step.tags) for step in entry.process)) > 1:
        log.warning(
            "A step of dialogue %d in %s lacks %d tags, so they may not fit its text: check the log.",
            *(entry.id, path, lacking),
        )


def _dialogue(entry: _Entry, segment: Segment, editor: str, uses: Uses, words: WordRule) -> Dialogue:
    """A step's revision asks for the next step's hypothesis. The one response time is no round's latency."""
    *steps, last = entry.process
    closing = _revision_from(last.revised, last.tags, last.hypothesis, words)
    rounds = [Round(text=entry.process[0].hypothesis)]
    for step, text in zip(steps, (step.hypothesis for step in entry.process[1:]), strict=True):
        revision = _revision_from(step.revised, step.tags, step.hypothesis, words, closing.text)
        template = _prefix_from(revision, closing.text, words) if uses == "prefix" else revision.template
        matched = template.matches(text, words) if template and text is not None else None
        rounds.append(Round(revision=revision, template=template, text=text, matched=matched))
    rounds[-1] = replace(rounds[-1], details={LOGGED: entry.model_dump(exclude={"id", "process"}, exclude_none=True)})
    return Dialogue(segment, editor, tuple(rounds), closing)


def _revision_from(
    revised: str, tags: Sequence[int], shown: str | None, words: WordRule, accepted: str = ""
) -> Revision:
    """One span for each run of equal tags. Characters past the last tag count as kept, which costs nothing."""
    runs = groupby(zip(revised, chain(tags, repeat(_KEPT)), strict=False), key=lambda tagged: tagged[1])
    spans = [_span(OPERATIONS[tag], "".join(character for character, _ in run)) for tag, run in runs]
    return Revision(_with_open_words(spans if shown is None else _with_replaced_text(spans, shown), accepted, words))


def _span(op: Operation, text: str) -> Span:
    """Deleted and blanked text stays in the log. Text that was typed over does not."""
    old = {"insert": "", "replace": None, "blank": text.replace(_MARK, "")}.get(op, text)
    return Span(op, old, "" if op in ("delete", "blank") else text)


def _with_replaced_text(spans: list[Span], shown: str) -> list[Span]:
    """What was typed over is what `shown` has between the known texts. It stays unknown if they are not all there."""
    known = [""]
    for span in spans:
        if span.old is None:
            known.append("")
        else:
            known[-1] += span.old
    # A replacement covers at least a character, unless the text was typed where some had just been deleted.
    gaps = _between(known, shown, 1) or _between(known, shown, 0)
    if not gaps:
        return spans
    found = iter(gaps)
    return [replace(span, old=next(found)) if span.old is None else span for span in spans]


def _between(known: list[str], shown: str, shortest: int) -> list[str]:
    if len(known) < 2 or not shown.startswith(known[0]) or not shown.endswith(known[-1]):
        return []
    gaps, start, end = [], len(known[0]), len(shown) - len(known[-1])
    for text in known[1:-1]:
        if (found := shown.find(text, start + shortest, end)) < 0:
            return []
        gaps.append(shown[start:found])
        start = found + len(text)
    return [*gaps, shown[start:end]] if start + shortest <= end else []


def _with_open_words(spans: list[Span], accepted: str, words: WordRule) -> list[Span]:
    marked, part, last = list(spans), "", 0
    for index, span in enumerate(spans):
        if span.op == "blank":
            if _is_half_typed(part, accepted, words):
                marked[last] = replace(spans[last], open=True)
            part = ""
        elif span.new:
            part, last = part + span.new, index
    return marked


def _is_half_typed(part: str, accepted: str, words: WordRule) -> bool:
    """People set blanks right against finished words too, so only the text that they ended with can tell."""
    if not words.may_grow(part):
        return False
    for start, _ in words.spans(part)[-2:]:  # with the word before it, and failing that alone
        for is_open in (False, True):
            if Template([None, Kept(part[start:], is_open), None]).matches(accepted, words):
                return is_open
    return False


def _prefix_from(revision: Revision, accepted: str, words: WordRule) -> Template:
    """IMTLab's prefix system continues all the text that is left, so people delete the rest or cover it."""
    text = "".join(span.new for span in revision.spans)
    return Template([Kept(text, _is_half_typed(text, accepted, words)), None]).prefix()


def check_reference(dialogues: Sequence[Dialogue], name: str, reference: str) -> None:
    shared = fmean(_overlap(one.closing.text, one.segment.reference) for one in dialogues)
    finding = f"The final texts of {name} share only {shared:.0%} of their words with {reference}"
    if shared < _UNRELATED and len(dialogues) >= _ENOUGH_TO_REFUSE:
        raise InputError(f"{finding}: give the reference that these people edited towards, line for line.")
    if shared < _DOUBTFUL:
        log.warning("%s: check that it is theirs, line for line.", finding)


def check_source(sources: Sequence[str], references: Sequence[str], name: str) -> None:
    if list(sources) == list(references):
        log.warning("%s is the same text as the reference: check --source.", name)
    elif len(sources) >= _ENOUGH_TO_CORRELATE and not _lengths_agree(sources, references):
        log.warning("The lengths of the lines of %s do not follow the reference's: check --source.", name)


def _lengths_agree(sources: Sequence[str], references: Sequence[str]) -> bool:
    try:
        return correlation(list(map(len, sources)), list(map(len, references))) >= _LENGTHS_UNRELATED
    except StatisticsError:  # lines of one length say nothing
        return True


def _overlap(ours: str, theirs: str) -> float:
    left, right = (Counter(RAW.split(text)) for text in (ours, theirs))
    return 2 * (left & right).total() / max(left.total() + right.total(), 1)
