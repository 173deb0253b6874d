"""A network with its optimizer: one update, or one validation, at a time."""

import logging
from collections.abc import Callable, Sequence
from random import Random

import torch
from torch import Tensor, nn
from torch.nn import functional

from mtloop.harness.core.errors import InputError
from mtloop.systems.model.lora import trainable
from mtloop.systems.model.model import Model
from mtloop.systems.model.network import Padded
from mtloop.systems.training.examples import Batch
from mtloop.systems.training.processes import Processes
from mtloop.systems.training.recipe import Recipe

_BETAS = (0.9, 0.98)  # Xiao et al. 2022, section 4.1.2, as Vaswani et al. 2017

log = logging.getLogger(__name__)


class Learner:
    """Every process is given all batches and takes its share, so their number does not change an update."""

    def __init__(self, model: Model, recipe: Recipe, processes: Processes) -> None:
        self.recipe, self.processes = recipe, processes
        self.parts = 1
        self.start = model.vocabulary.start
        self.network = model.network.to(processes.device)
        self.mixed = recipe.precision == "bf16" or (recipe.precision == "auto" and _has_bf16(processes.device))
        for module in self.network.modules():
            if isinstance(module, nn.Dropout):
                module.p = recipe.dropout
        for parameter in self.network.parameters():
            if self.mixed and not parameter.requires_grad:  # or autocast would convert it at every step
                parameter.data = parameter.data.bfloat16()
        self.parameters = trainable(self.network)
        self.optimizer = torch.optim.Adam(self.parameters.values(), betas=_BETAS, fused=True)

    def update(self, number: int, batches: Sequence[Batch]) -> float:
        """Learn from `batches`, and return their loss per token."""
        self.network.train()
        total = self._within_memory(lambda: self._gradients(number, batches))
        for parameter in self.parameters.values():
            if parameter.grad is None:
                parameter.grad = torch.zeros_like(parameter)
        self.processes.add_up([total, *(p.grad for p in self.parameters.values() if p.grad is not None)])
        if self.recipe.clip_norm:
            nn.utils.clip_grad_norm_(self.parameters.values(), self.recipe.clip_norm)
        self.optimizer.param_groups[0]["lr"] = self.recipe.rate_at(number)
        self.optimizer.step()
        return total.item()

    @torch.no_grad()
    def validate(self, batches: Sequence[Batch]) -> float:
        """Cross-entropy per token, in nats."""
        self.network.eval()
        own = batches[self.processes.rank :: self.processes.count]
        nothing = torch.zeros(1, device=self.processes.device)
        total = self._within_memory(
            lambda: sum((self._loss(part, 0.0) for batch in own for part in self._parts(batch)), nothing)
        )
        self.processes.add_up([total])
        return total.item() / _tokens(batches)

    def _gradients(self, number: int, batches: Sequence[Batch]) -> Tensor:
        self.optimizer.zero_grad()
        total, tokens = torch.zeros(1, device=self.processes.device), _tokens(batches)
        for index in range(self.processes.rank, len(batches), self.processes.count):
            torch.manual_seed(Random(f"{self.recipe.seed} {number} {index}").getrandbits(63))  # for dropout
            for part in self._parts(batches[index]):
                loss = self._loss(part, self.recipe.label_smoothing) / tokens
                loss.backward()
                total += loss.detach()
        return total

    def _within_memory(self, work: Callable[[], Tensor]) -> Tensor:
        """Batches are then taken in parts whose gradients add up, so an update learns from the same examples."""
        while True:
            try:
                return work()
            except torch.OutOfMemoryError:
                if self.parts >= self.recipe.batch_tokens:
                    raise InputError(
                        "The device cannot hold one example: lower max_tokens, or the model's size."
                    ) from None
                self.parts *= 2
                log.warning("The device ran out of memory, so each batch is now taken in %d parts.", self.parts)

    def _parts(self, batch: Batch) -> list[Batch]:
        return [batch[first :: self.parts] for first in range(min(self.parts, len(batch)))]

    def _loss(self, batch: Batch, smoothing: float) -> Tensor:
        device = self.processes.device
        inputs = [Padded.of(side, device) for side in zip(*(example.inputs for example in batch), strict=True)]
        target = Padded.of([example.target for example in batch], device)
        with torch.autocast(device.type, torch.bfloat16, enabled=self.mixed):
            logits = self.network(inputs, target, self.start)
        wanted = target.tokens[target.real]
        return functional.cross_entropy(logits.float(), wanted, reduction="sum", label_smoothing=smoothing)


def _tokens(batches: Sequence[Batch]) -> int:
    return sum(len(example.target) for batch in batches for example in batch)


def _has_bf16(device: torch.device) -> bool:
    """Whether the hardware has it: emulated, it is slower than fp32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    is_supported = getattr(torch.cpu, "_is_avx512_bf16_supported", None)  # private, so a later torch may lack it
    return bool(device.type == "cpu" and is_supported and is_supported())
