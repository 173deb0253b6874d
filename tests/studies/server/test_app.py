"""The routes, over real sockets."""

import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest
from benchmarks.study_load import run_load
from support.scripted import stored_dialogues
from support.studying import FIRST, INTERACTIVE, POST_EDIT, SCRATCH, Script, create, study_file
from support.witnesses import named

import mtloop
from mtloop.harness.store.runs import Store
from mtloop.harness.store.schema import arms
from mtloop.studies.server.app import MAX_REQUEST_BYTES, MAX_REQUESTS_A_SECOND


@pytest.fixture
def person(links):
    script = Script(links([INTERACTIVE])[0])
    script.to_editor()
    script.log("start")
    return script


@pytest.mark.also_on_postgresql
def test_a_wrong_token_gets_404_on_every_route(person):
    for wrong in (person.link[:-1], person.link.replace("/p/", "/p/0"), person.link.rpartition("/")[0] + "/P01"):
        for method, route in (("GET", ""), ("GET", "/state"), ("POST", "/events"), ("POST", "/refill")):
            assert person.http.request(method, wrong + route, content="junk").status_code == 404
    assert person.http.get(person.link.partition("/p/")[0] + "/page/..%2Fapp.py").status_code == 404
    assert person.http.get(person.link).headers["referrer-policy"] == "no-referrer"


@pytest.mark.also_on_postgresql
def test_nobody_reads_or_writes_anothers_work(links):
    one, other = map(Script, links([POST_EDIT], participants=2))
    one.to_editor()
    assert one.write("Mein Geheimnis.")["before"]["text"] == "Mein Geheimnis."
    untouched = other.look()
    assert untouched["kind"] == "consent"
    for naming in ({"participant": "P02"}, {"participant_id": 2}):
        one.unsent = [{"number": one.next, "step": one.state["step"], "ms": 0, "kind": "start", **naming}]
        assert one.post().status_code == 422
    assert other.look() == untouched
    other.to_editor()
    assert "Geheimnis" not in str(other.write("Meins."))


@pytest.mark.also_on_postgresql
def test_an_oversized_or_malformed_request_is_refused_and_stores_nothing(person):
    def post(content):
        return person.http.post(f"{person.link}/events", content=content).status_code

    assert post(b" " * (MAX_REQUEST_BYTES + 1)) == post(iter([b" " * 600_000] * 2)) == 413
    event = '{"events": [{"number": 3, "step": 3, "kind": "edit", "at": 0, "remove": 0, "ms": %s, "text": "%s"}]}'
    for content in ("", "[" * 100_000, '{"events": 1}', event % ("NaN", "a"), event % (1, r"\ud800"), b"\xff"):
        assert post(content) == 422
    assert person.look()["events"] == []
    assert post(event % (1, "a")) == 200


@pytest.mark.parametrize(
    "changes",
    [
        [("edit", {"at": 0, "remove": 0, "text": "a" * 30_000})],
        [("edit", {"at": 0, "remove": 0, "text": "a" * 9000})] * 3,
        [("refill", {}), ("fill", {"request": 4, "splices": [{"at": 0, "remove": 0, "text": "a" * 19_990}]})],
    ],
)
def test_a_change_that_makes_the_text_too_long_is_refused_when_it_comes(person, changes):
    statuses = []
    for kind, data in changes:
        person.log(kind, **data)
        statuses.append(person.post().status_code)
    assert statuses == [200] * (len(changes) - 1) + [413]
    person.unsent = []
    person.look()
    person.log("start")
    for text in ("b" * 15_000, "c" * 15_000, "Gut."):  # much is written, and the text is never too long
        person.log("edit", 1000, at=0, remove=20_000, text=text)
    assert person.finish("accept", text="Gut.")["position"] == 2


def test_a_step_whose_stored_log_has_a_text_too_long_can_be_finished(person, monkeypatch):
    person.log("edit", at=0, remove=0, text="a" * 30_000)
    with monkeypatch.context() as earlier_version:
        earlier_version.setattr("mtloop.studies.server.session.MAX_CHARACTERS", 10**6)
        person.post().raise_for_status()
    person.log("edit", at=0, remove=30_000, text="Oh! ")
    assert person.finish("accept", text=f"Oh! {FIRST}")["position"] == 2


@pytest.mark.parametrize(
    ("uses", "blank_at", "response", "kept"),
    [
        ("template", 14, "", 0),
        ("template", 14, "Eine Katze miaut.", 0),
        ("prefix", 0, " ", 1),
    ],
)
def test_a_response_that_would_cost_the_text_is_not_used_and_counts(
    links, system, monkeypatch, uses, blank_at, response, kept
):
    monkeypatch.setattr(type(system), "uses", uses)
    person = Script(links([INTERACTIVE])[0])
    person.to_editor()
    system.respond = lambda _: [response]
    person.log("start")
    person.log("edit", at=blank_at, remove=0, text="▢")
    request = person.log("refill")
    assert person.post("refill", request=request).json() == {"failed": True, "breach": True}
    person.log("failure", request=request)
    person.log("edit", at=blank_at, remove=1, text="")
    person.finish("accept", text=FIRST)
    [[dialogue]], [row] = stored_dialogues(), mtloop.report().rows
    assert (dialogue.rounds[1].details["unused"], row["kept"], row["cost"]) == (response, kept, 0)


@pytest.mark.parametrize(
    ("target", "direction"),
    [*((code, "rtl") for code in ("arb", "pes", "pus", "yid", "ar", "ks-Arab")), ("ks-Deva", "ltr"), ("de", "ltr")],
)
def test_the_page_is_told_which_way_each_language_runs(links, target, direction):
    state = Script(links([SCRATCH], pair=f"en-{target}")[0]).to_editor()
    assert (state["languages"], state["directions"]) == (["en", target], ["ltr", direction])


@pytest.mark.also_on_postgresql
def test_a_flood_is_slowed_down(person, monkeypatch):
    monkeypatch.setattr("mtloop.studies.server.app.monotonic", lambda: 1e12)
    statuses = [person.http.get(f"{person.link}/state").status_code for _ in range(MAX_REQUESTS_A_SECOND + 1)]
    assert statuses == [200] * MAX_REQUESTS_A_SECOND + [429]


@pytest.mark.also_on_postgresql
def test_events_are_stored_once_and_in_order(person):
    person.log("edit", at=0, remove=0, text="Oh! ")
    person.log("accept", text=f"Oh! {FIRST}")
    start, edit, accept = person.unsent
    for batch, status in (
        ([edit], 409),
        ([start, accept], 422),
        ([start], 200),
        ([start | {"ms": 1}], 409),
        ([start, edit | {"step": 4}], 409),
        ([start, edit, accept | {"text": "Something else."}], 422),
        ([start, edit, accept], 200),
        ([start, edit, accept], 200),
    ):
        person.unsent = batch
        assert person.post().status_code == status
    assert [len(arm) for arm in stored_dialogues()] == [1]


@pytest.mark.also_on_postgresql
def test_no_step_can_be_skipped_and_answers_must_fit(links):
    question = {"id": "effort", "when": "before", "text": "?", "points": 3}
    person = Script(links([SCRATCH], tables=[("questions", question)])[0])

    def status(kind, **data):
        person.unsent = []
        person.look()
        person.log(kind, **data)
        return person.post().status_code

    assert [status("start"), status("accept", text="a"), status("submit")] == [422, 422, 200]
    for answers in ({}, {"effort": 4}, {"effort": "2"}, {"effort": True}, {"effort": 2, "other": 1}):
        assert status("submit", answers=answers) == 422
    person.unsent = []
    person.to_editor({"effort": 3})
    assert [status("submit"), status("accept", text="")] == [422, 422]


@pytest.mark.also_on_postgresql
def test_a_refill_that_is_asked_for_again_is_answered_from_the_store(person, system):
    person.log("edit", at=14, remove=7, text="▢")
    request = person.log("refill")
    answers = [person.post("refill", request=request).json() for _ in range(2)]
    assert answers == [{"splices": [{"at": 14, "remove": 1, "text": "bellt sehr laut"}]}] * 2
    assert len(system.requests) == 1
    assert [past.text for past in system.requests[0].history] == [FIRST]
    assert person.post("refill", request=request - 1).status_code == 422


@pytest.mark.also_on_postgresql
def test_post_editors_get_no_refills(links):
    person = Script(links([POST_EDIT])[0])
    person.to_editor()
    person.log("edit", at=0, remove=0, text="▢")
    assert person.post("refill", request=person.log("refill")).status_code == 422


@pytest.mark.also_on_postgresql
def test_time_in_the_queue_is_recorded_apart(links, system):
    def work(link):
        person = Script(link)
        person.to_editor()
        person.log("start")
        person.log("edit", at=14, remove=7, text="▢")
        request = person.log("refill")
        person.log("fill", request=request, **person.post("refill", request=request).json())
        person.finish("accept", text="Der alte Hund bellt sehr laut.")

    people = links([INTERACTIVE], participants=2)
    system.gate.clear()
    deadline = time.monotonic() + 25
    with ThreadPoolExecutor() as pool:
        working = pool.map(work, people)
        for watcher in map(Script, people):
            while "refill" not in [event["kind"] for event in watcher.look().get("events", [])]:
                assert time.monotonic() < deadline
                time.sleep(0.02)
        time.sleep(0.6)  # one request is with the system now, and the other is in line
        system.gate.set()
        list(working)
    slow, queued = sorted((one.rounds[1] for one in stored_dialogues()[0]), key=lambda past: -past.ms)
    assert slow.ms > 100 + slow.details["queue_ms"]
    assert queued.details["queue_ms"] > 100 + queued.ms


@pytest.mark.slow
@pytest.mark.also_on_postgresql
def test_twelve_people_save_at_once_while_reports_are_made(links):
    def work(link):
        person = Script(link)
        person.to_editor()
        return [person.write(f"Text {number}.")["kind"] for number in range(10)][-1]

    with ThreadPoolExecutor(12) as pool:
        working = pool.map(work, links([SCRATCH], segments=10, participants=12))
        assert all(mtloop.report().rows[0]["segments"] <= 120 for _ in range(3))
        assert list(working) == ["done"] * 12
    report = mtloop.report()
    assert (report.finished, report.rows[0]["segments"], report.rows[0]["cost"]) == (True, 120, 6)


@pytest.mark.also_on_postgresql
def test_a_reissued_link_goes_on_and_the_old_one_stops(person, command):
    person.log("edit", at=0, remove=0, text="a")
    person.post()
    [path] = {httpx.URL(row["link"]).path for row in command("study reissue P01 --json").rows}
    assert person.post().status_code == 404
    assert len(Script(person.link.partition("/p/")[0] + path).look()["events"]) == 2


def test_withdrawal_leaves_no_byte_of_the_person_and_all_of_the_others(links, command):
    tables = [("questions", {"id": "about", "when": "before", "text": "?", "type": "text"})]
    for link, word in zip(links([INTERACTIVE], participants=2, tables=tables), ("Xyzzy", "Bleibt!!"), strict=True):
        person = Script(link)
        person.to_editor({"about": word})
        person.write(word)
        person.log("edit", at=0, remove=0, text=f"{word} ▢")
        person.post("refill", request=person.log("refill")).raise_for_status()
    assert mtloop.report().rows[0]["segments"] == 2
    assert command("study withdraw P01").status == 0
    stored = b"".join(path.read_bytes() for path in Path().glob("mtloop.db*"))
    assert (b"Xyzzy" in stored, b"Bleibt" in stored) == (False, True)
    assert [(row["segments"], row["cost"]) for row in mtloop.report().rows] == [(1, 5 + 8)]
    assert "no participant P01" in command("study reissue P01").refusal


@pytest.mark.slow
@pytest.mark.also_on_postgresql
def test_a_changed_model_or_a_busy_port_is_refused(command, study_server):
    create(study_file([SCRATCH]), "plain.db")
    assert "change --host or --port" in command("study serve --db plain.db --port", study_server.port).refusal
    create(study_file([INTERACTIVE | {"system": named()}]))
    with Store("mtloop.db") as store, store.database.writing() as connection:
        connection.execute(arms.update(), {"provenance": {"models": "another"}})
    assert "has changed since study 1" in command("study serve --port 0").refusal


@pytest.mark.slow
def test_no_event_is_lost_or_doubled_when_the_server_is_killed():
    figures = run_load(people=6, seconds=8, between_refills=1, system=named("pause=0.1"))
    assert figures["events sent"] > 6 * 40
    assert figures["events lost, doubled or changed"] == 0
