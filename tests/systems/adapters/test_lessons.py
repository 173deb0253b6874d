"""Commands and servers learn as a system in our process does, and only if they say that they do."""

from contextlib import closing
from dataclasses import replace

import pytest
from support import learners, outside
from support.scripted import stored_dialogues

import mtloop
from mtloop import Pair, Request
from mtloop.harness.core.loop import tell


def request(source="a valve", job="one"):
    return Request(source=source, pair=Pair("en", "de"), job=job)


@pytest.mark.slow
def test_over_either_wire_a_system_gets_the_same_aids_and_lessons():
    piped = outside.named("-m", "mtloop", "translate", "--jsonl", "--system", learners.named(), learn=True)
    with outside.Served(learners.named()) as server:
        assert server.name.endswith(",learn=true")
        untaught = server.name.removesuffix(",learn=true")
        systems = [learners.named(), piped, server.name, untaught]
        mtloop.simulate(systems, data=learners.written(), rounds=1, learn=True, **learners.AIDS)
    here, *others, without = (
        [[replace(past, ms=None) for past in one.rounds] for one in arm] for arm in stored_dialogues()
    )
    assert others == [here, here]
    assert [ours == theirs for ours, theirs in zip(here, without, strict=True)] == [True] + [False] * 9


@pytest.mark.parametrize(("options", "known"), [({}, "nothing"), ({"learn": True}, "eins zwei")])
def test_a_program_is_taught_only_if_it_asks_and_again_after_a_crash(options, known):
    with closing(mtloop.load_system(outside.named(learners.__file__, **options))) as system:
        assert [tell(system, request(), text) for text in ("eins", "zwei")] == [None, None]
        before, crash, after, other = system.respond([request(), request("crash"), request(), request(job="two")])
    assert (before.text, "status 3" in crash.error, after.text, other.text) == (known, True, known, "nothing")


def test_a_lesson_that_a_program_refuses_is_a_failure_to_learn():
    with closing(mtloop.load_system(outside.named(outside.__file__, learn=True))) as system:
        assert tell(system, request("refuse"), "nein") == "NotLearned: No."


def test_translate_keeps_lessons_in_their_place_in_a_batch_and_takes_no_older_line_for_one(command):
    asked, lesson = '{"source": "a", "job": "j"}', '{"source": "a", "job": "j", "accepted": "b"}'
    lines = "\n".join([asked, lesson, asked, '{"source": "a", "accepted": "b"}', asked])
    alone, batched = (
        command(f"translate --jsonl --batch {size} --system {learners.named()}", stdin=lines).out.splitlines()
        for size in (1, 9)
    )
    first, taught, second, older, third = alone
    assert (batched, taught, older) == (alone, '{"text": ""}', first)
    assert first != second == third
