"""The cases, each with its right result and its check."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from mtloop.harness.conformance import any_request, kept_text
from mtloop.harness.conformance.subject import Finding, Subject
from mtloop.harness.pair import Pair
from mtloop.harness.protocol import System
from mtloop.harness.wire import request_to_wire, response_to_wire


class Case(NamedTuple):
    name: str
    given: str
    right: str
    check: Callable[[Subject], Finding]


_PLAIN = Case("plain", "A sentence with no template", "Some text", any_request.plain_request)
_WITH_TEMPLATES = (
    Case("many", "More constraint tokens than beam slots", "All are met", kept_text.many_constraints),
    Case("twice", "The same constraint twice", "It appears twice", kept_text.same_constraint_twice),
    Case("order", "Kept parts in an unlikely order", "They stay in it", kept_text.order),
    Case("whole-word", "A kept word that begins a longer one", "The longer does not count", kept_text.whole_word),
    Case("open-word", "A half-typed word, left open", "It is completed", kept_text.open_word),
    Case("ends", "Kept text at the very start or end", "It stays there", kept_text.start_and_end),
    Case("nothing-kept", "A template with no kept text", "Plain translation", kept_text.nothing_kept),
    Case("no-blank", "A template with no blank", "The text itself", kept_text.no_blank),
    Case("no-call", "A template with no blank", "No model call", kept_text.no_model_call),
    Case("empty-blank", "The whole sentence, then a blank", "The blank may stay empty", kept_text.empty_blank),
    Case("long-kept", "Kept text over the usual output limit", "It is kept whole", kept_text.long_kept_text),
    Case("characters", "Rare characters and control tokens", "They come back as they are", kept_text.odd_characters),
)
_LAST = (
    Case("batch", "A request alone and in a batch", "The same answer", any_request.batching),
    # Last of all, as it may leave a faulty system unable to answer.
    Case("long-source", "A source longer than the model takes", "A failure, never a cut", any_request.long_source),
)
CASES = (_PLAIN, *_WITH_TEMPLATES, *_LAST)


def findings(system: System, pair: Pair) -> Iterator[dict[str, Any]]:
    """A row for each case."""
    subject = Subject(system, pair)
    for case in CASES:
        finding = _finding(case, subject)
        trials = [{"request": request_to_wire(one), "answer": response_to_wire(its)} for one, its in finding.trials]
        described = {"case": case.name, "input": case.given, "right": case.right}
        yield described | {"result": finding.result, "reason": finding.reason, "trials": trials}


def _finding(case: Case, subject: Subject) -> Finding:
    if hasattr(subject.system, "expect_segments"):
        return Finding("not applicable", "It answers only the segments of its own test set.")
    if case in _WITH_TEMPLATES and subject.uses not in ("prefix", "template"):
        return Finding("not applicable", "It is sent no template.")
    if case is not _PLAIN and _PLAIN.check(subject).result == "broken":
        return Finding("not observable", "It does not answer a plain request.")
    return case.check(subject)
