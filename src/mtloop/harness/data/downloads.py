"""Fetching a file whole or not at all, and unpacking it within limits."""

import gzip
import os
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from typing import IO

from mtloop.harness.core.errors import InputError

MAX_DOWNLOAD_BYTES = 2**30
MAX_UNPACKED_BYTES = 4 * 2**30
MAX_MEMBERS = 100_000
SILENT_SECONDS = 30


def cache_folder() -> Path:
    if moved := os.environ.get("MTLOOP_CACHE"):
        return Path(moved).expanduser()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "mtloop"


@contextmanager
def staging(cache: Path, variable: str) -> Iterator[Path]:
    """A scratch folder inside the cache, so that a finished file is moved into place in one step."""
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=cache) as folder:
            yield Path(folder)
    except OSError as error:
        raise InputError(
            f"Cannot write to {cache} ({error.strerror}): set {variable} to a folder that has room and is yours."
        ) from None


def download(address: str, path: Path) -> None:
    import httpx  # slow, and most commands download nothing

    mirror = os.environ.get("MTLOOP_MIRROR")
    # A mirror's address may hold a password, so messages leave it out.
    told = f"{address} from MTLOOP_MIRROR" if mirror else address
    try:
        _save(f"{mirror.rstrip('/')}/{address.partition('://')[2]}" if mirror else address, path, told)
    except httpx.HTTPStatusError as error:
        fault = f"the server answered {error.response.status_code}"
    except httpx.TimeoutException:
        fault = f"the server was silent for {SILENT_SECONDS} s"
    except (httpx.InvalidURL, httpx.UnsupportedProtocol):
        fault = "that is no http or https address"
    except (httpx.RemoteProtocolError, httpx.ReadError):
        fault = "the download broke off"
    except httpx.HTTPError as error:
        fault = str(error) or type(error).__name__
    else:
        return
    raise InputError(f"Cannot download {told} ({fault}): try again, or set MTLOOP_MIRROR to a server that has it.")


def _save(address: str, path: Path, told: str) -> None:
    import httpx

    # Some servers call a .tgz "gzip-encoded", and its checksum is of the bytes as they are sent.
    as_stored = {"Accept-Encoding": "identity"}
    with httpx.stream("GET", address, headers=as_stored, follow_redirects=True, timeout=SILENT_SECONDS) as response:
        response.raise_for_status()
        announced = int(response.headers.get("Content-Length", 0))
        with path.open("wb") as file:
            for chunk in response.iter_raw():
                if max(announced, response.num_bytes_downloaded) > MAX_DOWNLOAD_BYTES:
                    raise InputError(f"{told} is over {MAX_DOWNLOAD_BYTES:,} bytes, so it is no test set: check it.")
                file.write(chunk)


def unpack(archive: Path, folder: Path, address: str) -> list[Path]:
    """Writes the plain files of a zip or gzipped tar under `folder`. Links and devices are left out."""
    written = []
    try:
        for name, content in _members(archive, address):
            place = PureWindowsPath(name)  # knows both kinds of slash, and drives
            if place.anchor or ".." in place.parts or not place.parts:
                raise InputError(f"{address} holds the path {name!r}, which leaves its folder: use another mirror.")
            written.append(path := folder.joinpath(*place.parts))
            path.parent.mkdir(parents=True, exist_ok=True)
            with content, path.open("wb") as file:
                shutil.copyfileobj(content, file)
    except (tarfile.TarError, zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError):
        raise InputError(f"{address} did not arrive as a whole archive: try again, or use another mirror.") from None
    return written


def _members(archive: Path, address: str) -> Iterator[tuple[str, IO[bytes]]]:
    total = 0

    def count(number: int, size: int) -> None:
        nonlocal total
        total += size
        if number > MAX_MEMBERS or total > MAX_UNPACKED_BYTES:
            raise InputError(
                f"{address} unpacks to over {MAX_UNPACKED_BYTES:,} bytes or {MAX_MEMBERS:,} files: use another mirror."
            )

    if archive.suffix == ".zip":
        with zipfile.ZipFile(archive) as zipped:
            for number, entry in enumerate(zipped.infolist(), 1):
                count(number, entry.file_size)
                if not entry.is_dir():
                    yield entry.filename, zipped.open(entry)
        return
    with tarfile.open(archive) as tar:
        for number, member in enumerate(tar, 1):
            count(number, member.size)
            if member.isfile() and (content := tar.extractfile(member)):
                yield member.name, content
