"""Rounds that check the previous response."""

from dataclasses import replace
from random import Random

import pytest
from support.shared_systems import FAST, shared_system
from support.tiny import random_model, word_vocabulary

import mtloop
from mtloop import Pair, Request, Round, Template
from mtloop.systems.search.int8_stepper import Int8Stepper
from mtloop.systems.search.lookahead import continuation

PAIR, WORDS = Pair("en", "de"), list("abcdefgh")


@pytest.fixture
def passes(monkeypatch):
    made, forward = [], Int8Stepper._forward
    monkeypatch.setattr(Int8Stepper, "_forward", lambda *given: made.append(1) or forward(*given))
    return made


@pytest.mark.parametrize(
    ("tokens", "expected"),
    [
        ([], []),
        ([9], []),
        ([1], [2]),
        ([9, 9, 9, 9, 1], [5]),
        ([4, 1], [5, 6, 7]),
        ([2, 3, 4, 1], [5, 6, 7, 8]),
        ([8], []),
    ],
)
def test_the_guess_is_longer_the_more_tokens_agree(tokens, expected):
    assert list(continuation(tokens, [1, 2, 3, 4, 1, 5, 6, 7, 8])) == expected


@pytest.mark.slow
def test_a_round_that_rejoins_the_previous_response_takes_half_the_passes(passes):
    system = shared_system("prefix", **FAST)
    source = "The president thanked the members of the committee for their excellent work on this important report."
    [first] = system.respond([Request(source=source, pair=PAIR)])
    request = Request(source=source, pair=PAIR, template=Template(["Der Vorsitzende", None]))
    counts, texts = [], []
    for history in ((), (Round(text=first.text),)):
        passes.clear()
        texts.append(system.respond([replace(request, history=history)])[0].text)
        counts.append(len(passes))
    assert texts[0] == texts[1] != first.text
    assert counts[1] <= counts[0] / 2


@pytest.mark.parametrize("members", [1, 2])
@pytest.mark.parametrize("kind", ["prefix", "lcd"])
def test_an_answer_follows_from_its_request_alone(tmp_path, kind, members):
    """Whatever its dialogue has left in the cache, and whatever else is in its batch."""
    models = [
        random_model(tmp_path / str(seed), "transformer", word_vocabulary(WORDS), seed) for seed in range(members)
    ]
    name = f"{kind}:beam=3," + ",".join(f"model={one}" for one in models)
    system, chance = mtloop.load_system(name, precision="int8"), Random(0)
    asked, answers = [Request(source="a b c d e f", pair=PAIR, dialogue="one")], []
    for length in range(1, 16, 2):
        answers += system.respond(asked[-1:])
        kept = " ".join([*answers[-1].text.split()[:length], chance.choice(WORDS)])
        template = Template([kept, None, *([chance.choice(WORDS), None] if kind == "lcd" else [])])
        asked.append(replace(asked[0], template=template, history=(Round(text=answers[-1].text),)))
    afresh = [replace(request, dialogue=None) for request in asked[:-1]]
    assert mtloop.load_system(name, precision="int8").respond(afresh[::-1])[::-1] == answers
    assert all(request.template.matches(one.text) for request, one in zip(afresh, answers, strict=True))


def test_a_dialogue_reads_only_the_end_of_a_text_that_has_grown(tmp_path, passes):
    system = mtloop.load_system(
        f"lcd:model={random_model(tmp_path, 'transformer', word_vocabulary(WORDS))}", precision="int8"
    )
    counts = []
    for dialogue, words in (("one", 60), ("one", 61), ("other", 61)):
        passes.clear()
        template = Template([" ".join((WORDS * 8)[:words]), None])
        system.respond([Request(source="a b", pair=PAIR, template=template, dialogue=dialogue, next_words=1)])
        counts.append(len(passes))
    assert counts[2] - counts[1] == 5  # blocks of twelve tokens
