"""The decoding engine, held to the network that it is built from, which has no cache and fuses nothing."""

from random import Random

import pytest
import torch
from support.networks import CPU, SHAPES, VOCABULARY, draw, in_one_pass, network_of
from support.tiny import stepper_for

from mtloop.systems.model.backend import product
from mtloop.systems.model.network import Padded
from mtloop.systems.search.stepper import survivors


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


def test_bf16_copes_with_columns_and_rows_of_any_size():
    torch.manual_seed(0)
    sizes, gain, bias = torch.logspace(-2, 2, 64), torch.rand(64) + 0.5, torch.randn(48) * 1e-3
    weight, rows = torch.randn(48, 64) * sizes, torch.randn(7, 64) / sizes * torch.logspace(-3, 3, 7)[:, None]
    multiply, exact = product(weight, bias, "bf16", gain), (rows * gain) @ weight.T + bias
    assert ((multiply(rows) - exact).norm(dim=1) / exact.norm(dim=1)).max() < 0.03
    assert torch.allclose(multiply(rows[2:3]), multiply(rows)[2:3], rtol=0.01)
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
