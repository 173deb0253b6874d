"""What is particular to PostgreSQL. Tests with the mark `also_on_postgresql` run on it too."""

import json
import math
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import quote

import psycopg
import pytest
from hypothesis import given
from hypothesis import strategies as st
from streamlit.testing.v1 import AppTest
from support.postgres import PASSWORD
from support.scripted import Filler, Scripted, stored_dialogues
from support.studying import POST_EDIT, Script, ServerProcess, create, study_file
from support.witnesses import REFERENCES, SOURCES, named, results

import mtloop
from mtloop.harness.core.dialogue import Dialogue, Segment
from mtloop.harness.store import postgresql as backend
from mtloop.harness.store.address import concealed
from mtloop.harness.store.runs import Arm, Provenance, Store, insert_dialogue, insert_run

SECRET = "Geheim"  # the start of PASSWORD, however it is quoted


@pytest.fixture
def url(postgresql):
    return postgresql.new_database()


def bytes_on_disk(server, url):
    """Of that database's files."""
    server.execute("CHECKPOINT")
    [[number]] = server.execute("SELECT oid FROM pg_database WHERE datname = current_database()", url)
    return b"".join(path.read_bytes() for path in (server.folder / "data" / "base" / str(number)).iterdir())


def dialogue(position, text="a", **details):
    closing = mtloop.Revision([mtloop.Span("keep", text, text)])
    return Dialogue(Segment(position, text, text), "P01", (mtloop.Round(text=text, details=details),), closing)


def begin(store, dialogues):
    with store.database.writing() as connection:
        arms, segments = [Arm(system="a", uses="source")], [one.segment for one in dialogues]
        run = insert_run(connection, {"experiment": "simulate"}, Provenance(), arms, segments)
    return store.arms(run.id)[0].id


@pytest.mark.slow
def test_workers_and_a_server_give_what_one_process_and_a_file_do(url):
    mtloop.simulate([named("pause=0"), Filler()], SOURCES, REFERENCES, db=url, workers=2)
    mtloop.simulate([named("pause=0"), Filler()], SOURCES, REFERENCES)
    assert results(url) == results("mtloop.db")


@pytest.mark.slow
def test_any_text_and_any_number_come_back(url):
    with Store(url, create=True) as store:

        @given(st.text(st.sampled_from("\0\ufdd00a\\😀")), st.floats())
        def comes_back(text, number):
            ours = dialogue(0, text, number=[number], half="\ud800", said=text)
            store.add_dialogues(arm := begin(store, [ours]), [ours])
            assert repr(list(store.dialogues(arm).values())) == repr([ours])

        comes_back()
        assert store.segments(1, position=2**40) == store.dialogues_on(1, [2**70]) == []
    odd = Scripted(mtloop.Response("a\0b", {"score": -math.inf, "other": math.nan}), uses="source")
    report = mtloop.simulate(odd, ["x"], ["a\0b"], db=url)
    assert (report.rows[0]["failed"], report.rows[0]["cost"]) == (0, 0)
    assert stored_dialogues(report.run, url)[0][0].rounds[0].details["score"] == -math.inf


@pytest.mark.slow
def test_a_later_id_never_commits_before_an_earlier_one(url):
    first, second = dialogue(0), dialogue(1)
    with Store(url, create=True) as store, ThreadPoolExecutor(1) as other:
        arm = begin(store, [first, second])
        with store.database.writing() as connection:
            insert_dialogue(connection, arm, first)
            later = other.submit(store.add_dialogues, arm, [second])
            with pytest.raises(TimeoutError):
                later.result(0.5)
            assert store.dialogues(arm) == {}  # and a reader does not wait
        later.result()
        assert list(store.dialogues(arm).values()) == [first, second]


@pytest.mark.slow
def test_the_password_is_neither_printed_nor_stored(postgresql, url, command, write):
    texts = "--source", write("en", SOURCES[:2]), "--reference", write("de", REFERENCES[:2])
    in_query = url.replace(f":{quote(PASSWORD, safe='')}@", "@") + f"&password={quote(PASSWORD, safe='')}"
    write("a.toml", ['experiment = "simulate"', f'systems = ["{named()}"]', 'source = "en"', 'reference = "de"'])
    for db in (url, in_query):
        for arguments, status in (
            (["runs"], 0),
            (["simulate --json --system", named(), *texts], 0),
            (["run a.toml --json"], 0),
            (["runs --json"], 0),
            (["report --format html"], 0),
            (["report 99"], 2),
            (["study status"], 2),
        ):
            outcome = command(*arguments, "--db", db)
            assert (outcome.status, SECRET in outcome.out + outcome.err) == (status, False), outcome
    assert json.loads(command("runs --json --db", url).out)["settings"]["db"].startswith("postgresql://team@/d")
    stored = bytes_on_disk(postgresql, url)
    assert (b"im Buch" in stored, SECRET.encode() in stored) == (True, False)


@given(st.text("@/?&:=#% Z", min_size=1), st.sampled_from(["postgresql://u:{}@h/d", "postgres://u:{}@h:1/d?a=b"]))
def test_no_part_of_a_password_shows_whether_it_is_quoted_or_not(password, form):
    assert concealed(form.format(quote(password, safe=""))).secrets == {"password": password}
    try:
        shown = concealed(form.format(f"Z{password}Z"))
    except mtloop.InputError as error:
        shown = str(error)
    assert "Z" not in shown


@pytest.mark.parametrize("url", ["postgresql:///d?host=/run", "postgresql://u@[::1]:1/d", "postgresql://a:1,b:2/d?x=y"])
def test_a_url_without_a_password_stays_as_it_is(url):
    assert (concealed(url), concealed(url).secrets) == (url, {})


@pytest.mark.slow
def test_what_is_wrong_with_an_address_is_one_sentence(postgresql, command):
    foreign, newer = postgresql.new_database(), postgresql.new_database()
    postgresql.execute("CREATE TABLE runs (distance int)", foreign)
    Store(newer, create=True).database.close()
    postgresql.execute("UPDATE mtloop_version SET version_num = '999'", newer)
    latin = postgresql.new_database("TEMPLATE template0 ENCODING 'LATIN1'")
    for db, said in (
        (postgresql.url(password=f"{SECRET}!"), "password authentication failed"),
        (postgresql.url("absent"), '"absent" does not exist'),
        (f"{postgresql.url()}/nothing-here", "No such file"),
        (f"{postgresql.url()}&colour=red", "colour"),
        (f"postgresql://team:{PASSWORD}@/postgres?host={postgresql.folder}", "%40"),
        (f"postgresql:/team:{SECRET}@/postgres", "postgresql://USER"),
        (f"postgresql://team:{SECRET}/postgres?host={postgresql.folder}", "postgresql://USER"),
        (f"password={SECRET}", "postgresql://USER"),
        (f"mysql://team:{SECRET}@/runs", "SQLite file or in PostgreSQL"),
        (foreign, "another program's"),
        (newer, "newer mtloop"),
        (latin, "UTF8"),
    ):
        refusal = command("study create --db", db, study_file([POST_EDIT | {"system": named()}])).refusal
        assert (said in refusal, SECRET in refusal) == (True, False), refusal
    assert not list(Path().glob("*Geheim*"))


@pytest.mark.slow
def test_one_who_may_only_read_gets_reports(postgresql, url):
    rows = mtloop.simulate(Filler(), SOURCES, REFERENCES, db=url).rows
    postgresql.execute("TRUNCATE measures, reports; GRANT SELECT ON ALL TABLES IN SCHEMA public TO guest", url)
    assert mtloop.report(db=url.replace("team", "guest")).rows == rows


@pytest.mark.slow
def test_a_study_outlasts_its_connections_and_withdrawal_leaves_no_byte_in_the_tables(postgresql, url, command):
    tables = [("questions", {"id": "about", "when": "before", "text": "?", "type": "text"})]
    paths = create(study_file([POST_EDIT | {"system": named()}], participants=2, tables=tables), url)
    with ServerProcess(url) as server:
        for path, word in zip(paths, ("Xyzzy", "Bleibt"), strict=True):
            person = Script(server.address + path)
            person.to_editor({"about": f"{word}\0"})
            postgresql.execute("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE usename = 'team'")
            person.write(word)
        postgresql.execute("ANALYZE", url)
        assert b"Xyzzy" in (stored := bytes_on_disk(postgresql, url))
        assert not any(path.rpartition("/")[2].encode() in stored for path in paths)
        with psycopg.connect(url) as reader:  # its snapshot would carry the rows through a rewrite
            reader.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1")
            (timer := threading.Timer(1, reader.rollback)).start()
            outcome = command("study withdraw P01 --db", url)
            timer.join()
    assert (outcome.status, "write-ahead log" in outcome.err) == (0, True)
    stored = bytes_on_disk(postgresql, url)
    assert (b"Xyzzy" in stored, b"Bleibt" in stored) == (False, True)
    assert mtloop.report(db=url).rows[0]["segments"] == 1


@pytest.mark.slow
def test_a_purge_that_cannot_be_done_says_so(postgresql, url, monkeypatch):
    Store(url, create=True).database.close()
    postgresql.execute("GRANT ALL ON ALL TABLES IN SCHEMA public TO guest", url)
    with Store(url.replace("team", "guest")) as store:
        with pytest.raises(mtloop.InputError, match="let their owner run VACUUM"):
            store.database.purge()
        monkeypatch.setattr(backend, "BUSY_SECONDS", 1)
        with store.database.reading() as connection:
            connection.exec_driver_sql("SELECT 1")
            with pytest.raises(mtloop.InputError, match="open transaction"):
                store.database.purge()


@pytest.mark.slow
@pytest.mark.parametrize("page", ["Runs", "Head to head", "Effort", "Post-editing", "Latency", "Dialogues", "Studies"])
def test_the_dashboard_draws_and_hides_the_password(postgresql, page, monkeypatch):
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # AppTest leaves its script there

    def drawn(db, page):
        from mtloop.dashboards import app

        app._draw_page(db, next(one for one in app._PAGES if one.title == page))

    db = postgresql.new_schema()
    app = AppTest.from_function(drawn, args=(db, page), default_timeout=120)
    empty = repr([element.proto for element in app.run().main if hasattr(element, "proto")])
    assert ("no runs in" in empty, SECRET in empty) == (True, False)
    mtloop.replay([Filler(), Filler("y", "other")], SOURCES[:4], REFERENCES[:4], draft=SOURCES[:4], db=db)
    filled = repr([element.proto for element in app.run().main if hasattr(element, "proto")])
    assert not app.exception
    assert ("Cannot use" in filled, "no runs in" in filled, SECRET in filled) == (False, False, False)
    assert "filler" in filled or page == "Studies"
