"""Opens a database: refuses one that is not ours or is newer, and upgrades one that is older."""

import os
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from mtloop.harness.core.errors import InputError, require
from mtloop.harness.store.address import Address, concealed
from mtloop.harness.store.backend import Backend
from mtloop.harness.store.schema import VERSION_TABLE, VERSIONS
from mtloop.harness.store.sqlite import Sqlite, path_of

DEFAULT_DATABASE = "mtloop.db"

Location = str | os.PathLike[str]  # a path, or a URL of SQLite's or PostgreSQL's


class NoDatabaseError(InputError):
    """Nothing has been stored at this location yet."""


class Database:
    def __init__(self, location: Location, create: bool) -> None:
        self._backend = _backend_for(location)
        self.name, self.engine = self._backend.name, self._backend.engine
        # Finds it again from any folder. It holds no password.
        self.location = os.path.abspath(self.name) if isinstance(self._backend, Sqlite) else self.name
        missing = NoDatabaseError(f"There are no runs in {self.name}: check --db, or make one with `mtloop demo`.")
        if not create and not self._backend.exists():
            raise missing
        try:
            with self.reading() as connection:
                version = self._version(connection)
            if version is None and not create:
                raise missing
            if version != VERSIONS[-1]:
                self._backend.prepare()
                self._upgrade()
        except InputError:
            self.close()
            raise

    def close(self) -> None:
        self.engine.dispose()

    def reading(self) -> AbstractContextManager[sa.Connection]:
        return self._backend.transaction(self._backend.begin_reading)

    def writing(self) -> AbstractContextManager[sa.Connection]:
        """Writers take turns, so ids commit in their order."""
        return self._backend.transaction(self._backend.begin_writing)

    def replacing(self, table: sa.Table) -> sa.Executable:
        """An insert whose rows take the place of those with the same key."""
        new = self._backend.insert(table)
        others = {column.name: new.excluded[column.name] for column in table.c if not column.primary_key}
        statement: sa.Executable = new.on_conflict_do_update(index_elements=table.primary_key, set_=others)
        return statement

    def write_if_free(self, statement: sa.Executable, rows: Any) -> bool:
        """For what can be worked out again: a reader does not wait for a writer, and may lack the right to write."""
        try:
            with self.engine.connect() as connection:
                self._backend.write_briefly(connection, statement, rows)
        except sa.exc.DBAPIError:
            return False
        return True

    def purge(self) -> None:
        self._backend.purge()

    def running(self, run: int) -> AbstractContextManager[None]:
        """Lets readers tell a run that is under way from one that was stopped."""
        return self._backend.running(run)

    def is_running(self, run: int) -> bool:
        return self._backend.is_running(run)

    def _version(self, connection: sa.Connection) -> str | None:
        tables = sa.inspect(connection).get_table_names()
        if not tables:
            return None
        if VERSION_TABLE not in tables:
            raise InputError(
                f"{self.name} is another program's database: give --db {self._backend.own_place} of its own."
            )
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
            self._backend.migrated(connection)


def check_usable(location: Location, must_exist: bool = False) -> None:
    """Refuse now what would be refused later, but create nothing."""
    if not isinstance(text := concealed(os.fspath(location)), Address):
        if not Path(path := path_of(text)).parent.is_dir():
            raise InputError(f"The folder of the database {path} does not exist: make it, or change --db.")
        if must_exist and not Path(path).exists():
            raise InputError(f"There is no database {path}: check --db, or make one with `mtloop demo`.")
    with suppress(NoDatabaseError):
        Database(location, create=False).close()


def _backend_for(location: Location) -> Backend:
    if not isinstance(text := concealed(os.fspath(location)), Address):
        return Sqlite(text)
    require("postgresql", "psycopg")
    from mtloop.harness.store.postgresql import Postgresql

    return Postgresql(text)
