"""Lays weights out once for oneDNN, whose products with a beam's few rows are several times as fast as the default."""

import platform

import torch
from torch import Tensor, nn

from mtloop.systems.network.encoder_decoder import Embedding, EncoderDecoder

_USUAL_ROWS = 5


class PackedLinear(nn.Module):
    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.packed = torch.ops.mkldnn._reorder_linear_weight(weight.detach(), _USUAL_ROWS)
        self.offset = None if bias is None else bias.detach().clone()

    def forward(self, states: Tensor) -> Tensor:
        product: Tensor = torch.ops.mkldnn._linear_pointwise(states, self.packed, self.offset, "none", [], "")
        return product


class PackedEmbedding(Embedding):
    def __init__(self, plain: Embedding) -> None:
        nn.Module.__init__(self)
        self.weight = plain.weight
        self.output = PackedLinear(plain.weight, None)

    def logits(self, states: Tensor) -> Tensor:
        return self.output.forward(states)


def pack(network: EncoderDecoder) -> None:
    """For decoding only: a packed network can be neither trained, moved nor saved."""
    on_x86 = platform.machine().lower() in ("x86_64", "amd64")
    if network.device.type != "cpu" or not on_x86 or not torch.backends.mkldnn.is_available():
        return
    for name in [name for name, module in network.named_modules() if isinstance(module, nn.Linear)]:
        linear = network.get_submodule(name)
        assert isinstance(linear, nn.Linear)
        network.set_submodule(name, PackedLinear(linear.weight, linear.bias))
    if type(output := network.embeddings[-1]) is Embedding:
        network.embeddings[len(network.embeddings) - 1] = PackedEmbedding(output)
