"""Runs one of our functions in a Python process of its own, which never outlives its parent.

Not multiprocessing's, which would run the caller's script again, and has no environment of its own. This file is also
the child's program. It imports only the standard library, as the child has yet to learn the parent's `sys.path`.
"""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

GRACE_SECONDS = 5  # for a child to close its systems before it is killed


class PythonProcess:
    """Calls `function(pipe, *arguments)` in the child. The function may end with the EOFError of a closed pipe."""

    def __init__(
        self, function: Callable[..., None], *arguments: object, environment: Mapping[str, str] | None = None
    ) -> None:
        self.pipe: Connection
        self.pipe, theirs = multiprocessing.Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", __file__, str(theirs.fileno())],
                stdin=subprocess.PIPE,  # never written to: it ends when we do, even if we are killed
                stdout=2,  # standard output is for results
                env=environment,
                **_in_own_group_with(theirs.fileno()),  # Ctrl-C is for us
            )
        self.pid = self._process.pid
        self._is_killed = False
        self.send(sys.path)  # so that it finds the modules of pickled objects
        self.send((function, arguments))

    @property
    def is_running(self) -> bool:
        return self._process.poll() is None

    def send(self, message: object) -> None:
        with suppress(OSError):  # that it has ended shows when it is read from
            self.pipe.send(message)

    def ask_to_end(self) -> None:
        """Without waiting, so that several can end at once."""
        self._close_input()
        self.pipe.close()

    def end(self) -> str:
        """Gives it time to end by itself, and returns how it ended."""
        self.ask_to_end()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(GRACE_SECONDS)
        self.kill()
        return f"it {describe_exit(self._process.returncode)}"

    def kill(self) -> None:
        """With all that it has started. The pipe stays open, so that a thread which waits on it reads its end."""
        if not self._is_killed:  # later, its number may be another's
            with suppress(ProcessLookupError, PermissionError):
                _kill_group(self.pid)
            self._is_killed = True
        self._process.wait()
        self._close_input()

    def _close_input(self) -> None:
        assert self._process.stdin
        self._process.stdin.close()


def describe_exit(status: int) -> str:
    return f"ended with status {status}" if status >= 0 else f"was killed by signal {-status}"


def _in_own_group_with(handle: int) -> dict[str, Any]:
    if sys.platform == "win32":
        os.set_handle_inheritable(handle, True)
        inherited = subprocess.STARTUPINFO(lpAttributeList={"handle_list": [handle]})
        return {"startupinfo": inherited, "creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
    return {"pass_fds": [handle], "process_group": 0}


def _inherited_pipe(handle: int) -> Connection:
    if sys.platform == "win32":
        os.set_handle_inheritable(handle, False)
        return multiprocessing.connection.PipeConnection(handle)
    os.set_inheritable(handle, False)
    return Connection(handle)


def _kill_group(pid: int) -> None:
    if sys.platform == "win32":  # it ends the one process, as Windows cannot kill a group
        os.kill(pid, signal.SIGTERM)
    else:
        os.killpg(pid, signal.SIGKILL)


def _run_child(handle: int) -> None:
    pipe = _inherited_pipe(handle)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    threading.Thread(target=_end_with_parent, args=(os.dup(0),), daemon=True).start()
    with open(os.devnull) as nothing:  # or a system that reads its standard input would wait for ever
        os.dup2(nothing.fileno(), 0)
    with suppress(EOFError, ConnectionError):
        sys.path[:] = pipe.recv()
        function, arguments = pipe.recv()
        function(pipe, *arguments)


def _end_with_parent(from_parent: int) -> None:
    os.read(from_parent, 1)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(GRACE_SECONDS)
    _kill_group(os.getpid())


if __name__ == "__main__":
    _run_child(int(sys.argv[1]))
