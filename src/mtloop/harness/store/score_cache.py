"""Scores of slow metrics by their texts, for all of a user's runs. It holds hashes and numbers, and no text."""

import hashlib
import json
import logging
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager

from mtloop.harness.data.downloads import cache_folder

Texts = tuple[str, ...]  # all that one score depends on

log = logging.getLogger(__name__)


class ScoreCache:
    """Where it cannot be used, as on a full disk, scoring goes on without it."""

    def __init__(self, signature: str) -> None:
        self._signature, self._path, self._has_warned = signature, cache_folder() / "scores.db", False

    def find(self, wanted: Sequence[Texts]) -> dict[Texts, float]:
        found = {}
        with self._opened() as connection:
            for texts in wanted:
                if row := connection.execute("SELECT value FROM scores WHERE key = ?", [self._key(texts)]).fetchone():
                    found[texts] = row[0]
        return found

    def keep(self, scores: Mapping[Texts, float]) -> None:
        with self._opened() as connection:
            rows = [(self._key(texts), value) for texts, value in scores.items()]
            connection.executemany("INSERT OR REPLACE INTO scores VALUES (?, ?)", rows)

    def _key(self, texts: Texts) -> bytes:
        return hashlib.sha256(json.dumps([self._signature, *texts]).encode()).digest()

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            connection = _connect(str(self._path))
        except (OSError, sqlite3.Error) as error:
            self._warn(error)
            connection = _connect(":memory:")
        try:
            with closing(connection), connection:
                yield connection
        except sqlite3.Error as error:
            self._warn(error)

    def _warn(self, error: Exception) -> None:
        if not self._has_warned:
            log.warning("Scores are not cached in %s (%s): delete it, or set MTLOOP_CACHE.", self._path, error)
        self._has_warned = True


def _connect(path: str) -> sqlite3.Connection:
    connection = sqlite3.connect(path, timeout=30)
    connection.execute("CREATE TABLE IF NOT EXISTS scores (key BLOB PRIMARY KEY, value REAL NOT NULL) WITHOUT ROWID")
    return connection
