"""Starts a program, waits until it has loaded, and says why if it never does."""

import errno
import logging
import shlex
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.protocol import Request
from mtloop.systems.external.child import Child
from mtloop.systems.external.contact import NoAnswer
from mtloop.systems.external.exchange import Exchange, Silence

_QUIET_SECONDS = 20
_HOW = 'make it answer each line that it reads with one line such as {"text": "…"}'

log = logging.getLogger(__name__)


def start(
    arguments: Sequence[str], cwd: Path, environment: Mapping[str, str], request: Request, seconds: float
) -> Exchange:
    name = shlex.join(arguments)
    try:
        child = Child(arguments, cwd, environment)
    except OSError as error:
        is_script = error.errno in (errno.EACCES, errno.ENOEXEC) and (cwd / arguments[0]).is_file()
        remedy = "put its interpreter first, as in run=python FILE" if is_script else "check the path"
        raise InputError(f"Cannot run {name} ({error.filename}: {error.strerror}): {remedy}.") from None
    try:
        with ExitStack() as unless_loaded:
            unless_loaded.callback(child.stop)
            _await_answer(exchange := Exchange(child), name, request, seconds)
            unless_loaded.pop_all()
    except NoAnswer as fault:
        remedy = f"raise startup=, or {_HOW}" if isinstance(fault, Silence) else _HOW
        raise InputError(f"The command {name} {fault}{child.last_words()}: {remedy}.") from None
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
    if not exchange.child.is_running:
        raise NoAnswer("ended after one answer")


def _answers_once_input_ends(exchange: Exchange) -> bool:
    exchange.child.end_input()
    try:
        return exchange.hears_within(2)
    except NoAnswer:
        return False
