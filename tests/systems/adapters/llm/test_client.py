"""The kind llm when the server is busy, broken or wrong, and what becomes of the key."""

import time
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from pathlib import Path

import pytest
from support.chat_server import ChatServer, complaint, completion

import mtloop
from mtloop import Pair, Request
from mtloop.harness.core.loop import ask
from mtloop.systems.adapters.llm.client import MAX_REPLY_BYTES, Endpoint

KEY = "made-up/0123456789abcdefghij"
REQUEST = Request(source="The dog barks.", pair=Pair.parse("en-de"))


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with ChatServer() as running:
        yield running


@pytest.fixture
def waits(monkeypatch):
    seconds = []
    monkeypatch.setattr("mtloop.systems.adapters.llm.client.sleep", seconds.append)
    return seconds


def answer(server, *replies, options=""):
    system = mtloop.load_system(server.system + options)
    server.replies += replies
    return ask(system, [REQUEST])[0]


def test_waits_double_until_the_server_answers(server, waits):
    got = answer(server, *map(complaint, (429, 500, 502, 503)))
    assert (got.response.text, got.response.details["retries"]) == ("Der alte Hund bellt.", 4)
    assert all(least <= wait <= 1.25 * least for wait, least in zip(waits, (0.5, 1, 2, 4), strict=True))


def test_a_real_wait_is_no_part_of_the_latency(server):
    started = time.monotonic()
    assert answer(server, complaint(429, Retry_After="0.8")).ms is None
    assert time.monotonic() - started >= 0.8
    assert answer(server).ms > 0


def test_retry_after_may_be_seconds_a_date_or_nonsense(server, waits):
    soon = format_datetime(datetime.now(UTC) + timedelta(seconds=50), usegmt=True)
    answer(server, *(complaint(503, Retry_After=one) for one in ("7", soon, "nan", "-5")))
    assert waits[0] == 7
    assert 20 < waits[1] <= 50
    assert 2 <= waits[2] < waits[3] <= 5


@pytest.mark.parametrize(
    ("reply", "tries", "message"),
    [
        (complaint(500, "Out of memory."), 4, "answered 500 (Out of memory), after 4 tries."),
        (complaint(429, Retry_After="3600"), 1, "asks for a wait of 3,600 s"),
        (complaint(400, "Too long."), 1, "answered 400 (Too long)."),
        (None, 3, "cannot be reached"),
        ((200, b"<html>\xff", {}), 1, "sent no chat completion"),
        ((200, {"choices": []}, {}), 1, "sent no chat completion"),
        ((200, b" " * (MAX_REPLY_BYTES + 1), {}), 1, "sent over"),
    ],
)
def test_patience_ends_and_the_next_request_is_unharmed(server, waits, reply, tries, message):
    system = mtloop.load_system(f"{server.system},retries=3,concurrency=1")
    server.replies += [reply] * tries
    failed, fine = system.respond([REQUEST, REQUEST])
    assert message in failed.error
    assert (fine.error, fine.details["retries"], len(waits)) == (None, 0, tries - 1)


@pytest.mark.parametrize("pauses", [[1.5], [0.1] * 15], ids=["silent", "dribbling"])
def test_a_slow_reply_times_out(server, pauses):
    body = (time.sleep(pause) or b" " for pause in pauses)
    assert "did not answer in 1 s" in answer(server, (200, body, {}), options=",timeout=1").response.error


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (complaint(401), "key_variable="),
        (complaint(404, "No such model."), "(No such model): check model="),
        ((200, b"Welcome", {}), "check url="),
    ],
)
def test_a_wrong_key_model_or_address_is_refused_before_the_run(server, command, write, reply, message):
    server.replies.append(reply)
    text = write("text", ["Yes."])
    assert message in command(f"simulate --system {server.system} --source {text} --reference {text}").refusal
    assert not Path("mtloop.db").exists()


def test_a_server_that_answers_as_another_model_is_pointed_out(server, caplog):
    mtloop.load_system(f"llm:url={server.url},model=large")
    assert "answers as the model 'mock', not 'large'" in caplog.text


@pytest.mark.parametrize("ending", ["", "/", "/v1/", "/v1/chat/completions"])
def test_the_usual_spellings_of_an_address(server, ending):
    mtloop.load_system(f"llm:url={server.url.removesuffix('/v1')}{ending},model=mock")
    assert server.requests[0]["path"] == "/v1/chat/completions"


def test_a_key_is_sent_but_never_stored_or_printed(server, command, write, waits):
    echoes = [complaint(400, f"Bad {KEY}!"), complaint(401, f"{KEY[:5]}***"), complaint(403, f"{KEY[4:16]}…")]
    echoes += [(400, b'{"error": "%s"}' % KEY.replace("/", "\\/").encode(), {}), (200, KEY.encode(), {})]
    server.replies += [completion("OK"), completion("warm"), *echoes, completion(f"It is {KEY}")]
    text = write("text", ["Yes."] * 7)
    run = f"simulate --system {server.system} --source {text} --reference {text} --rounds 0 --json"
    outcomes = [command(run)]
    assert outcomes[0].rows[0]["failed"] == 6
    for echo in echoes:
        server.replies.append(echo)
        outcomes.append(command(run))
    seen = "".join(one.out + one.err for one in outcomes).encode()
    seen += b"".join(path.read_bytes() for path in Path().glob("mtloop.db*"))
    assert {request["key"] for request in server.requests} == {f"Bearer {KEY}"}
    assert b"Bad [key]" in seen
    assert not [part for part in (KEY[:5], KEY[8:16], KEY[-8:]) if part.encode() in seen]


def test_openais_key_goes_to_no_other_host_unasked(monkeypatch):
    """Nothing is sent here."""
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert Endpoint.of("https://api.openai.com/v1", None).key == KEY
    for other in ("http://api.openai.com", "https://api.openai.com.invalid", "https://localhost.invalid"):
        assert Endpoint.of(other, None).key is None
    assert Endpoint.of("https://other.invalid", "OPENAI_API_KEY").key == KEY


def test_a_key_in_the_wrong_place_is_refused_and_not_repeated(server, command, monkeypatch):
    monkeypatch.setenv("BROKEN", "secret\nword")
    names = [server.url.replace("//", "//me:secret@"), f"{server.url}?key=secret", f"{server.url}#secret"]
    names += [server.url.replace("http://", "secret:"), f"{server.url},key_variable=secret"]
    for name in [*names, f"{server.url},key_variable=BROKEN"]:
        assert "secret" not in command(f"translate --system llm:model=mock,url={name}").refusal
    assert not server.requests


def test_neither_a_redirect_nor_a_proxy_gets_a_loopback_request(server, command, monkeypatch):
    with ChatServer() as other:
        for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, other.url.removesuffix("/v1"))
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        server.replies.append(complaint(307, Location=f"{other.url}/chat/completions"))
        assert "redirects are not followed" in command("translate --system", server.system).refusal
    assert (len(server.requests), other.requests) == (1, [])
