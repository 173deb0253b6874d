"""The int8 engine, held to the network that it is built from."""

import os
import subprocess
import sys
from random import Random

import numpy as np
import pytest
import torch
from support.networks import CPU, SHAPES, VOCABULARY, draw, in_one_pass, network_of

from mtloop import InputError
from mtloop.systems.model import graphs, int8_engine
from mtloop.systems.model.caches import DialogueCache, DialogueRound
from mtloop.systems.model.int8_engine import Int8Engine
from mtloop.systems.model.network import Padded
from mtloop.systems.search.int8_stepper import Int8Stepper
from mtloop.systems.search.rule import mask_table
from mtloop.systems.search.stepper import Stepper


@pytest.fixture
def unrounded(monkeypatch):
    """With fp32 products in the graphs, all the rest must equal the network."""

    def product(graph, rows, weight, bias, norm=None, relu=False):
        rows = graph.normed(rows, norm) if norm else graph.add("Relu", rows) if relu else rows
        made = graph.add("MatMul", rows, graph.constant(weight.T))
        return made if bias is None else graph.add("Add", made, graph.constant(bias))

    monkeypatch.setattr(graphs.Graph, "product", product)


@pytest.mark.parametrize("shape", SHAPES)
def test_any_walk_through_reading_and_steps(shape, unrounded):
    network, chance = network_of(shape), Random(shape)
    inputs, text = [draw(chance, 1, 25) for _ in range(network.shape.sources)], draw(chance, 14, 30)
    stepper = Int8Stepper(Int8Engine(network), inputs)
    reading = stepper.read(Padded.of([text], CPU), VOCABULARY.start)
    for place, found in enumerate(in_one_pass(network, inputs, text)[:-1].tolist()):
        assert reading.scores[0, place] == pytest.approx(found.pop(text[place]), abs=1e-3)
        assert reading.rivals[0, place] == pytest.approx(max(found), abs=1e-3)
    beam, parents, foreseen = [text[: chance.randint(0, len(text))]], [0], 0
    stepper.rewind(torch.tensor([len(beam[0])]))
    for _ in range(90):  # long enough to fill the cache, and to pass the farthest relative position
        tokens = [one[-1] if one else VOCABULARY.start for one in beam]
        stepper.foresee([chance.choices([3, 4], k=chance.randint(0, 4)) for _ in beam])
        found = stepper.step(torch.tensor([tokens]), torch.tensor([parents]))
        assert torch.allclose(found[0, -1], in_one_pass(network, inputs, beam[-1])[-1], atol=2e-3)
        parents = chance.choices(range(len(beam)), k=chance.randint(1, 6))
        beam = [beam[one] + [chance.choice([3, 3, 4, 9])] for one in parents]
        foreseen += stepper.foresaw(parents[-1], beam[-1][-1])
    assert foreseen > 5


@pytest.mark.parametrize("shape", SHAPES)
def test_rounding_changes_probabilities_little(shape):
    network, chance = network_of(shape), Random(shape)
    inputs, text = [draw(chance, 5, 25) for _ in range(network.shape.sources)], draw(chance, 30, 30)
    found = Int8Stepper(Int8Engine(network), inputs).read(Padded.of([text], CPU), VOCABULARY.start).scores[0]
    exact = in_one_pass(network, inputs, text)[range(len(text)), text]
    assert 0 < (found - exact).abs().mean() < 0.1 * exact.std()


@pytest.mark.parametrize("relu", [False, True])
def test_a_product_copes_with_columns_and_rows_of_any_size_and_mixes_no_rows(relu):
    torch.manual_seed(0)
    sizes, bias, graph = torch.logspace(-2, 2, 64), torch.randn(48) * 1e-3, graphs.Graph()
    weight, rows = torch.randn(48, 64) * sizes, torch.randn(7, 64) / sizes * torch.logspace(-3, 3, 7)[:, None]
    weight[0], rows[0] = sizes, 1 / sizes  # the largest sum of two products, which must not overflow
    session = session_of(graph, graph.product(graph.input("rows"), weight, bias, relu=relu))

    def multiply(rows):
        return torch.from_numpy(session.run(None, {"rows": rows.numpy()})[0])

    exact = (rows.relu() if relu else rows) @ weight.T + bias
    assert ((multiply(rows) - exact).norm(dim=1) / exact.norm(dim=1)).max() < 0.03
    assert all(torch.equal(multiply(row[None])[0], found) for row, found in zip(rows, multiply(rows), strict=True))
    assert torch.equal(multiply(torch.zeros(1, 64))[0], bias)


def session_of(graph, result):
    graph.output(result)
    return int8_engine._session(graph)


def test_no_sum_of_two_products_can_overflow_16_bits():
    """Without VNNI it would be cut off, and the CPU that runs this may have VNNI."""
    for relu in (False, True):
        graph = graphs.Graph()
        graph.product(graph.input("rows"), torch.ones(2, 4), None, relu=relu)
        [rounded] = next(node for node in graph.model.graph.node if node.op_type == "QuantizeLinear").output
        graph.add("Cast", rounded, outputs=["levels"], to=1)
        rows = np.array([[1, -1, 0.5, 0], [-3e-20, -1e-20, 0, 0], [0, 0, 0, 0], [1e30, 1e30, 1, 1]], np.float32)
        assert session_of(graph, "levels").run(None, {"rows": rows})[0].max() == 127


def test_a_shortlist_shares_the_probability_among_its_tokens_and_the_requests_own(unrounded):
    network, inputs, zero = network_of("marian"), [[3, 4, 1]], torch.zeros(1, 1, dtype=torch.long)
    engine = Int8Engine(network, [1, 3, 5])
    for own in ({7, 3, 9}, set()):
        row, tokens = Int8Stepper(engine, inputs, own).step(zero, zero)[0, 0], sorted({1, 3, 5} | own)
        assert row.isfinite().nonzero().flatten().tolist() == tokens
        assert torch.allclose(row[tokens], in_one_pass(network, inputs, [])[0, tokens].log_softmax(0), atol=1e-4)


@pytest.mark.parametrize("shortlist", [None, [1, 3, 5, 6, 8]])
def test_the_quick_choices_are_those_of_a_whole_step(shortlist):
    engine, chance = Int8Engine(network_of("t5"), shortlist), Random(0)
    masks, (quick, whole) = (
        mask_table(VOCABULARY, VOCABULARY.size, CPU),
        (Int8Stepper(engine, [[3]], {9}) for _ in "ab"),
    )
    for step in range(9):
        options = [[(chance.randrange(len(masks)), draw(chance, 0, 3)) for _ in range(3)]]
        asked = [draw(chance, 3, 3)], [chance.choices(range(3 if step else 1), k=3)], options, masks, 4
        found, expected = (
            [{token: score for token, score in one.items() if score > -np.inf} for one in choices[0]]
            for choices in (quick.choices(*asked), Stepper.choices(whole, *asked))
        )
        assert found == expected


@pytest.mark.parametrize("shape", ["t5", "dual"])
def test_what_a_dialogue_remembers_changes_no_bit(shape):
    network, chance, dialogues, text = network_of(shape), Random(shape), DialogueCache(2**20), []
    engine, inputs = Int8Engine(network), [draw(chance, 5, 25) for _ in range(network.shape.sources)]
    for _ in range(25):
        text = text[: max(0, len(text) - chance.choice([0, 0, 1, 9]))] + draw(chance, 0, 9) or [3]
        found = []
        for stepper in (
            Int8Stepper(engine, inputs, (), dialogues, DialogueRound("a", False)),
            Int8Stepper(engine, inputs),
        ):
            found.append([*stepper.read(Padded.of([text], CPU), VOCABULARY.start)])
            for tokens in ([text[-1]], [4, 5], [6, 7]):
                found[-1].append(stepper.step(torch.tensor([tokens]), torch.zeros(1, len(tokens), dtype=torch.long)))
            stepper.conclude([()])
        assert all(map(torch.equal, *found))
    assert len(text) > 24  # two blocks


def test_skimming_leaves_the_stepper_where_reading_does():
    engine, text, found = Int8Engine(network_of("t5")), Padded.of([draw(Random(0), 15, 15)], CPU), []
    for take_in in (Int8Stepper.read, Int8Stepper.skim):
        take_in(stepper := Int8Stepper(engine, [[3, 4]]), text, VOCABULARY.start)
        found.append(torch.cat([stepper.step(text.tokens[:, -1:], torch.zeros(1, 1, dtype=torch.long)) for _ in "ab"]))
    assert torch.equal(*found)


def test_a_network_too_large_for_a_graph_is_refused(monkeypatch):
    monkeypatch.setattr(graphs, "_MOST_BYTES", 1000)
    with pytest.raises(InputError, match="use bf16"):
        Int8Engine(network_of("t5"))


@pytest.mark.slow
def test_onnx_runtime_keeps_no_telemetry(tmp_path):
    """With telemetry, it stores an identifier and a queue of events in the user's cache."""
    script = "from mtloop.systems.model import graphs, int8_engine as engine; graph = graphs.Graph()\n"
    script += "graph.output(graph.add('Abs', graph.input('rows'))); engine._session(graph)"
    given = {name: value for name, value in os.environ.items() if not name.startswith(("ORT_", "XDG_"))}
    subprocess.run([sys.executable, "-c", script], env=given | {"HOME": str(tmp_path)}, check=True)
    assert not list(tmp_path.rglob("*"))


def test_it_uses_as_many_threads_as_torch():
    assert Int8Engine(network_of("t5")).decoder.get_session_options().intra_op_num_threads == torch.get_num_threads()
