"""Writes rows of text as line-aligned files, named as the WMT post-editing tasks name them."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path

from mtloop.harness.errors import InputError

_ENDINGS = {"source": "src", "reference": "pe", "draft": "mt"}


def write_rows(prefix: Path, sides: Sequence[str], rows: Iterable[Sequence[str]]) -> dict[str, object]:
    """The files get their names only once they are whole. Returns those names, and the number of rows."""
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
    return {"segments": count} | {side: str(path) for side, path in paths.items()}
