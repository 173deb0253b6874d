"""Requests and answers over a child's pipes, such that no answer is taken for that of another request."""

import time
from contextlib import suppress

from mtloop.harness.core.protocol import Request, Response
from mtloop.harness.core.wire import MAX_MESSAGE_BYTES, MAX_MESSAGE_SIZE, request_to_json, response_from_json
from mtloop.systems.external.child import Child
from mtloop.systems.external.contact import NoAnswer, excerpt

_LOOK_UP_SECONDS = 0.2  # how often to see whether a silent child still lives
_SETTLE_SECONDS = 0.0001


class Silence(NoAnswer):
    """The time is up, and the answer may yet come."""


class Exchange:
    """One request at a time. After a `NoAnswer` it is out of step, and must not be sent another.

    The brace that opens a request is sent ahead, as soon as the request before it is answered. A child that has read
    the brace is done with that earlier request, so a second answer to it is caught before it can pass for the next.
    """

    def __init__(self, child: Child) -> None:
        self.child = child
        self._number = self._received = 0
        self._line = bytearray()
        self._answers: list[bytes] = []
        self._chatter = b""
        child.send(b"{")

    def is_in_step(self) -> bool:
        """Whether it lives, and has given no answer since the last one that was asked for."""
        self._received = 0
        try:
            return self.child.is_running and self._catch_up() and not self._has_more()
        except NoAnswer:
            return False

    def send(self, request: Request) -> None:
        self._number += 1
        self._received, self._chatter, self._sent = 0, b"", time.monotonic()
        self.child.send(request_to_json(request, self._number).removeprefix(b"{") + b"\n")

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
                raise NoAnswer(f"{self.child.ending()} before it answered{self._instead()}")
        return bool(self._answers)

    def take_leave(self, request: Request, seconds: float) -> None:
        """Lets the child end by itself. The brace that it has read must become a request, or it would crash on it."""
        deadline = time.monotonic() + seconds
        self.send(request)
        self.child.end_input()
        with suppress(NoAnswer):
            while time.monotonic() < deadline and self._read(_LOOK_UP_SECONDS) is not None:
                pass

    def _settle(self, deadline: float) -> None:
        self.child.send(b"{")
        while self._catch_up() and not self.child.has_read_all:
            if time.monotonic() > deadline:
                raise NoAnswer("answered, but did not go back to reading")
            time.sleep(_SETTLE_SECONDS)
        if not self._catch_up():
            self.child.stop()

    def _catch_up(self) -> bool:
        """Reads all that has been printed. False if the child has ended."""
        while printed := self._read(0):
            pass
        return printed is not None

    def _read(self, seconds: float) -> bytes | None:
        printed = self.child.receive(seconds)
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
