"""Opens a database: refuses one that is not ours or is newer, and upgrades one that is older."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from mtloop.harness.errors import InputError
from mtloop.harness.store.schema import VERSION_TABLE, VERSIONS

DEFAULT_DATABASE = "mtloop.db"
_BUSY_SECONDS = 60
_BRIEF_MS = 50

Location = str | os.PathLike[str]  # a path, or an SQLAlchemy URL


class NoDatabaseError(InputError):
    """Nothing has been stored at this location yet."""


class Database:
    def __init__(self, location: Location, create: bool) -> None:
        url = _url(os.fspath(location))
        self.name = url.database or ""
        missing = NoDatabaseError(f"There are no runs in {self.name}: check --db, or make one with `mtloop demo`.")
        if not create and not Path(self.name).exists():
            raise missing
        self.engine = sa.create_engine(
            url, connect_args={"timeout": _BUSY_SECONDS}, json_serializer=partial(json.dumps, default=repr)
        )
        sa.event.listen(self.engine, "connect", _configure)
        try:
            with self.reading() as connection:
                version = self._version(connection)
            if version is None and not create:
                raise missing
            if version != VERSIONS[-1]:
                self._use_write_ahead_log()
                self._upgrade()
        except InputError:
            self.close()
            raise

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        with self._transaction("BEGIN") as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """The lock is taken at once: SQLite would not wait for it in the middle of a transaction."""
        with self._transaction("BEGIN IMMEDIATE") as connection:
            yield connection

    def write_if_free(self, statement: sa.Executable, rows: Any) -> bool:
        """For what can be worked out again: a reader does not wait for a writer, and a read-only file is no fault."""
        with self.engine.connect() as connection:
            connection.exec_driver_sql(f"PRAGMA busy_timeout = {_BRIEF_MS}")
            try:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                connection.execute(statement, rows)
                connection.commit()
            except sa.exc.DBAPIError:
                connection.rollback()
                return False
            finally:
                connection.exec_driver_sql(f"PRAGMA busy_timeout = {_BUSY_SECONDS * 1000}")
        return True

    def purge(self) -> None:
        """Rewrites the file and empties its journal, as both keep the bytes of deleted rows."""
        with self._transaction("VACUUM") as connection:
            is_busy = connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
        if is_busy:
            raise InputError(f"The rows are deleted, but stay in {self.name}-wal until every program has closed it.")

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sa.Connection]:
        try:
            with self.engine.begin() as connection:
                connection.exec_driver_sql(begin)
                yield connection
        except sa.exc.IntegrityError:
            raise InputError(f"Another process is writing the same run to {self.name}: let it finish.") from None
        except sa.exc.DBAPIError as error:
            raise InputError(f"Cannot use the database {self.name} ({error.orig}): check --db.") from None

    def _version(self, connection: sa.Connection) -> str | None:
        tables = sa.inspect(connection).get_table_names()
        if not tables:
            return None
        if VERSION_TABLE not in tables:
            raise InputError(f"{self.name} is another program's database: give --db a file of its own.")
        version = str(connection.scalar(sa.select(sa.column("version_num")).select_from(sa.table(VERSION_TABLE))))
        if version not in VERSIONS:
            raise InputError(f"{self.name} was written by a newer mtloop: upgrade mtloop, or give another --db.")
        return version

    def _upgrade(self) -> None:
        from alembic import command, config  # slow to import, and seldom needed

        scripts = config.Config()
        scripts.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
        with self.writing() as connection:
            scripts.attributes["connection"] = connection
            command.upgrade(scripts, "head")

    def _use_write_ahead_log(self) -> None:
        """Readers and a writer then never block each other. SQLite does not wait for the lock that this takes."""
        for tries_left in reversed(range(_BUSY_SECONDS * 20)):
            try:
                with self._transaction("PRAGMA journal_mode = WAL"):
                    return
            except InputError as error:
                if "is locked" not in str(error) or not tries_left:
                    raise
                time.sleep(0.05)


def check_usable(location: Location, must_exist: bool = False) -> None:
    """Refuse now what would be refused later, but create nothing."""
    if not Path(path := _url(os.fspath(location)).database or "").parent.is_dir():
        raise InputError(f"The folder of the database {path} does not exist: make it, or change --db.")
    if must_exist and not Path(path).exists():
        raise InputError(f"There is no database {path}: check --db, or make one with `mtloop demo`.")
    with suppress(NoDatabaseError):
        Database(location, create=False).close()


def _url(location: str) -> sa.URL:
    if "://" not in location:
        location = f"sqlite:///{location}"
    scheme, _, path = location.partition(":///")
    if scheme != "sqlite" or path in ("", ":memory:"):
        raise InputError("Runs are stored in an SQLite file: give --db a path, or a URL such as sqlite:///runs.db.")
    return sa.URL.create("sqlite", database=os.path.expanduser(path))


def _configure(connection: Any, _: object) -> None:
    connection.isolation_level = None  # transactions are begun by hand, so that they cover changes of schema too
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA synchronous = FULL")  # a browser drops the events that were acknowledged
