import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import pytest
from support import outside
from support.outside import Served

import mtloop

WITNESS = f"{outside.__file__}:Witness"
JSON = {"Content-Type": "application/json"}


def post(server, content=b'{"source": "A."}', headers=JSON, path="/"):
    return httpx.post(server.url + path, content=content, headers=headers, trust_env=False, timeout=30)


@pytest.fixture(scope="module")
def server():
    with Served(WITNESS, MTLOOP_TOKEN="") as served:
        yield served


@pytest.mark.parametrize(
    ("call", "status"),
    [
        ({"content": b"{"}, 400),
        ({"content": b"\xff"}, 400),
        ({"content": b"[" * 100_000}, 400),
        ({"content": b'{"source": "A.", "template": [3]}'}, 400),
        ({"content": b'{"source": "A.", "pair": "english"}'}, 400),
        ({"content": b" " * (16 * 2**20 + 1)}, 413),
        ({"path": "/translate"}, 404),
        ({"headers": {"Content-Type": "text/plain"}}, 415),
        ({"headers": {}}, 415),
        ({"headers": JSON | {"Host": "localhost.example"}}, 421),
    ],
)
def test_a_bad_call_gets_an_error_and_the_server_goes_on(server, call, status):
    refused = post(server, **call)
    assert (refused.status_code, list(refused.json())) == (status, ["error"])
    assert post(server, headers=JSON | {"Host": "localhost:1"}).json()["details"] == {"rounds": 0}


@pytest.mark.slow
def test_the_system_gets_one_request_at_a_time_while_the_server_stays_awake(server):
    with ThreadPoolExecutor(4) as callers:
        slow = [callers.submit(post, server, b'{"source": "slow"}') for _ in range(4)]
        time.sleep(0.5)
        assert post(server, b"{").status_code == 400
        assert not all(one.done() for one in slow)
    assert [one.result().json()["text"] for one in slow] == ["0 others"] * 4


def test_beyond_loopback_it_needs_a_token(command, monkeypatch):
    monkeypatch.delenv("MTLOOP_TOKEN", raising=False)
    monkeypatch.setattr("mtloop.api.systems.listen", lambda *_: pytest.fail("It listened."))
    for host in ("0.0.0.0", "::", "", "localhost.example"):
        assert "MTLOOP_TOKEN" in command(f"serve --system draft --host={host}").refusal


@pytest.mark.slow
def test_with_a_token_only_its_bearers_are_answered(monkeypatch):
    with Served(WITNESS, MTLOOP_TOKEN="sesame") as server:
        for wrong in (b"", b"Bearer", b"Bearer sesam", b"Bearer sesamee", b"Basic sesame", b"Bearer s\xe9same"):
            assert post(server, headers=JSON | {"Authorization": wrong}).status_code == 401
        monkeypatch.setenv("MTLOOP_TOKEN", "wrong")
        with pytest.raises(mtloop.InputError, match="refused the token"):
            mtloop.load_system(server.name)
        monkeypatch.setenv("MTLOOP_TOKEN", "sesame")
        assert mtloop.translate(server.name, "A.") == mtloop.translate(WITNESS, "A.")
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(20) == 0
        assert "sesame" not in server.said + server.process.stderr.read()


@pytest.mark.slow
def test_a_restart_of_the_server_costs_one_request_and_its_end_one_wait():
    with Served(WITNESS) as server, closing(mtloop.load_system(server.name)) as system:
        impatient = mtloop.load_system(f"{server.name},startup=1")
        server.kill()
        with pytest.raises(mtloop.InputError, match="cannot be reached"):
            mtloop.load_system(server.name)
        began = time.monotonic()
        assert all(one.error for one in mtloop.translate(impatient, ["A."] * 20))
        assert time.monotonic() - began < 10
        (starter := threading.Thread(target=server.start)).start()
        failed = [one.error is not None for one in mtloop.translate(system, list("abc"))]
        starter.join()
        assert failed == [True, False, False]
        assert mtloop.translate(impatient, "A.")[0].error is None
