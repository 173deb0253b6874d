"""The device that networks run on, and the matrix product in fp32 and bf16.

A decoder step spends its time reading weights, so their layout and size decide its speed.
"""

import platform
from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor
from torch.nn import functional

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.protocol import Precision

Product = Callable[[Tensor], Tensor]  # from fp32 rows to fp32 rows

_USUAL_ROWS = 5


def choose_device(name: str) -> torch.device:
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        device = torch.device(name)
        torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError):
        raise InputError(f"Device {name!r} is not available here: use --device auto or --device cpu.") from None
    return device


def describe_device(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    return f"cpu, {torch.get_num_threads()} threads" if device.type == "cpu" else str(device)


def check_precision(precision: Precision, device: torch.device) -> None:
    if precision == "int8" and device.type != "cpu":
        raise InputError("--precision int8 is for a CPU: use bf16 on a GPU, or add --device cpu.")


def product(weight: Tensor, bias: Tensor | None, precision: Precision, gain: Tensor | None = None) -> Product:
    """`rows * gain @ weight.T + bias`"""
    weight = weight if gain is None else weight * gain
    if precision == "bf16":
        return _in_bf16(weight.bfloat16(), bias if bias is None else bias.bfloat16())
    if weight.is_cpu and platform.machine().lower() in ("x86_64", "amd64") and _works(_packed):
        return _packed(weight, bias)
    return lambda rows: functional.linear(rows, weight, bias)


@cache
def _works(make: Callable[[Tensor, Tensor], Product]) -> bool:
    """Tries a product once. Its operators are private, so a torch may lack them or have changed them."""
    numbers = torch.arange(64, dtype=torch.float32, device="cpu").cos()
    weight, bias, rows = numbers.view(8, 8), numbers[:8], numbers[-24:].view(1, 3, 8)
    try:
        return torch.allclose(make(weight, bias)(rows), functional.linear(rows, weight, bias), atol=1e-4)
    except (AttributeError, RuntimeError, TypeError):
        return False


def _in_bf16(weight: Tensor, bias: Tensor | None) -> Product:
    return lambda rows: functional.linear(rows.bfloat16(), weight, bias).float()


def _packed(weight: Tensor, bias: Tensor | None) -> Product:
    """Laid out for oneDNN, whose products with a beam's few rows are about twice as fast as the default."""
    packed = torch.ops.mkldnn._reorder_linear_weight(weight, _USUAL_ROWS)
    multiply = torch.ops.mkldnn._linear_pointwise.op
    return lambda rows: multiply(rows, packed, bias, "none", [], "")
