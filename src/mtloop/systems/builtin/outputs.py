"""The kind `outputs`."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.protocol import UNTIMED, Request, Response
from mtloop.harness.data.dataset import without_canaries
from mtloop.harness.data.testset import refuse_long, side_by_side


class Outputs:
    """Answers with the lines of a file that was made elsewhere."""

    uses = "source"

    def __init__(self, file: Path, encoding: str = "utf-8") -> None:
        self.file = file
        self.lines = [line for (line,) in side_by_side({"outputs": file.expanduser()}, encoding)]
        refuse_long(self.lines, str(file))
        self.provenance = {"sha256": hashlib.sha256("\n".join(self.lines).rstrip().encode()).hexdigest()}

    def drop_canaries(self, total: int, canaries: Sequence[int]) -> None:
        self.lines = without_canaries(self.lines, total, canaries)

    def expect_segments(self, used: int, total: int) -> None:
        """A line too many or too few would shift every score after it."""
        written = next((at for at in range(len(self.lines), 0, -1) if self.lines[at - 1]), 0)
        if not any(written <= count <= len(self.lines) for count in (used, total)):
            raise InputError(
                f"{self.file} has {len(self.lines):,} lines, and the data {total:,} segments: give one line for each."
            )

    def respond(self, requests: Sequence[Request]) -> list[Response]:
        return [self._line(request.segment or "") for request in requests]

    def _line(self, segment: str) -> Response:
        if segment.isdecimal() and int(segment) < len(self.lines):
            return Response(self.lines[int(segment)], {UNTIMED: True})
        return Response(error=f"{self.file} has no line for this request: it answers the segments of a test set.")
