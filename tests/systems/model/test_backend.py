"""The matrix products on a torch that has dropped or changed its private operators."""

from types import SimpleNamespace

import pytest
import torch
from support import foreign

from mtloop import Pair, Request
from mtloop.harness.core.protocol import Numerics
from mtloop.harness.plugins.systems import NamedSystem
from mtloop.systems.model import backend
from mtloop.systems.training.learner import _has_bf16

PAIR = Pair("en", "de")
OPERATORS = ["_reorder_linear_weight", "_linear_pointwise"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return foreign.fairseq_with_codes(tmp_path_factory.mktemp("backend") / "model")


@pytest.fixture(autouse=True)
def tried_afresh():
    backend._works.cache_clear()
    yield
    backend._works.cache_clear()


def translations(folder, precision="fp32"):
    system = NamedSystem.parse(f"transformer:model={folder},beam=2").load(PAIR, "cpu", Numerics(precision))
    return [one.error or one.text for one in system.respond([Request(source="The house.", pair=PAIR)])]


def spoil(monkeypatch, name, fate):
    operators = {one: getattr(torch.ops.mkldnn, one, None) for one in OPERATORS if one != name}
    if fate == "changed":  # a real operator, which takes other arguments
        operators[name] = SimpleNamespace(op=torch.ops.aten.neg.op) if name == OPERATORS[1] else torch.neg
    monkeypatch.setattr(torch.ops, "mkldnn", SimpleNamespace(**operators))
    backend._works.cache_clear()


@pytest.mark.parametrize("fate", ["removed", "changed"])
@pytest.mark.parametrize("name", OPERATORS)
def test_fp32_needs_none_of_them(folder, monkeypatch, name, fate):
    expected = translations(folder)
    spoil(monkeypatch, name, fate)
    assert translations(folder) == expected


def test_int8_needs_nothing_of_torchs_quantization(folder, monkeypatch):
    expected = translations(folder, "int8")
    monkeypatch.setattr(torch.ops, "quantized", SimpleNamespace())
    monkeypatch.delattr(torch, "quantize_per_channel", raising=False)
    assert translations(folder, "int8") == expected


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="needs a torch with oneDNN")
def test_the_fast_product_is_used_where_torch_has_it():
    assert backend._works(backend._packed) == all(hasattr(torch.ops.mkldnn, name) for name in OPERATORS)


def test_training_takes_fp32_if_torch_does_not_tell_of_bf16(monkeypatch):
    monkeypatch.delattr(torch.cpu, "_is_avx512_bf16_supported", raising=False)
    assert not _has_bf16(torch.device("cpu"))
