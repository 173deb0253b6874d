"""A user's program that answers the wire form over its pipes."""

import os
import selectors
import signal
import subprocess
import sys
import threading
import time
import weakref
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from io import FileIO
from pathlib import Path
from typing import cast

from mtloop.harness.core.child_process import describe_exit
from mtloop.harness.core.protocol import Request, Response
from mtloop.harness.core.wire import MAX_MESSAGE_BYTES, MAX_MESSAGE_SIZE, request_to_json, response_from_json
from mtloop.systems.adapters.external import NoAnswer, excerpt

# It leads the program's process group. Its input ends when we do, even if we are killed, and then it ends the group.
_WATCHDOG = ("/bin/sh", "-c", "trap '' TERM HUP INT; read _; kill -s TERM 0; sleep 1; kill -s KILL 0")
_CHUNK_BYTES = 65_536
_LAST_WORDS_BYTES = 500

_LOOK_UP_SECONDS = 0.2  # how often to see whether a silent program still lives
_SETTLE_SECONDS = 0.0001


class Program:
    """It never blocks us, and does not outlive us."""

    def __init__(self, arguments: Sequence[str], cwd: Path | None, environment: Mapping[str, str]) -> None:
        pipe, nothing = subprocess.PIPE, subprocess.DEVNULL
        watchdog = subprocess.Popen(_WATCHDOG, stdin=pipe, stdout=nothing, stderr=nothing, process_group=0)
        started = [watchdog]
        self.stop = weakref.finalize(self, _stop, started)
        self._process = subprocess.Popen(
            arguments, 0, stdin=pipe, stdout=pipe, stderr=pipe, cwd=cwd, env=environment, process_group=watchdog.pid
        )
        started.append(self._process)
        self._input, self._output = cast(FileIO, self._process.stdin), cast(FileIO, self._process.stdout)
        for end in (self._input, self._output):
            os.set_blocking(end.fileno(), False)
        self._unsent = memoryview(b"")
        self._errors: deque[int] = deque(maxlen=_LAST_WORDS_BYTES)
        self._listener = threading.Thread(target=_keep_tail, args=(self._process.stderr, self._errors), daemon=True)
        self._listener.start()

    @property
    def is_running(self) -> bool:
        return self.stop.alive and self._process.poll() is None

    @property
    def has_read_all(self) -> bool:
        import fcntl  # Windows lacks these two, and must still list the kinds that it refuses
        import termios

        waiting = fcntl.ioctl(self._input, termios.FIONREAD, bytes(4))
        return not self._unsent and not int.from_bytes(waiting, sys.byteorder)

    def send(self, data: bytes) -> None:
        """What the pipe cannot take now is written while `receive` waits."""
        self._unsent = memoryview(bytes(self._unsent) + data)
        self._write()

    def receive(self, seconds: float) -> bytes | None:
        """What it prints within that time, which may be nothing, or None if it has ended."""
        running = self.is_running  # its own children may hold the pipe open after it
        with selectors.PollSelector() as selector:
            selector.register(self._output, selectors.EVENT_READ)
            if self._unsent:
                selector.register(self._input, selectors.EVENT_WRITE)
            selector.select(seconds if running else 0)
        self._write()
        printed: bytes | None = self._output.read(_CHUNK_BYTES)
        return printed or (b"" if printed is None and running else None)

    def end_input(self) -> None:
        self._unsent = memoryview(b"")
        self._input.close()

    def ending(self) -> str:
        try:
            status = self._process.wait(1)
        except subprocess.TimeoutExpired:
            return "closed its standard output"
        return describe_exit(status)

    def last_words(self) -> str:
        """The end of its standard error, once it is stopped, as an aside in a sentence."""
        self._listener.join(1)
        words = " ".join(bytes(self._errors).decode(errors="replace").split())
        return f" (its standard error ends: {words})" if words else ""

    def _write(self) -> None:
        if self._unsent:
            try:
                self._unsent = self._unsent[self._input.write(self._unsent) or 0 :]
            except BrokenPipeError:  # what became of it shows on its output
                self._unsent = memoryview(b"")


def _keep_tail(stream: FileIO, tail: deque[int]) -> None:
    with stream:
        while chunk := stream.read(_CHUNK_BYTES):
            tail.extend(chunk[-_LAST_WORDS_BYTES:])


def _stop(started: list["subprocess.Popen[bytes]"]) -> None:
    watchdog, *children = started
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(watchdog.pid, signal.SIGTERM)  # so that a container's client can pass it on
        for program in children:
            with suppress(subprocess.TimeoutExpired):
                program.wait(1)
        os.killpg(watchdog.pid, signal.SIGKILL)
    for process in started:
        process.kill()
        process.wait()
        for end in filter(None, (process.stdin, process.stdout)):
            end.close()


class Silence(NoAnswer):
    """The time is up, and the answer may yet come."""


class Exchange:
    """Requests and answers over a program's pipes, such that no answer is taken for that of another request.

    It takes one request at a time. After a `NoAnswer` it is out of step, and must not be sent another.

    The brace that opens a request is sent ahead, as soon as the request before it is answered. A program that has read
    the brace is done with that earlier request, so a second answer to it is caught before it can pass for the next.
    """

    def __init__(self, program: Program) -> None:
        self.program = program
        self._number = self._received = 0
        self._line = bytearray()
        self._answers: list[bytes] = []
        self._chatter = b""
        program.send(b"{")

    def is_in_step(self) -> bool:
        """Whether it lives, and has given no answer since the last one that was asked for."""
        self._received = 0
        try:
            return self.program.is_running and self._catch_up() and not self._has_more()
        except NoAnswer:
            return False

    def send(self, request: Request, accepted: str | None = None) -> None:
        self._number += 1
        self._received, self._chatter, self._sent = 0, b"", time.monotonic()
        self.program.send(request_to_json(request, self._number, accepted).removeprefix(b"{") + b"\n")

    def answer(self, seconds: float) -> Response:
        """Within that many seconds of sending."""
        deadline = self._sent + seconds
        if not self.hears_within(deadline - time.monotonic()):
            raise Silence(f"gave no answer in {seconds:g} seconds{self._instead()}")
        line = self._answers.pop(0)
        try:
            response = response_from_json(line, self._number)
        except ValueError as error:
            raise NoAnswer(f"printed {excerpt(line)}, which has {error}") from None
        self._settle(max(deadline, time.monotonic() + 1))
        if self._has_more():
            raise NoAnswer("printed more than one answer to one request")
        return response

    def hears_within(self, seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not self._answers and (left := deadline - time.monotonic()) > 0:
            if self._read(min(left, _LOOK_UP_SECONDS)) is None and not self._answers:
                raise NoAnswer(f"{self.program.ending()} before it answered{self._instead()}")
        return bool(self._answers)

    def take_leave(self, request: Request, seconds: float) -> None:
        """Lets the program end by itself. The brace that it has read must become a request, or it would crash on it."""
        deadline = time.monotonic() + seconds
        self.send(request)
        self.program.end_input()
        with suppress(NoAnswer):
            while time.monotonic() < deadline and self._read(_LOOK_UP_SECONDS) is not None:
                pass

    def _settle(self, deadline: float) -> None:
        self.program.send(b"{")
        while self._catch_up() and not self.program.has_read_all:
            if time.monotonic() > deadline:
                raise NoAnswer("answered, but did not go back to reading")
            time.sleep(_SETTLE_SECONDS)
        if not self._catch_up():
            self.program.stop()

    def _catch_up(self) -> bool:
        """Reads all that has been printed. False if the program has ended."""
        while printed := self._read(0):
            pass
        return printed is not None

    def _read(self, seconds: float) -> bytes | None:
        printed = self.program.receive(seconds)
        self._received += len(printed or b"")
        if self._received > MAX_MESSAGE_BYTES:
            raise NoAnswer(f"printed over {MAX_MESSAGE_SIZE} for one request")
        *ends, rest = (b"\n" if printed is None else printed).split(b"\n")
        for end in ends:
            line = bytes(self._line + end).removeprefix(b"\xef\xbb\xbf").strip()
            self._line.clear()
            if line.startswith(b"{"):
                self._answers.append(line)
            elif line:  # libraries print banners and warnings
                self._chatter = line
        self._line += rest
        return printed

    def _has_more(self) -> bool:
        return bool(self._answers) or self._line.lstrip().startswith(b"{")

    def _instead(self) -> str:
        if self._line.strip():
            return f" (it printed {excerpt(bytes(self._line))} with no line end)"
        return f" (it printed {excerpt(self._chatter)}, which is no JSON object)" if self._chatter else ""
