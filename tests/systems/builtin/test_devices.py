"""Each kind on a device, against one request at a time on the CPU. It downloads nothing, for `make gpu-check`."""

import pytest
from support.tiny import random_model, word_vocabulary

import mtloop
from mtloop import Pair, Request, Template

VOCABULARY, PAIR = word_vocabulary(list("abcdefgh")), Pair("en", "de")
ASKED = [
    Request(source="a b c", pair=PAIR, draft="a b"),
    Request(source="h g", pair=PAIR, draft="c d e f", template=Template(["d e", None, "f", None])),
    Request(source="d", pair=PAIR, draft="h", template=Template(["b c", None]), next_words=2),
]


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
@pytest.mark.parametrize("kind", ["transformer", "prefix", "lcd", "bitiimt", "infill", "ape"])
def test_a_batch_gets_the_answers_of_single_requests(tmp_path, kind, device):
    trained_as = "transformer" if kind in ("prefix", "lcd") else kind
    name = f"{kind}:model={random_model(tmp_path / 'model', trained_as, VOCABULARY)},beam=3"
    alone = mtloop.load_system(name, device="cpu")
    expected = [alone.respond([request])[0] for request in ASKED]
    assert all(one.error is None for one in expected)
    system, halved = (mtloop.load_system(name, device=device, precision=one) for one in ("fp32", "bf16"))
    assert system.runtime.device.type == device
    assert [one.text for one in system.respond(ASKED)] == [one.text for one in expected]
    rounded = halved.respond(ASKED)  # random weights are never sure, so its words may differ
    assert all(one.error is None for one in rounded)
    assert system.uses != "template" or ASKED[1].template.matches(rounded[1].text)
