"""Text files, plain or gzipped, read as a stream of lines: one file, or several side by side."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import zip_longest
from pathlib import Path
from typing import BinaryIO, TextIO, cast

from mtloop.harness.core.dialogue import MAX_LINE_CHARACTERS
from mtloop.harness.core.errors import InputError

MAX_ROW_CHARACTERS = 1_000_000
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",  # first, as it begins like the next
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def read_lines(path: Path, encoding: str = "utf-8") -> Iterator[str]:
    """Each line of the file, without outer spaces."""
    with opened_text(path, encoding) as file:
        yield from lines_of(file, str(path))


def lines_of(file: TextIO, name: str) -> Iterator[str]:
    """As `read_lines`, for a file that was opened with line feeds as its only line end."""
    try:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_CHARACTERS + 1), ""), 1):
            if "\0" in line:
                raise _wrong_encoding(name, file.encoding)
            if len(line) > MAX_LINE_CHARACTERS:
                raise InputError(
                    f"Line {number} of {name} is over {MAX_LINE_CHARACTERS:,} characters: "
                    "save one segment a line, with LF or CRLF line ends."
                )
            line = line.removeprefix("\ufeff")
            # Crawled corpora have stray carriage returns, so these end lines only where nothing else does.
            if number == 1 and not line.endswith("\n"):
                yield from (piece.strip() for piece in line.removesuffix("\r").split("\r"))
            else:
                yield line.strip()
    except UnicodeError as error:
        raise _wrong_encoding(name, file.encoding, error) from None


def read_aligned(paths: Sequence[Path], encoding: str = "utf-8") -> Iterator[tuple[str, ...]]:
    return aligned([(str(path), read_lines(path, encoding)) for path in paths])


def aligned(files: Sequence[tuple[str, Iterator[str]]]) -> Iterator[tuple[str, ...]]:
    """The named files' lines side by side. Raises at the end if they differ in length, last empty lines aside."""
    counts = [0] * len(files)
    surplus = False
    for row in zip_longest(*(lines for _, lines in files)):
        counts = [count + (line is not None) for count, line in zip(counts, row, strict=True)]
        if None not in row:
            yield row
        elif any(row):
            surplus = True
    if surplus:
        told = " and ".join(f"{name} has {count:,}" for (name, _), count in zip(files, counts, strict=True))
        raise InputError(f"The files differ in their number of lines, as {told}: give each one line per segment.")


def whole_lines(path: Path, encoding: str) -> Iterator[str]:
    """Each line as it stands, with its end, for formats that have several texts on a line."""
    with opened_text(path, encoding) as file:
        start = file.readline(MAX_ROW_CHARACTERS)
    # Crawled text has stray carriage returns, so these end lines only if the first line ends with one.
    with opened_text(path, encoding, None if "\r" in start.rstrip("\r\n") else "\n") as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_ROW_CHARACTERS + 1), ""), 1):
            if "\0" in line:
                raise InputError(
                    f"Line {number} of {path} has a NUL: remove it, or give --encoding, such as utf-16 or utf-16-le."
                )
            if len(line) > MAX_ROW_CHARACTERS:
                raise InputError(f"Line {number} of {path} is over {MAX_ROW_CHARACTERS:,} characters: split it.")
            yield line.removeprefix("\ufeff")


@contextmanager
def opened(path: Path) -> Iterator[BinaryIO]:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else open(path, "rb") as file:
            yield cast(BinaryIO, file)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"{path} is not a whole gzip file: copy it again, or drop .gz from its name.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path} ({error.strerror}): check the path.") from None


@contextmanager
def opened_text(path: Path, encoding: str, newline: str | None = "\n") -> Iterator[TextIO]:
    with opened(path) as file:
        try:
            yield io.TextIOWrapper(file, encoding, newline=newline)
        except LookupError:
            raise no_such_encoding(encoding) from None
        except UnicodeError as error:
            raise _wrong_encoding(str(path), encoding, error) from None


def no_such_encoding(encoding: str) -> InputError:
    return InputError(f"There is no text encoding {encoding!r}: give --encoding a name such as cp1252.")


def _wrong_encoding(name: str, encoding: str, error: UnicodeError | None = None) -> InputError:
    start = error.object[:4] if isinstance(error, UnicodeDecodeError) else b""
    marked = next((named for mark, named in _BYTE_ORDER_MARKS.items() if start.startswith(mark)), None)
    if marked and codecs.lookup(encoding).name != marked:
        return InputError(f"{name} is not {encoding} text, and begins as {marked} does: give --encoding {marked}.")
    return InputError(f"{name} is not {encoding} text: name its encoding with --encoding.")
