"""The kind `outputs`."""

from pathlib import Path

from mtloop.harness.core.languages import Pair
from mtloop.harness.data.outputs import Lines


class Outputs(Lines):
    """Answers with the lines of a file that was made elsewhere."""

    def __init__(self, file: Path, encoding: str = "utf-8", pair: Pair | None = None) -> None:
        super().__init__(file.expanduser(), encoding, pair=pair)
