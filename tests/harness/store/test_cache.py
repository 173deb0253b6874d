import json
import sqlite3
from contextlib import closing

from support.scripted import Filler

import mtloop
from mtloop.harness.measures.scores import Score

SOURCES = [f"das ist der {number}. Satz hier im Text" for number in range(12)]
REFERENCES = [f"dies ist der {number}. Satz hier im {'langen ' * (number % 3)}Buch" for number in range(12)]


def test_a_report_adds_up_stored_numbers_which_can_be_rebuilt(monkeypatch):
    made = mtloop.simulate(Filler(), SOURCES, REFERENCES)

    def empty(*tables):
        with closing(sqlite3.connect("mtloop.db")) as connection, connection:
            assert all(connection.execute(f"DELETE FROM {table}").rowcount for table in tables)

    empty("reports")
    with monkeypatch.context() as patched:
        patched.delattr(Score, "of")
        assert mtloop.report(made.run) == made
    empty("reports", "measures")
    assert mtloop.report() == made
    assert json.loads(made.to_json())["rows"] == made.rows
