"""A PostgreSQL server of the tests' own. It listens only on a socket in its folder, and asks for a password."""

import os
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from urllib.parse import quote

PASSWORD = "Geheim@/?&wort"
# The server stops when this one's input ends, which it does even if the tests are killed.
_WATCHDOG = ("/bin/sh", "-c", '"$@" & read _; kill -s INT $!; wait; rm -rf data', "watchdog")


def programs():
    """Their folder, or None. Debian keeps them off the PATH."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return found and Path(found).resolve().parent


class Server:
    """The role `team` is no superuser."""

    def __init__(self, folder):
        self.folder, self._numbers = folder, count()

    def url(self, database="postgres", user="team", password=PASSWORD):
        return f"postgresql://{user}:{quote(password, safe='')}@/{database}?host={self.folder}"

    def execute(self, statement, url=None):
        import psycopg

        with psycopg.connect(url or self.url(user="admin"), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def new_database(self, options=""):
        self.execute(f"CREATE DATABASE {(name := f'd{next(self._numbers)}')} OWNER team {options}")
        return self.url(name)

    def new_schema(self):
        """Quicker to make than a database."""
        self.execute(f"CREATE SCHEMA {(name := f's{next(self._numbers)}')} AUTHORIZATION team")
        return f"{self.url()}&options=-csearch_path%3D{name}"


@contextmanager
def running():
    with tempfile.TemporaryDirectory(prefix="mtloop-pg-") as name:  # pytest's own folders are closed to other users
        folder = Path(name)
        (folder / "password").write_text(PASSWORD)
        who = {"cwd": folder, "stdout": subprocess.DEVNULL}
        if os.geteuid() == 0:  # PostgreSQL will not run as root
            who["user"] = "nobody"
            for path in (folder, folder / "password"):
                shutil.chown(path, "nobody")
        making = ["-D", "data", "-U", "admin", "--pwfile=password", "-A", "password", "-E", "UTF8", "--no-locale", "-N"]
        subprocess.run([programs() / "initdb", *making], check=True, **who)
        serving = [programs() / "postgres", "-D", "data", "-F", "-k", folder, "-c", "listen_addresses="]
        ends = {"stdin": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen([*_WATCHDOG, *serving], start_new_session=True, **ends, **who):
            yield _once_up(Server(folder))


def _once_up(server):
    import psycopg

    deadline = time.monotonic() + 120
    while time.monotonic() < deadline:
        with suppress(psycopg.OperationalError):
            for role in ("team", "guest"):
                server.execute(f"CREATE ROLE {role} LOGIN PASSWORD '{PASSWORD}'")
            return server
        time.sleep(0.1)
    raise RuntimeError("PostgreSQL did not start.")
