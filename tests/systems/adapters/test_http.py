import asyncio
import json
import threading
import time
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

import mtloop
from mtloop.harness.core.loop import ask

TOKEN = "s3cret-t0ken"


class Handler(BaseHTTPRequestHandler):
    """Misbehaves as the source, or else the path, says."""

    protocol_version = "HTTP/1.1"

    def do_POST(self):
        source = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["source"]
        self.server.calls.append((self.client_address, self.path, self.headers["Authorization"]))
        with suppress(OSError):
            self.act(self.path[1:] or source)

    def act(self, order):
        if order in ("drip head", "drip body", "flood"):
            self.close_connection = True
            self.wfile.write(b"HTTP/1.1 200 OK\r\n" + (b"X: " if order == "drip head" else b"\r\n"))
            for _ in range(200):
                self.wfile.write(b" " * (2**20 if order == "flood" else 1))
                time.sleep(0 if order == "flood" else 0.05)
        elif order == "drop" or (
            order == "stale" and [one[0] for one in self.server.calls].count(self.client_address) > 1
        ):
            self.close_connection = True
        elif order.isdigit():
            self.say(int(order), f"<p>{self.headers['Authorization']}</p>")
        else:
            odd = {
                "refuse": {"error": f"Not with {self.headers['Authorization']}."},
                "tell": {"text": "TELL", "details": dict(self.headers)},
                "wrong id": {"text": "x", "request_id": 0},
            }
            self.say(200, json.dumps(odd.get(order, {"text": order.upper(), "details": {"n": 1}})))

    def say(self, status, body):
        head = f"HTTP/1.1 {status} X\r\nContent-Length: {len(body)}\r\nLocation: /elsewhere\r\n\r\n"
        self.wfile.write((head + body).encode())

    def log_message(self, *_):
        pass


@contextmanager
def running():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.calls, server.url = [], f"http://127.0.0.1:{server.server_port}/"
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("MTLOOP_TOKEN", TOKEN)
    with running() as server:
        yield server


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("drip head", "no whole answer in 0.5 seconds"),
        ("drip body", "no whole answer in 0.5 seconds"),
        ("flood", "over 16 MB"),
        ("drop", "broke off"),
        ("200", "no JSON object"),
        ("307", "redirects"),
        ("500", "status 500"),
        ("503", "status 503"),
        ("refuse", "Not with Bearer [token]."),
        ("wrong id", "another request"),
    ],
)
def test_a_fault_fails_its_own_request_and_no_other(server, source, cause):
    timeout = 0.5 if "drip" in source else 20
    before, failed, after = mtloop.translate(f"http:url={server.url},timeout={timeout}", ["a", source, "b"])
    assert cause in failed.error
    assert TOKEN not in failed.error
    assert (before, after) == (mtloop.Response("A", {"n": 1}), mtloop.Response("B", {"n": 1}))
    assert {path for _, path, _ in server.calls} == {"/"}


def test_one_connection_is_kept_and_carries_the_token_that_was_named(server, monkeypatch):
    monkeypatch.setenv("OTHER", "another")
    mtloop.translate(f"http:url={server.url},token_env=OTHER", list("abc"))
    assert len(server.calls) == 4
    assert [call[2] for call in set(server.calls)] == ["Bearer another"]


def test_a_kept_connection_that_the_server_has_closed_fails_nothing(server):
    assert mtloop.translate(f"http:url={server.url}", "stale")[0].text == "STALE"


def test_loopback_goes_through_no_proxy(server, monkeypatch):
    with running() as proxy:
        for name in ("http_proxy", "all_proxy", "no_proxy"):
            for spelling in (name, name.upper()):
                monkeypatch.setenv(spelling, "" if name == "no_proxy" else proxy.url)
        for url in (server.url, server.url.replace("127.0.0.1", "localhost")):
            assert mtloop.translate(f"http:url={url}", "a")[0].text == "A"
    assert not proxy.calls


def test_it_works_under_a_running_event_loop(server):
    async def in_a_notebook():
        with closing(mtloop.load_system(f"http:url={server.url}")) as system:
            return ask(system, [mtloop.Request(source="a", pair=mtloop.Pair("en", "de"))])[0]

    assert asyncio.run(in_a_notebook()).response.text == "A"


def test_the_token_is_neither_stored_nor_printed(server, command, write):
    write("text", ["refuse", "500", "tell", "a"])
    outcome = command(f"simulate --rounds 0 --source text --reference text --json --system http:url={server.url}")
    assert outcome.rows[0]["failed"] == 2
    stored = b"".join(path.read_bytes() for path in Path().glob("mtloop.db*"))
    assert b"Bearer [token]" in stored
    assert TOKEN.encode() not in stored + (outcome.out + outcome.err).encode()


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("http://HOST/401", "refused the token"),
        ("http://HOST/403", "MTLOOP_TOKEN"),
        ("http://HOST/404", "check url="),
        ("http://HOST/302", "redirects"),
        ("http://HOST/200", "no JSON object"),
        ("http://HOST/drop", "broke off"),
        ("https://HOST/,startup=1,timeout=1", "start it"),
        ("HOST", "cannot read"),
        ("ftp://HOST/", "cannot read"),
        (f"http://me:{TOKEN}@HOST/", "credentials"),
        (f"http://HOST/?api_key={TOKEN}", "credentials"),
        (f"http://HOST/,token={TOKEN}", "no option token"),
        (f"http://HOST/,token_env={TOKEN}", "environment variable"),
    ],
)
def test_a_server_that_cannot_be_used_is_refused_before_a_run_is_stored(server, command, write, url, cause):
    write("text", ["A."])
    url = url.replace("HOST", f"127.0.0.1:{server.server_port}")
    refusal = command(f"simulate --source text --reference text --system http:url={url}").refusal
    assert cause in refusal
    assert TOKEN not in refusal
    assert not Path("mtloop.db").exists()
