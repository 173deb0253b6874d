"""What the fixture `latency_guard` does: it times responses, and fails the test if they are slow or broken."""

import math
import warnings
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from uuid import uuid4

import pytest

from mtloop.guarding.ratios import Finding, Times, confirmed, judge, turns
from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.harness.core.loop import ask
from mtloop.harness.core.protocol import Request, System, fitted_to
from mtloop.harness.plugins.systems import SystemSpec

_RATIO = 1.1  # leaves room for two copies' layout in memory, which a guard in one process cannot always draw again


def guard(
    system: str | System,
    requests: str | Request | Iterable[str | Request],
    *,
    against: str | System | None = None,
    ratio: float = _RATIO,
    ms: float | None = None,
    pair: str | Pair = "en-de",
) -> None:
    __tracebackhide__ = True
    ours, asked = SystemSpec.of(system), _as_requests(requests, Pair.parse(str(pair)))
    if against is None and ms is None:
        raise InputError("latency_guard has nothing to compare with: give against=SYSTEM, or a budget with ms=.")
    if against is None and ratio != _RATIO:
        raise InputError("latency_guard's ratio= needs a reference: give against=SYSTEM, or leave it out.")
    _check_positive("ratio", ratio)
    if ms is not None:
        _check_positive("ms", ms)
    if against is not None:
        theirs = SystemSpec.of(against)
        found = _measured(ours, theirs, asked, ratio)
        _report(found, f"{ours.label} takes {found} times as long as {theirs.label}, and may take {ratio:g} times.")
    if ms is not None:
        found = _measured(ours, None, asked, ms)
        spread = f"{found.low:.1f} to {found.high:.1f}"
        _report(found, f"{ours.label} takes {found.ratio:.1f} ms ({spread}) for a response, and may take {ms:g} ms.")


class _BrokenResponseError(Exception):
    pass


@dataclass(frozen=True)
class _Stopwatch:
    """Times one response, and refuses one whose time means nothing."""

    label: str
    system: System
    strict: bool  # a reference need only answer

    def ms(self, request: Request) -> float:
        # A system may cache within a dialogue, so every repeat is a new one.
        sent = replace(fitted_to(self.system, request), dialogue=uuid4().hex)
        [answer] = ask(self.system, [sent])
        text = answer.response.text
        if answer.response.error is not None:
            fault = f"failed ({answer.response.error})"
        elif answer.ms is None:
            fault = "marked its response as untimed"
        elif self.strict and not text.strip():
            fault = "gave an empty response"
        elif self.strict and sent.template and not sent.template.matches(text):
            fault = f"broke the template {sent.template.to_wire()} with {text!r:.200}"
        else:
            return answer.ms
        raise _BrokenResponseError(f"On {request.source!r:.80}, {self.label} {fault}.")


def _measured(ours: SystemSpec, theirs: SystemSpec | None, requests: Sequence[Request], limit: float) -> Finding:
    __tracebackhide__ = True

    def measure(cases: Sequence[str]) -> dict[str, Finding]:
        with ExitStack() as stack:

            def stopwatch(choice: SystemSpec, label: str, strict: bool) -> _Stopwatch:
                return _Stopwatch(label, stack.enter_context(choice.loaded(requests[0].pair, "auto")), strict)

            our_watch = stopwatch(ours, ours.label, strict=True)
            their_watch = stopwatch(theirs, f"the reference {theirs.label}", strict=False) if theirs else None
            return {case: _judged(our_watch, their_watch, requests, limit) for case in cases}

    try:
        return confirmed(measure, [ours.label], limit)[ours.label]
    except _BrokenResponseError as error:
        fault = str(error)
    pytest.fail(fault)


def _judged(ours: _Stopwatch, theirs: _Stopwatch | None, requests: Sequence[Request], limit: float) -> Finding:
    orders = [turns(seed) for seed in range(len(requests))]

    def time_both(request: Request, ours_first: bool) -> Times:
        if theirs is None:
            return ours.ms(request), 1  # against 1 ms, the ratio is the time
        return (ours.ms(request), theirs.ms(request)) if ours_first else (theirs.ms(request), ours.ms(request))[::-1]

    def time_all() -> Times:
        """Added up before the ratio is taken, so that one slow request is not trimmed away as an outlier."""
        both = [time_both(request, next(order)) for request, order in zip(requests, orders, strict=True)]
        return math.fsum(one for one, _ in both), math.fsum(other for _, other in both)

    time_all()  # warms both up
    return judge(time_all, limit)


def _report(finding: Finding, said: str) -> None:
    __tracebackhide__ = True
    if finding.verdict == "slower":
        pytest.fail(f"Too slow: {said}")
    if finding.verdict == "undecided":
        warnings.warn(f"latency_guard is undecided: {said}", stacklevel=3)
    print(said)


def _as_requests(given: str | Request | Iterable[str | Request], pair: Pair) -> list[Request]:
    several = [given] if isinstance(given, str) or not isinstance(given, Iterable) else given
    requests = [Request(source=one, pair=pair) if isinstance(one, str) else one for one in several]
    if not requests:
        raise InputError("latency_guard has no request to time: give at least one.")
    for number, one in enumerate(requests, 1):
        if not isinstance(one, Request) or not one.source.strip():
            raise InputError(f"Request {number} is {one!r:.60}: give a sentence, or an mtloop.Request with a source.")
    return requests


def _check_positive(name: str, value: object) -> None:
    if not isinstance(value, int | float) or not 0 < value < math.inf:
        raise InputError(f"latency_guard cannot take {name}={value!r}: give a number over 0.")
