"""The matrix products on a torch that has dropped or changed its private and deprecated operators."""

from types import SimpleNamespace

import pytest
import torch
from support import foreign

import mtloop
from mtloop import Pair, Request
from mtloop.harness.core.protocol import Numerics
from mtloop.harness.plugins.systems import NamedSystem
from mtloop.systems.model import backend
from mtloop.systems.training.learner import _has_bf16

PAIR = Pair("en", "de")
OPERATORS = {
    "mkldnn": ["_reorder_linear_weight", "_linear_pointwise"],
    "quantized": ["linear_prepack", "linear_with_input_q_dq_qweight_dq_output_fp32"],
}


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


def spoil(monkeypatch, library, name, fate):
    operators = {one: getattr(getattr(torch.ops, library), one, None) for one in OPERATORS[library] if one != name}
    if fate == "changed":  # a real operator, which takes other arguments
        operators[name] = SimpleNamespace(op=torch.ops.aten.neg.op) if name == OPERATORS[library][1] else torch.neg
    monkeypatch.setattr(torch.ops, library, SimpleNamespace(**operators))
    backend._works.cache_clear()


@pytest.mark.parametrize("fate", ["removed", "changed"])
@pytest.mark.parametrize(("library", "name"), [(key, name) for key, names in OPERATORS.items() for name in names])
def test_fp32_needs_none_of_them(folder, monkeypatch, library, name, fate):
    expected = translations(folder)
    spoil(monkeypatch, library, name, fate)
    assert translations(folder) == expected
    if library == "quantized":
        with pytest.raises(mtloop.InputError, match=r"--precision int8 needs .* use fp32"):
            translations(folder, "int8")


@pytest.mark.parametrize("name", ["quantize_per_channel", "qint8"])
def test_int8_is_refused_without_quantized_tensors(folder, monkeypatch, name):
    monkeypatch.delattr(torch, name)
    with pytest.raises(mtloop.InputError, match=r"--precision int8 needs .* use fp32"):
        translations(folder, "int8")


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="needs a torch with oneDNN")
def test_the_fast_product_is_used_where_torch_has_it():
    assert backend._works(backend._packed) == all(hasattr(torch.ops.mkldnn, name) for name in OPERATORS["mkldnn"])


def test_training_takes_fp32_if_torch_does_not_tell_of_bf16(monkeypatch):
    monkeypatch.delattr(torch.cpu, "_is_avx512_bf16_supported", raising=False)
    assert not _has_bf16(torch.device("cpu"))
