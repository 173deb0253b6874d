"""A child process that never blocks us, and that does not outlive us."""

import fcntl
import os
import selectors
import signal
import subprocess
import sys
import termios
import threading
import weakref
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from io import FileIO
from pathlib import Path
from typing import cast

# It leads the child's process group. Its input ends when we do, even if we are killed, and then it ends the group.
_WATCHDOG = ("/bin/sh", "-c", "trap '' TERM HUP INT; read _; kill -s TERM 0; sleep 1; kill -s KILL 0")
_CHUNK_BYTES = 65_536
_LAST_WORDS_BYTES = 500


class Child:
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
        return f"ended with status {status}" if status >= 0 else f"was killed by signal {-status}"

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
        for child in children:
            with suppress(subprocess.TimeoutExpired):
                child.wait(1)
        os.killpg(watchdog.pid, signal.SIGKILL)
    for process in started:
        process.kill()
        process.wait()
        for end in filter(None, (process.stdin, process.stdout)):
            end.close()
