"""Low-rank adapters (Hu et al. 2022): a few trainable values on a frozen network, merged into it for decoding."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from mtloop.systems.model.network import Embedding, EncoderDecoder

# T5's matrices differ a hundredfold in size, so each update is scaled by its own matrix's deviation.
_DEVIATIONS = 4.0


class LowRankLinear(nn.Module):
    def __init__(self, frozen: nn.Linear, rank: int) -> None:
        super().__init__()
        self.frozen = frozen
        self.scale = _DEVIATIONS * frozen.weight.std().item()
        self.down = nn.Parameter(torch.randn(rank, frozen.in_features) * frozen.in_features**-0.5)
        self.up = nn.Parameter(torch.zeros(frozen.out_features, rank))

    def forward(self, states: Tensor) -> Tensor:
        flat = states.flatten(0, -2)
        low = functional.linear(flat, self.down)
        return torch.addmm(self.frozen(flat), low, self.up.T, alpha=self.scale).view(*states.shape[:-1], -1)

    def merged(self) -> nn.Linear:
        self.frozen.weight.addmm_(self.up, self.down, alpha=self.scale)
        return self.frozen


class AdaptedEmbedding(Embedding):
    """Frozen rows, but for those of the control tokens, which the adapter gives a new meaning."""

    tokens: Tensor
    slots: Tensor

    def __init__(self, frozen: Embedding, tokens: Sequence[int]) -> None:
        nn.Module.__init__(self)
        self.weight = frozen.weight
        self.scale = frozen.weight.std().item()
        self.rows = nn.Parameter(torch.zeros(len(tokens), frozen.weight.size(1)))
        slots = torch.full((len(frozen.weight),), len(tokens))  # one past the rows: no change
        slots[list(tokens)] = torch.arange(len(tokens))
        self.register_buffer("tokens", torch.tensor(tokens), persistent=False)
        self.register_buffer("slots", slots, persistent=False)

    def forward(self, tokens: Tensor) -> Tensor:
        changes = functional.pad(self.rows * self.scale, (0, 0, 0, 1))
        return super().forward(tokens).float() + functional.embedding(self.slots[tokens], changes)

    def logits(self, states: Tensor) -> Tensor:
        return super().logits(states).index_add_(-1, self.tokens, functional.linear(states, self.rows * self.scale))

    def merged(self) -> Embedding:
        plain = Embedding.__new__(Embedding)
        nn.Module.__init__(plain)
        plain.weight = nn.Parameter(self.weight.index_add_(0, self.tokens, self.rows * self.scale), False)
        return plain


def attach(network: EncoderDecoder, rank: int, control_tokens: Sequence[int]) -> None:
    """Freeze `network`, but for new low-rank updates, the control tokens' rows and the norms."""
    network.requires_grad_(False)
    for name, module in list(network.named_modules()):
        if isinstance(module, nn.Linear):
            network.set_submodule(name, LowRankLinear(module, rank))
        elif isinstance(module, Embedding):
            network.set_submodule(name, AdaptedEmbedding(module, control_tokens))
        elif isinstance(module, nn.RMSNorm | nn.LayerNorm):
            module.requires_grad_(True)


@torch.no_grad()
def merge(network: EncoderDecoder) -> None:
    """Fold the adapter into the weights, so that an adapted network decodes as fast as a plain one."""
    for name, module in list(network.named_modules()):
        if isinstance(module, LowRankLinear | AdaptedEmbedding):
            network.set_submodule(name, module.merged())


def trainable(network: EncoderDecoder) -> dict[str, nn.Parameter]:
    return {name: parameter for name, parameter in network.named_parameters() if parameter.requires_grad}
