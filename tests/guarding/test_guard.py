"""The fixture, with a clock that only the systems move."""

import re
import subprocess
import sys
from itertools import cycle
from types import SimpleNamespace

import pytest

from mtloop import InputError, Pair, Request, Response, Template
from mtloop.harness.core import loop

pytest_plugins = ["pytester"]

REFILL = Request(source="The house is old.", pair=Pair("en", "de"), template=Template(["Das Haus", None, "alt."]))


@pytest.fixture
def system(monkeypatch):
    clock = SimpleNamespace(seconds=0, perf_counter=lambda: clock.seconds)
    monkeypatch.setattr(loop, "time", clock)

    def made(ms, answer="Das Haus ist alt.", **attributes):
        def respond(requests):
            clock.seconds += (ms(requests[0]) if callable(ms) else ms) / 1000
            return [answer() if callable(answer) else answer]

        return SimpleNamespace(respond=respond, **attributes)

    return made


def test_the_ratio_decides(latency_guard, system, capsys):
    latency_guard(system(108), REFILL, against=system(100))
    assert "1.080" in capsys.readouterr().out
    latency_guard(system(120), REFILL, against=system(100), ratio=1.3)
    with pytest.raises(pytest.fail.Exception, match=r"new takes 1\.200 .* as old, and may take 1\.1 "):
        latency_guard(system(120, name="new"), REFILL, against=system(100, name="old"))
    with pytest.raises(pytest.fail.Exception, match=r"0\.600"):
        latency_guard(system(60), REFILL, against=system(100), ratio=0.5)


def test_the_budget_is_for_the_mean_response(latency_guard, system):
    uneven = system(lambda request: 300 if request.template else 100)
    latency_guard(uneven, ["Hello.", REFILL], ms=201)
    with pytest.raises(pytest.fail.Exception, match=r"200\.0 ms .* 199 ms"):
        latency_guard(uneven, ["Hello.", REFILL], against=uneven, ms=199)


def test_one_slow_request_among_many_counts(latency_guard, system):
    uneven = system(lambda request: 400 if request.template else 100)
    with pytest.raises(pytest.fail.Exception, match=r"1\.300"):
        latency_guard(uneven, ["Hello."] * 9 + [REFILL], against=system(100))


def test_a_dialogues_cache_is_never_warm(latency_guard, system):
    seen = set()
    caching = system(lambda request: 1 if request.dialogue in seen else seen.add(request.dialogue) or 150)
    with pytest.raises(pytest.fail.Exception, match=r"1\.500"):
        latency_guard(caching, REFILL, against=system(100))


@pytest.mark.parametrize("good_ones_first", [0, 7])
@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (Response(error="no memory"), r"failed \(no memory\)"),
        (None, "failed .TypeError"),
        (" ", "an empty response"),
        ("Das Hausboot ist alt.", "broke the template"),
        (Response("Das Haus ist alt.", {"untimed": True}), "untimed"),
    ],
)
def test_getting_fast_by_breaking_fails(latency_guard, system, answer, said, good_ones_first):
    answers = cycle(["Das Haus ist alt."] * good_ones_first + [answer])
    with pytest.raises(pytest.fail.Exception, match=said):
        latency_guard(system(1, answers.__next__), REFILL, against=system(100))


def test_a_system_is_held_to_what_it_uses_and_a_reference_need_only_answer(latency_guard, system):
    latency_guard(system(1, "Das Haus steht.", uses="prefix"), REFILL, against=system(1, "Anders."))
    with pytest.raises(pytest.fail.Exception, match="the reference old failed"):
        latency_guard(system(1), REFILL, against=system(1, Response(error="gone"), name="old"))


def test_noise_is_a_warning(latency_guard, system):
    times = cycle([55, 220])
    with pytest.warns(UserWarning, match="latency_guard is undecided") as caught:
        latency_guard(system(lambda _: next(times)), REFILL, against=system(100))
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("requests", "limits", "said"),
    [
        ("Hello.", {}, "nothing to compare with"),
        ([], {"ms": 1}, "no request"),
        (["Hello.", " "], {"ms": 1}, "Request 2"),
        (None, {"ms": 1}, "Request 1"),
        ("Hello.", {"ms": 0}, "ms=0"),
        ("Hello.", {"ms": "9"}, "ms='9'"),
        ("Hello.", {"against": "draft", "ratio": float("nan")}, "ratio=nan"),
        ("Hello.", {"ms": 1, "ratio": 2}, "ratio= needs"),
        ("Hello.", {"against": "nothing"}, "no system 'nothing'"),
    ],
)
def test_bad_input(latency_guard, system, requests, limits, said):
    with pytest.raises(InputError, match=said):
        latency_guard(system(1), requests, **limits)


OWN_SYSTEM = """
from mtloop.harness.core import loop

class MySystem:
    def respond(self, requests):
        loop.time.seconds += {seconds}
        return [" ".join([*(part.text for part in one.template.kept), one.source]) for one in requests]
"""


@pytest.mark.usefixtures("system")
@pytest.mark.parametrize(("seconds", "outcome"), [(1, "passed"), (1.2, "failed")])
def test_the_manuals_example(pytester, root, seconds, outcome):
    example = re.search(r"```python\n(.*?)```", (root / "docs/how-to/guard-latency.md").read_text("utf-8"), re.S)[1]
    assert len([line for line in example.splitlines() if line]) <= 5
    systems = {"my_system": OWN_SYSTEM.format(seconds=seconds), "old/my_system": OWN_SYSTEM.format(seconds=1)}
    pytester.makepyfile(test_mine=example, **systems)
    result = pytester.runpytest_inprocess()
    result.assert_outcomes(**{outcome: 1})
    assert ("Too slow: my_system.py:MySystem takes 1.200" in result.stdout.str()) == (outcome == "failed")


def test_the_plug_in_imports_nothing_else():
    code = "import sys, pytest; old = set(sys.modules); import mtloop.guarding.plugin; print(*set(sys.modules) - old)"
    imported = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert set(imported.split()) == {"mtloop", "mtloop.guarding", "mtloop.guarding.plugin"}
