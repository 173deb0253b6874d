"""The decoding engine, held to the network that it is built from, which has no cache and fuses nothing."""

import logging
from dataclasses import replace
from random import Random

import pytest
import torch
from support import toy
from support.tiny import random_model, random_network, stepper_for, word_vocabulary

import mtloop
from mtloop import InputError, Pair, Request, Round, Template
from mtloop.systems.model.backend import product
from mtloop.systems.model.engine import Engine
from mtloop.systems.model.network import Padded
from mtloop.systems.search.beam import best_of
from mtloop.systems.search.stepper import survivors
from mtloop.systems.training.learner import Learner

WORDS = list("abcdefgh")
VOCABULARY, CPU, PAIR = word_vocabulary(WORDS), torch.device("cpu"), Pair("en", "de")
SHAPES = {
    "vaswani": {},
    "t5": {"positions": "relative", "position_range": 20, "norm": "rms", "norm_first": True, "bias": False},
    "dual": {"sources": 2, "tied_embeddings": False, "shared_encoder": False, "norm_first": True},
    "marian": {"activation": "swish", "output_bias": True, "scale_output": True},
}


def network_of(shape, seed=0):
    network = random_network(VOCABULARY, seed, **SHAPES[shape])
    for parameter in network.parameters():  # or gains, biases and positions would all be 1 or 0
        parameter.add_(torch.randn_like(parameter) * 0.2)
    return network


def in_one_pass(network, inputs, tokens):
    """The log-probabilities before each of `tokens`, and after the last."""
    sides = [Padded.of([one], CPU) for one in inputs]
    return network(sides, Padded.of([[*tokens, 0]], CPU), VOCABULARY.start).log_softmax(1)


def draw(chance, least, most):
    return chance.choices(range(3, 11), k=chance.randint(least, most))


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("shape", SHAPES)
@torch.inference_mode()
def test_any_walk_through_reading_steps_and_dropped_rows(shape, seed):
    network, chance = network_of(shape, seed), Random(seed)
    inputs = [[draw(chance, 1, 25) for _ in range(network.shape.sources)] for _ in range(4)]
    texts, stepper = [[], *(draw(chance, 1, 9) for _ in range(3))], stepper_for(network, inputs)
    reading = stepper.read(Padded.of(texts, CPU), VOCABULARY.start)
    for row, text in enumerate(texts):
        for place, found in enumerate(in_one_pass(network, inputs[row], text)[:-1].tolist()):
            assert reading.scores[row, place] == pytest.approx(found.pop(text[place]), abs=1e-4)
            assert reading.rivals[row, place] == pytest.approx(max(found), abs=1e-4)
    beams = [[text[: chance.randint(0, len(text))]] for text in texts]
    stepper.rewind(torch.tensor([len(beam[0]) for beam in beams]))
    parents = [[0]] * len(beams)
    for step in range(36):  # long enough to fill the cache, and to pass the farthest relative position
        tokens = [[one[-1] if one else VOCABULARY.start for one in beam] for beam in beams]
        found = stepper.step(torch.tensor(tokens), torch.tensor(parents))
        for row, beam in enumerate(beams):
            assert torch.allclose(found[row, -1], in_one_pass(network, inputs[row], beam[-1])[-1], atol=1e-3)
        if step % 12 == 7:
            stepper.keep(rows := survivors(chance.sample([False, *[True] * (len(beams) - 1)], len(beams))))
            beams, inputs = [beams[row] for row in rows], [inputs[row] for row in rows]
        width = chance.randint(1, 6)
        parents = [chance.choices(range(len(beam)), k=width) for beam in beams]
        beams = [[beam[one] + draw(chance, 1, 1) for one in its] for beam, its in zip(beams, parents, strict=True)]


@pytest.mark.parametrize("precision", ["int8", "bf16"])
def test_few_bits_cope_with_columns_and_rows_of_any_size(precision):
    torch.manual_seed(0)
    sizes, gain, bias = torch.logspace(-2, 2, 64), torch.rand(64) + 0.5, torch.randn(48) * 1e-3
    weight, rows = torch.randn(48, 64) * sizes, torch.randn(7, 64) / sizes * torch.logspace(-3, 3, 7)[:, None]
    multiply, exact = product(weight, bias, precision, gain), (rows * gain) @ weight.T + bias
    assert ((multiply(rows) - exact).norm(dim=1) / exact.norm(dim=1)).max() < 0.03
    assert torch.allclose(multiply(rows[2:3]), multiply(rows)[2:3], rtol=0.01 * (precision == "bf16"))
    assert torch.allclose(multiply(torch.zeros(1, 64))[0], bias, rtol=0.01)


@pytest.mark.parametrize("shape", SHAPES)
@torch.inference_mode()
def test_a_shortlist_shares_the_probability_among_its_tokens_and_each_requests_own(shape):
    network = network_of(shape)
    inputs, wanted = [[3, 4, 1]] * network.shape.sources, [{7, 3, 9}, set()]
    stepper = stepper_for(network, [inputs] * 2, wanted, shortlist=[1, 3, 5])
    found = stepper.step(torch.zeros(2, 1, dtype=torch.long), torch.zeros(2, 1, dtype=torch.long))[:, 0]
    for row, own in zip(found, wanted, strict=True):
        tokens = sorted({1, 3, 5} | own)
        assert row.isfinite().nonzero().flatten().tolist() == tokens
        assert torch.allclose(row[tokens], in_one_pass(network, inputs, [])[0, tokens].log_softmax(0), atol=1e-4)


@pytest.mark.parametrize("size", [3, 64 * 30, 64 * 30 + 17])
def test_the_quick_top_is_the_true_top(size):
    torch.manual_seed(size)
    scores = torch.randn(20, 5, size)
    scores[0, :, -3:] += 10
    scores[1, :, :3] += 10
    assert all(map(torch.equal, best_of(scores, 5), scores.topk(min(5, size))))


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


def test_training_short_of_memory_and_with_no_default_device_makes_the_same_updates(monkeypatch):
    settings, loss = toy.TINY | toy.written(toy.pairs(200)) | {"updates": 6, "device": "cpu"}, Learner._loss
    roomy = mtloop.train("bitiimt", "roomy", **settings)["training"]["best_loss"]

    def cramped(learner, batch, smoothing):
        if len(batch) > room:
            raise torch.OutOfMemoryError
        return loss(learner, batch, smoothing)

    monkeypatch.setattr(Learner, "_loss", cramped)
    for name in ("update", "validate"):
        monkeypatch.setattr(Learner, name, on_meta(getattr(Learner, name)))
    room = 5
    assert mtloop.train("bitiimt", "cramped", **settings)["training"]["best_loss"] == pytest.approx(roomy, abs=1e-3)
    room = 0
    with pytest.raises(InputError, match="cannot hold one example"):
        mtloop.train("bitiimt", "hopeless", **settings)


def on_meta(method):
    def wrapped(*given):
        with torch.device("meta"):
            return method(*given)

    return wrapped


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


def test_one_file_trains_as_separate_ones_do(write):
    rows, settings = toy.pairs(100), toy.TINY | {"updates": 2}
    write("pairs.csv", ["Target;Source", *(f"{reference};{source}" for source, reference in rows)])
    one = mtloop.train("transformer", "one", data="pairs.csv", **settings)["training"]
    two = mtloop.train("transformer", "two", **toy.written(rows), **settings)["training"]
    assert (one["data_sha256"], one["best_loss"]) == (two["data_sha256"], two["best_loss"])
    assert two["recipe"]["corpora"][0].keys() == {"source", "reference", "draft", "tokenized", "encoding", "repeat"}
    with pytest.raises(InputError, match=r"segment 1 of pairs\.csv has no draft"):
        mtloop.train("ape", "three", data="pairs.csv", **settings)
