"""The kind `command`: a program that answers the wire form, a line for each request."""

import errno
import logging
import os
import shlex
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from mtloop.harness.core.errors import InputError, require_unix
from mtloop.harness.core.languages import Pair
from mtloop.harness.core.protocol import UNTIMED, Request, Response, Uses
from mtloop.systems.adapters.external import NoAnswer, NotLearned, Seconds, opening_request
from mtloop.systems.adapters.program import Exchange, Program, Silence

_PYTHON_SETTINGS = {"PYTHONUNBUFFERED": "1", "PYTHONIOENCODING": "utf-8"}
_LEAVING_SECONDS = 2
_SHELL_OPERATORS = {"|", "||", "&&", ";", "<", ">", ">>", "2>", "2>&1", "2>/dev/null"}

_QUIET_SECONDS = 20
_HOW = 'make it answer each line that it reads with one line such as {"text": "…"}'

log = logging.getLogger(__name__)


class ProgramSystem:
    """A system that is a running program. `environment` is added to ours, and `startup` is its time to load."""

    uses: Uses = "template"

    def __init__(
        self,
        arguments: Sequence[str],
        pair: Pair,
        *,
        uses: Uses = "template",
        timeout: float = 60,
        startup: float | None = None,
        cwd: Path | None = None,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        self.uses, self._opening, self._timeout = uses, opening_request(pair, uses), timeout
        self._startup = startup or max(30, 10 * timeout)
        self._arguments, self._cwd = list(arguments), Path(cwd or "").absolute()
        self._environment = _PYTHON_SETTINGS | dict(os.environ) | dict(environment or {})
        self._exchange = self._start()

    def respond(self, requests: Sequence[Request]) -> list[Response]:
        return [self._answer(request) for request in requests]

    def close(self) -> None:
        try:
            if self._exchange.is_in_step():
                self._exchange.take_leave(self._opening, _LEAVING_SECONDS)
        finally:
            self._exchange.program.stop()

    def _answer(self, request: Request, accepted: str | None = None) -> Response:
        try:
            restarted = self._restart_if_needed()
            self._exchange.send(request, accepted)
            response = self._exchange.answer(self._timeout)
        except InputError as error:
            return Response(error=str(error))
        except NoAnswer as fault:
            self._exchange.program.stop()
            failure = Response(error=f"The command {fault}{self._exchange.program.last_words()}.")
            with suppress(InputError):
                self._restart_if_needed()  # now, as the time of a failure is not counted
            return failure
        except BaseException:  # after Ctrl-C in a notebook, the answer is still on its way
            self._exchange.program.stop()
            raise
        return replace(response, details={**response.details, UNTIMED: True}) if restarted else response

    def _restart_if_needed(self) -> bool:
        if needed := not self._exchange.is_in_step():
            self._exchange.program.stop()
            self._exchange = self._start()
        return needed

    def _start(self) -> Exchange:
        return _start_program(self._arguments, self._cwd, self._environment, self._opening, self._startup)


class Command(ProgramSystem):
    """Any program that answers JSON lines."""

    def __init__(
        self,
        pair: Pair,
        run: str,
        uses: Uses = "template",
        timeout: Seconds = 60,
        startup: Seconds | None = None,
        cwd: Path | None = None,
        raw_text: bool = False,
        learn: bool = False,
    ) -> None:
        require_unix("The kind command", "serve the system and use the kind http")
        arguments = _split(run)
        self.needs_raw_text = raw_text
        self.provenance: dict[str, Any] = {"run": arguments, "cwd": cwd and str(cwd), "raw_text": raw_text}
        self._lessons: list[tuple[Request, str]] = []
        if learn:  # any other program would take a lesson for a request
            self.learn, self.provenance["learn"] = self._learn, True
        super().__init__(arguments, pair, uses=uses, timeout=timeout, startup=startup, cwd=cwd)

    def _learn(self, request: Request, accepted: str) -> None:
        if (error := self._answer(request, accepted).error) is not None:
            raise NotLearned(error)
        self._lessons.append((request, accepted))

    def _start(self) -> Exchange:
        """A program that is started again has forgotten its lessons."""
        exchange = super()._start()
        try:
            for request, accepted in self._lessons:
                exchange.send(request, accepted)
                exchange.answer(self._timeout)
        except NoAnswer as fault:
            exchange.program.stop()
            raise InputError(f"The command {fault} as it was taught its lessons again.") from None
        return exchange


def _split(run: str) -> list[str]:
    try:
        arguments = shlex.split(run)
    except ValueError as error:
        raise InputError(f"Cannot read run={run} ({str(error).lower()}): quote it as in a shell.") from None
    if not arguments:
        raise InputError("The system command has nothing to run: write command:run=PROGRAM ARGUMENTS.")
    if operators := _SHELL_OPERATORS.intersection(arguments, run.split()):
        raise InputError(f"run={run} has {min(operators)}, but no shell reads it: write run=sh -c '…'.")
    return arguments


def _start_program(
    arguments: Sequence[str], cwd: Path, environment: Mapping[str, str], request: Request, seconds: float
) -> Exchange:
    """Waits until it has loaded, and says why if it never does."""
    name = shlex.join(arguments)
    try:
        program = Program(arguments, cwd, environment)
    except OSError as error:
        is_script = error.errno in (errno.EACCES, errno.ENOEXEC) and (cwd / arguments[0]).is_file()
        remedy = "put its interpreter first, as in run=python FILE" if is_script else "check the path"
        raise InputError(f"Cannot run {name} ({error.filename}: {error.strerror}): {remedy}.") from None
    try:
        with ExitStack() as unless_loaded:
            unless_loaded.callback(program.stop)
            _await_answer(exchange := Exchange(program), name, request, seconds)
            unless_loaded.pop_all()
    except NoAnswer as fault:
        remedy = f"raise startup=, or {_HOW}" if isinstance(fault, Silence) else _HOW
        raise InputError(f"The command {name} {fault}{program.last_words()}: {remedy}.") from None
    return exchange


def _await_answer(exchange: Exchange, name: str, request: Request, seconds: float) -> None:
    exchange.send(request)
    if seconds > _QUIET_SECONDS and not exchange.hears_within(_QUIET_SECONDS):
        log.info("Waiting up to %g seconds for %s to load, and to flush its first answer.", seconds, name)
    try:
        exchange.answer(seconds)
    except Silence:
        if not _answers_once_input_ends(exchange):
            raise
        raise InputError(
            f"The command {name} answered only when its input ended, so it buffers: "
            "make it read one line at a time and flush each answer (or raise startup=, if it was still loading)."
        ) from None
    if not exchange.program.is_running:
        raise NoAnswer("ended after one answer")


def _answers_once_input_ends(exchange: Exchange) -> bool:
    exchange.program.end_input()
    try:
        return exchange.hears_within(2)
    except NoAnswer:
        return False
