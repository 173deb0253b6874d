"""What the neural kinds share, on tiny models."""

import logging
from dataclasses import replace
from random import Random

import pytest
import torch
from support.tiny import random_model, word_vocabulary

import mtloop
from mtloop import InputError, Pair, Request, Round, Template
from mtloop.systems.model.engine import Engine

WORDS = list("abcdefgh")
VOCABULARY, PAIR = word_vocabulary(WORDS), Pair("en", "de")


@pytest.fixture
def tiny(tmp_path):
    def load(kind, options="", **numerics):
        folder = random_model(tmp_path / kind, kind if kind in ("ape", "bitiimt") else "transformer", VOCABULARY)
        return mtloop.load_system(f"{kind}:model={folder}{options}", device="cpu", **numerics)

    return load


def requests(count):
    chance = Random(0)
    texts = [[" ".join(chance.choices(WORDS, k=chance.randint(1, 6))) for _ in range(3)] for _ in range(count)]
    return [
        Request(source=source, pair=PAIR, template=Template([kept, None]), draft=draft, dialogue=str(number))
        for number, (source, kept, draft) in enumerate(texts)
    ]


@pytest.mark.parametrize("kind", ["prefix", "lcd"])
def test_a_source_is_encoded_once_in_each_dialogue_of_each_system(tiny, kind, monkeypatch):
    system, first, encoded, encode = tiny(kind), requests(3), [], Engine.encode
    monkeypatch.setattr(Engine, "encode", lambda *given: encoded.append(len(given[2].tokens)) or encode(*given))
    later = [replace(one, history=(Round(text="a"),)) for one in first]
    system.respond(first[:2])
    before = system.respond(first[:2]) + tiny(kind).respond(later[2:])
    assert [one.text for one in system.respond(later)] == [one.text for one in before]
    system.respond([*later, replace(later[0], dialogue="other"), replace(later[0], source="h h h h h h h")])
    assert encoded == [2, 2, 1, 1, 2]


def test_running_out_of_memory_halves_the_batch_and_loses_nothing(tiny, monkeypatch, caplog):
    system, asked, encode = tiny("bitiimt"), requests(9), Engine.encode
    expected, room = [one.text for one in system.respond(asked)], [3]

    def cramped(engine, source, inputs):
        if len(inputs.tokens) > room[0]:
            raise torch.OutOfMemoryError
        return encode(engine, source, inputs)

    monkeypatch.setattr(Engine, "encode", cramped)
    with caplog.at_level(logging.WARNING):
        assert [one.text for one in system.respond(asked)] == expected
    assert [record.args for record in caplog.records] == [(4,), (2,)]
    room[0] = 0
    assert all("too little memory" in one.error for one in system.respond(asked[:2]))


def test_a_shortlist_from_ones_own_text(tiny, write):
    system = tiny("transformer", shortlist=write("text", ["a b " * 5000] * 10))
    words = {word for one in mtloop.translate(system, ["c", "c c", "c a c"]) for word in one.text.split()}
    assert set() < words <= {"a", "b", "c"}
    for shortlist, message in [
        ("shipped", "ship for T5"),
        (write("short", ["a"]), "has 1 tokens"),
        ("no", "Cannot read"),
    ]:
        with pytest.raises(InputError, match=message):
            tiny("transformer", shortlist=shortlist)


@pytest.mark.slow
def test_a_shipped_system_answers_for_a_variety_as_for_its_language():
    plain, swiss = (mtloop.translate("bitiimt", "The dog barks.", pair=pair) for pair in ("en-de", "en-de-CH"))
    assert plain == swiss
    assert "Hund" in str(swiss)
