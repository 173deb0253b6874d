"""Line-aligned training text, read and written as a stream."""

from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from mtloop.harness.core.errors import InputError
from mtloop.harness.data.lines import read_aligned

TRIPLET = ("source", "reference", "draft")
_ENDINGS = {"source": "src", "reference": "pe", "draft": "mt"}

Row = tuple[str, ...]  # a line of each file


@dataclass(frozen=True)
class Corpus:
    files: Sequence[Path]
    encoding: str = "utf-8"
    limit: int | None = None

    def rows(self) -> Iterator[Row]:
        """A first pass finds any fault at once, before hours are spent."""
        if not deque(filter(all, read_aligned(self.files, self.encoding)), maxlen=1):
            raise InputError(f"There is no text in {' and '.join(map(str, self.files))}: give one sentence a line.")
        return islice(read_aligned(self.files, self.encoding), self.limit)

    def lines(self, side: int = 0) -> Iterator[str]:
        return (row[side] for row in self.rows())

    def rows_at(self, positions: Collection[int]) -> Iterator[Row]:
        return (row for position, row in enumerate(read_aligned(self.files, self.encoding)) if position in positions)


@dataclass(frozen=True)
class WrittenCorpus:
    segments: int
    files: dict[str, Path]  # by side


def write_rows(prefix: Path, sides: Sequence[str], rows: Iterable[Sequence[str]]) -> WrittenCorpus:
    """The files get their names only once they are whole. A bad name is refused before any row is asked for."""
    paths = {side: Path(f"{prefix}.{_ENDINGS[side]}") for side in sides}
    if taken := [path for path in paths.values() if path.exists()]:
        raise InputError(f"{taken[0]} already exists: remove it, or give another --output.")
    partial = [Path(f"{path}.partial") for path in paths.values()]
    count = 0
    try:
        partial[0].parent.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            files = [stack.enter_context(path.open("w", encoding="utf-8", newline="\n")) for path in partial]
            for row in rows:
                count += 1
                for file, text in zip(files, row, strict=True):
                    file.write(text.replace("\n", " ") + "\n")
        for written, path in zip(partial, paths.values(), strict=True):
            written.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {paths[sides[0]]} ({error.strerror}): give another --output.") from None
    finally:
        for path in partial:
            if path.exists():
                path.unlink()
    return WrittenCorpus(count, paths)
