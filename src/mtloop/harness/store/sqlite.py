"""A store in a file."""

import json
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects.sqlite import insert

from mtloop.harness.core.errors import InputError
from mtloop.harness.store.backend import BRIEF_MS, BUSY_SECONDS, Backend


class Sqlite(Backend):
    own_place = "a file"
    begin_reading = "BEGIN"
    begin_writing = "BEGIN IMMEDIATE"  # SQLite would not wait for the lock in the middle of a transaction

    def __init__(self, location: str) -> None:
        self.name = path_of(location)
        self._is_read_only = self.exists() and not os.access(Path(self.name).resolve().parent, os.W_OK)
        self.engine = sa.create_engine(
            sa.URL.create("sqlite", database=self.name),
            connect_args={"timeout": BUSY_SECONDS},
            json_serializer=partial(json.dumps, default=repr),
            **({"creator": self._connect_read_only, "poolclass": sa.NullPool} if self._is_read_only else {}),
        )
        sa.event.listen(self.engine, "connect", _configure)

    def exists(self) -> bool:
        return Path(self.name).exists()

    def prepare(self) -> None:
        """With a write-ahead log, readers and a writer never block each other. SQLite does not wait for this lock."""
        if self._is_read_only:
            raise InputError(f"{self.name} needs an upgrade, and its folder is read-only: copy it to another folder.")
        for tries_left in reversed(range(BUSY_SECONDS * 20)):
            try:
                with self.transaction("PRAGMA journal_mode = WAL"):
                    return
            except InputError as error:
                if "is locked" not in str(error) or not tries_left:
                    raise
                time.sleep(0.05)

    def insert(self, table: sa.Table) -> Any:
        return insert(table)

    def write_briefly(self, connection: sa.Connection, statement: sa.Executable, rows: Any) -> None:
        connection.exec_driver_sql(f"PRAGMA busy_timeout = {BRIEF_MS}")
        try:
            connection.exec_driver_sql(self.begin_writing)
            connection.execute(statement, rows)
            connection.commit()
        finally:
            connection.rollback()
            connection.exec_driver_sql(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000}")

    def is_full(self, error: BaseException | None) -> bool:
        # A quota gives a plain write error, and a log whose index cannot grow has a code of its own.
        return getattr(error, "sqlite_errorname", "") in ("SQLITE_FULL", "SQLITE_IOERR_WRITE", "SQLITE_IOERR_SHMSIZE")

    def purge(self) -> None:
        """Rewrites the file and empties its journal, as both keep the bytes of deleted rows."""
        with self.transaction("VACUUM") as connection:
            is_busy = connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
        if is_busy:
            raise InputError(f"The rows are deleted, but stay in {self.name}-wal until every program has closed it.")

    @contextmanager
    def running(self, run: int) -> Iterator[None]:
        """The lock is SQLite's own, on an empty file beside the store, so it works wherever the store does."""
        path = self._lock_file(run)
        with ExitStack() as held:
            with suppress(sqlite3.OperationalError):  # such as when another process has it
                lock = held.enter_context(closing(sqlite3.connect(path, timeout=1)))
                lock.execute("PRAGMA journal_mode = OFF")
                lock.execute("BEGIN EXCLUSIVE")
                held.callback(_remove, path)
                held.callback(lock.close)  # first, as Windows removes no open file
            yield

    def is_running(self, run: int) -> bool:
        try:
            with closing(sqlite3.connect(f"{self._lock_file(run).as_uri()}?mode=ro", timeout=0, uri=True)) as lock:
                lock.execute("PRAGMA schema_version")
        except sqlite3.OperationalError as error:
            return error.sqlite_errorcode == sqlite3.SQLITE_BUSY
        return False

    def _lock_file(self, run: int) -> Path:
        return Path(f"{Path(self.name).resolve()}-run{run}")

    def _connect_read_only(self) -> sqlite3.Connection:
        """A reader makes the write-ahead log if there is none, which it cannot do here.

        With no log the file is whole, so it is opened as immutable. Each transaction connects anew and looks again,
        as whoever may write there can start at any time.
        """
        path = Path(self.name).resolve()
        how = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
        return sqlite3.connect(f"{path.as_uri()}?{how}", timeout=BUSY_SECONDS, uri=True)


def path_of(location: str) -> str:
    scheme, _, path = (location if "://" in location else f"sqlite:///{location}").partition(":///")
    if scheme != "sqlite" or path in ("", ":memory:"):
        raise InputError(
            "Runs are stored in an SQLite file or in PostgreSQL: give --db a path, or postgresql://USER@HOST/NAME."
        )
    return os.path.expanduser(path)


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


def _configure(connection: Any, _: object) -> None:
    connection.isolation_level = None  # transactions are begun by hand, so that they cover changes of schema too
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA synchronous = FULL")  # a browser drops the events that were acknowledged
