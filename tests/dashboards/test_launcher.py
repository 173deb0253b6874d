import json
import socket
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from support.dashboard import PAGES


@pytest.mark.slow
def test_it_listens_on_loopback_alone(address):
    port = int(address.rpartition(":")[2])
    with socket.socket() as other:
        other.bind(("127.0.0.2", port))  # taken, if the dashboard were on every address
        other.listen()
        assert other.getsockname()[1] == port


def test_a_missing_or_foreign_database_is_refused_untouched(command):
    assert "There is no database typo.db" in command("dashboard --db typo.db").refusal
    with closing(sqlite3.connect("other.db")) as connection:
        connection.execute("CREATE TABLE runs (id)")
    Path("text.db").write_text(json.dumps(PAGES) * 50)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert "another program's" in command("dashboard --db other.db").refusal
    assert "not a database" in command("dashboard --db text.db").refusal
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
