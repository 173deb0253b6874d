import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from threading import Timer

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from support.scripted import Filler, stored_dialogues

import mtloop
from mtloop.harness.core.dialogue import Dialogue, Segment
from mtloop.harness.store import schema
from mtloop.harness.store.runs import Arm, Store, insert_run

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


@pytest.mark.also_on_postgresql
def test_a_dialogue_comes_back_whole():
    text = "'); DROP TABLE rounds; -- 😀 \u2028"
    revision = mtloop.Revision([mtloop.Span("replace", None, "Kran", open=True), mtloop.Span("blank", text)])
    rounds = (
        mtloop.Round(text=text, ms=1.5, details={"a": [1, None]}),
        mtloop.Round(revision=revision, template=revision.template, error="broken"),
    )
    dialogue = Dialogue(Segment(3, text, text, text), "P01", rounds, mtloop.Revision([mtloop.Span("insert", "", "x")]))
    with Store("mtloop.db", create=True) as store:
        with store.database.writing() as connection:
            arm = Arm(system=text, uses="template")
            run = insert_run(connection, {"experiment": "simulate"}, {}, [arm], [dialogue.segment])
        store.add_dialogues(store.arms(run.id)[0].id, [dialogue])
    assert stored_dialogues() == [[dialogue]]


class Interrupted(Filler):
    def __init__(self, calls):
        super().__init__()
        self.calls, self.segments = calls, set()

    def respond(self, requests):
        self.calls -= 1
        if self.calls < 0:
            raise KeyboardInterrupt
        self.segments |= {request.segment for request in requests} - {None}
        return super().respond(requests)


@pytest.mark.also_on_postgresql
@pytest.mark.parametrize("batch", [1, 2])
def test_an_interrupted_run_keeps_its_work_and_resumes_to_the_same_result(batch):
    def run(system, **settings):
        return mtloop.simulate([Filler("y", "other"), system], SOURCES, REFERENCES, batch=batch, **settings)

    def untimed(report):
        return [[row[key] for key in ("segments", "bleu", "ter", "cost", "rounds")] for row in report.rows]

    with pytest.raises(KeyboardInterrupt):
        run(Interrupted(calls=9))
    partial = mtloop.report()
    counts = [row["segments"] for row in partial.rows]
    assert not partial.finished
    assert 0 < partial.rows[1]["shared_segments"] == min(counts) < 9
    resumed = run(rest := Interrupted(calls=1000), resume=True)
    assert (resumed.run, resumed.finished, len(rest.segments)) == (1, True, 9 - counts[1])
    assert untimed(resumed) == untimed(run(Filler()))


@pytest.mark.also_on_postgresql
def test_a_run_that_finished_nothing_has_a_report():
    with pytest.raises(KeyboardInterrupt):
        mtloop.simulate(Interrupted(calls=1), SOURCES, REFERENCES)
    assert [(row["segments"], row["bleu"], row["cost"]) for row in mtloop.report().rows] == [(0, None, None)]


@pytest.mark.also_on_postgresql
def test_other_settings_or_data_are_never_resumed():
    mtloop.simulate(Filler(), SOURCES, REFERENCES)
    assert mtloop.simulate(Filler(), SOURCES, REFERENCES, rounds=1, resume=True).run == 2
    assert mtloop.simulate(Filler(), SOURCES, SOURCES, resume=True).run == 3


@pytest.mark.also_on_postgresql
def test_a_changed_model_is_not_resumed():
    system = Filler()
    mtloop.simulate(system, SOURCES, REFERENCES)
    system.provenance = {"sha256": "other"}
    with pytest.raises(mtloop.InputError, match="has changed"):
        mtloop.simulate(system, SOURCES, REFERENCES, resume=True)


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
