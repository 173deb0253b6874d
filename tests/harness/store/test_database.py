import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from threading import Timer

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from support.scripted import Filler

import mtloop
from mtloop.harness.store import schema
from mtloop.harness.store.runs import Store

SOURCES = [f"das ist Satz {number} im Text" for number in range(9)]
REFERENCES = [f"dies ist {'der ' * number}Satz im Buch" for number in range(9)]


def execute(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(statement)


@pytest.mark.also_on_postgresql
def test_the_migrations_make_the_schema():
    with Store("new.db", create=True) as store, store.database.reading() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": schema.VERSION_TABLE})
        assert compare_metadata(context, schema.metadata) == []
        assert context.get_current_revision() == schema.VERSIONS[-1]


def test_databases_that_are_not_for_this_release_are_refused_untouched():
    mtloop.simulate(Filler(), SOURCES, REFERENCES, db="newer.db")
    execute("newer.db", f"UPDATE {schema.VERSION_TABLE} SET version_num = '999'")
    execute("foreign.db", "CREATE TABLE runs (distance)")
    Path("text.db").write_text("no database at all, but some text that is long enough")
    for name, reason in (
        ("newer.db", "newer mtloop"),
        ("foreign.db", "another program"),
        ("text.db", "not a database"),
    ):
        before = Path(name).read_bytes()
        with pytest.raises(mtloop.InputError, match=reason):
            mtloop.simulate(Filler(), SOURCES, REFERENCES, db=name)
        with pytest.raises(mtloop.InputError, match=reason):
            mtloop.runs(db=name)
        assert Path(name).read_bytes() == before


@pytest.mark.also_on_postgresql
def test_reading_makes_no_file():
    assert mtloop.runs() == []
    with pytest.raises(mtloop.InputError, match="no runs"):
        mtloop.report()
    assert list(Path().iterdir()) == []


@pytest.mark.also_on_postgresql
def test_twelve_runs_at_once_share_a_new_database():
    def run(_):
        return mtloop.simulate(Filler(), SOURCES[:3], REFERENCES[:3], db="sqlite:///shared.db").run

    with ThreadPoolExecutor(12) as pool:
        assert sorted(pool.map(run, range(12))) == list(range(1, 13))
    assert [row["dialogues"] for row in mtloop.runs(db="shared.db")] == [3] * 12


@pytest.mark.parametrize("version", [1, 2])
def test_a_database_of_an_earlier_version_opens_whole(version):
    before = mtloop.simulate(Filler(), SOURCES, REFERENCES).rows
    for column in ("document", "other_references"):
        execute("mtloop.db", f"ALTER TABLE segments DROP COLUMN {column}")
    execute("mtloop.db", "DELETE FROM reports")
    if version == 1:
        for table in ("efforts", "refills", "first_responses", "events", "steps", "participants", "scores", "reports"):
            execute("mtloop.db", f"DROP TABLE {table}")
        execute("mtloop.db", "ALTER TABLE runs DROP COLUMN name")
    execute("mtloop.db", f"UPDATE {schema.VERSION_TABLE} SET version_num = '{version}'")
    assert mtloop.report().rows == before


@pytest.mark.parametrize("lock", ["BEGIN IMMEDIATE", "BEGIN EXCLUSIVE"])
def test_making_a_database_waits_for_whoever_holds_it(lock):
    with closing(sqlite3.connect("new.db", check_same_thread=False)) as other:
        other.execute(lock)
        Timer(0.5, other.rollback).start()
        with Store("new.db", create=True) as store:
            assert store.runs() == []
