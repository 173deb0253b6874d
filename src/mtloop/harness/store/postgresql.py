"""A store on a server, which several machines share."""

import json
import logging
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psycopg
import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from mtloop.harness.core.errors import InputError
from mtloop.harness.store.address import Address
from mtloop.harness.store.backend import BRIEF_MS, BUSY_SECONDS, Backend

_CONNECTING_SECONDS = 10
_WRITERS_LOCK = int.from_bytes(b"mtloop")
_NOT_FINITE = "\ufdd0float"  # begins with a noncharacter, which Unicode keeps for such use
_PERSONAL = (
    *("participants", "steps", "events", "refills"),
    *("dialogues", "rounds", "efforts", "scores", "measures", "reports"),
)
# Whether a snapshot, or a transaction that one would have to allow for, is as old as the given one.
_ANY_AS_OLD = sa.text(
    """SELECT pg_snapshot_xmin(pg_current_snapshot()) <= CAST(:then AS xid8) OR EXISTS (
        SELECT FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()
        AND age(backend_xmin) >= age(CAST(CAST(:then AS xid8) AS xid)))"""
)
# A run's lock is named by its table too, as each schema of a database may hold a store.
_LOCK_RUN = sa.text("SELECT pg_advisory_lock_shared(CAST(CAST('runs' AS regclass) AS integer), CAST(:run AS integer))")
_IS_RUN_LOCKED = sa.text(
    """SELECT EXISTS (SELECT FROM pg_locks JOIN pg_database ON pg_database.oid = database
        WHERE locktype = 'advisory' AND datname = current_database()
        AND classid = CAST('runs' AS regclass) AND objid = :run AND objsubid = 2)"""
)

log = logging.getLogger(__name__)
logging.getLogger("psycopg").addHandler(logging.NullHandler())  # or it prints a line beside each error that we handle


class Postgresql(Backend):
    own_place = "a database"
    begin_reading = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY"
    # Each statement after the lock sees all earlier writers' work. One whose machine has vanished loses the lock.
    begin_writing = (
        "SET TRANSACTION ISOLATION LEVEL READ COMMITTED; "
        f"SET LOCAL idle_in_transaction_session_timeout = '{BUSY_SECONDS // 2}s'; "
        f"SELECT pg_advisory_xact_lock({_WRITERS_LOCK})"
    )

    def __init__(self, address: Address) -> None:
        self.name, self._address = str(address), address
        self.engine = sa.create_engine(
            "postgresql+psycopg://",
            pool_pre_ping=True,  # a study outlasts a restart of the server
            json_serializer=_strict_json,
            json_deserializer=_from_strict_json,
        )
        sa.event.listen(self.engine, "do_connect", self._connect)

    def exists(self) -> bool:
        return True

    def prepare(self) -> None:
        with self.transaction(self.begin_reading) as connection:
            encoding = connection.exec_driver_sql("SHOW server_encoding").scalar()
        if encoding != "UTF8":
            raise InputError(f"{self.name} holds only {encoding} text: create the database with ENCODING 'UTF8'.")

    def migrated(self, connection: sa.Connection) -> None:
        """The planner's statistics would keep samples of responses, which hold what people typed, after a purge."""
        for table in ("rounds", "refills"):
            for column in ("response", "error"):
                connection.exec_driver_sql(f"ALTER TABLE {table} ALTER {column} SET STATISTICS 0")

    def insert(self, table: sa.Table) -> Any:
        return insert(table)

    def write_briefly(self, connection: sa.Connection, statement: sa.Executable, rows: Any) -> None:
        """Derived rows have no ids, so they need not queue with the writers."""
        connection.exec_driver_sql(f"SET LOCAL lock_timeout = {BRIEF_MS}")
        connection.execute(statement, rows)
        connection.commit()

    def is_full(self, error: BaseException | None) -> bool:
        return isinstance(error, psycopg.errors.DiskFull)

    def purge(self) -> None:
        """Rewrites the tables. A rewrite keeps the deleted rows that someone might still see, so it waits for those."""
        vacuum = f"VACUUM (FULL, ANALYZE) {', '.join(_PERSONAL)}"
        files = sa.select(*(sa.func.pg_relation_filenode(sa.literal_column(f"'{name}'")) for name in _PERSONAL))
        with self.explaining(), self.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            if not _outwait_readers(connection):
                raise InputError(f"The rows are deleted, but an open transaction keeps them: end it, and run {vacuum}.")
            before = connection.execute(files).one()
            connection.exec_driver_sql(vacuum)  # it passes over others' tables with no error
            if set(before) & set(connection.execute(files).one()):
                raise InputError(f"The rows are deleted, but stay in the server's files: let their owner run {vacuum}.")
        log.warning("The server's write-ahead log, replicas and backups keep the deleted rows until they expire.")

    @contextmanager
    def running(self, run: int) -> Iterator[None]:
        with self.explaining():
            connection = self.engine.connect()
            connection.execute(_LOCK_RUN, {"run": run})
            connection.commit()
        try:
            yield
        finally:
            connection.invalidate()  # ends the session, and so its lock
            connection.close()

    def is_running(self, run: int) -> bool:
        with self.transaction(self.begin_reading) as connection:
            return bool(connection.scalar(_IS_RUN_LOCKED, {"run": run}))

    def _connect(self, _dialect: object, _record: object, _url: object, given: Any) -> "psycopg.Connection[Any]":
        """libpq reads the URL itself. SQLAlchemy's options carry the ways of writing and reading JSON."""
        options = {**given, "client_encoding": "UTF8", **self._address.secrets}
        if "connect_timeout=" not in self.name and "PGCONNECT_TIMEOUT" not in os.environ:
            options["connect_timeout"] = _CONNECTING_SECONDS
        # Plans are made anew, as one that was prepared for empty tables would be kept as they grow.
        connection = psycopg.connect(self.name, prepare_threshold=None, **options)
        connection.execute(f"SET lock_timeout = '{BUSY_SECONDS}s'")
        connection.commit()
        return connection


def _outwait_readers(connection: sa.Connection) -> bool:
    then = connection.exec_driver_sql("SELECT CAST(pg_current_xact_id() AS text)").scalar()
    deadline = time.monotonic() + BUSY_SECONDS
    while connection.scalar(_ANY_AS_OLD, {"then": then}):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.1)
    return True


def _strict_json(value: object) -> str:
    """PostgreSQL refuses NaN and the infinities in JSON, so each is written as an object that names it."""
    try:
        return json.dumps(value, default=repr, allow_nan=False)
    except ValueError:
        return json.dumps(json.loads(json.dumps(value, default=repr), parse_constant=lambda name: {_NOT_FINITE: name}))


def _from_strict_json(text: str | bytes) -> Any:
    return json.loads(text, object_hook=lambda one: float(one[_NOT_FINITE]) if _NOT_FINITE in one else one)
