"""What differs between kinds of database."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, ClassVar

import sqlalchemy as sa

from mtloop.harness.core.errors import DiskFullError, InputError

BUSY_SECONDS = 60
BRIEF_MS = 50


class Backend(ABC):
    name: str  # for messages
    engine: sa.Engine
    own_place: ClassVar[str]  # what --db must name
    begin_reading: ClassVar[str]  # one snapshot, for all of the transaction
    begin_writing: ClassVar[str]  # one writer at a time, so that ids commit in order, and what it has read stays true

    @abstractmethod
    def exists(self) -> bool:
        """Whether connecting would find something, rather than make it."""

    @abstractmethod
    def prepare(self) -> None:
        """Before the migrations."""

    def migrated(self, connection: sa.Connection) -> None:  # noqa: B027
        """After them, in their transaction."""

    @abstractmethod
    def insert(self, table: sa.Table) -> Any:
        """One that takes ON CONFLICT."""

    @abstractmethod
    def write_briefly(self, connection: sa.Connection, statement: sa.Executable, rows: Any) -> None:
        """Commits, or raises the driver's error rather than wait."""

    @abstractmethod
    def is_full(self, error: BaseException | None) -> bool:
        """Whether the driver's error says that there is no room left."""

    @abstractmethod
    def purge(self) -> None:
        """Removes the bytes of deleted rows."""

    @abstractmethod
    def running(self, run: int) -> AbstractContextManager[None]:
        """Holds a lock that ends with the process, however that ends. It only informs, and keeps nobody out."""

    @abstractmethod
    def is_running(self, run: int) -> bool:
        """Whether some process holds that lock."""

    @contextmanager
    def transaction(self, begin: str) -> Iterator[sa.Connection]:
        with self.explaining(), self.engine.begin() as connection:
            connection.exec_driver_sql(begin)
            yield connection

    @contextmanager
    def explaining(self) -> Iterator[None]:
        try:
            yield
        except sa.exc.IntegrityError:
            raise InputError(f"Another process is writing the same run to {self.name}: let it finish.") from None
        except sa.exc.DBAPIError as error:
            said = " ".join(str(error.orig).partition("\n")[0].split()).rstrip(".")
            if self.is_full(error.orig):
                raise DiskFullError(f"Cannot write to the database {self.name} ({said}): free some space.") from None
            raise InputError(f"Cannot use the database {self.name} ({said}): check --db.") from None
