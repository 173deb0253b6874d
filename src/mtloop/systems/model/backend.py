"""The device that networks run on, and the matrix product for each precision.

A decoder step spends its time reading weights, so their layout and size decide its speed.
"""

import platform
import warnings
from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor
from torch.nn import functional

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.protocol import Precision

Product = Callable[[Tensor], Tensor]  # from fp32 rows to fp32 rows

_USUAL_ROWS = 5
_INT8_KERNEL = "linear_with_input_q_dq_qweight_dq_output_fp32"
# Inputs take 7 bits, because without VNNI the sum of two products of 8 bits overflows. So products agree on any CPU.
_INPUT_STEP, _INPUT_ZERO = 1 / 63, 64
_INT8_ERROR = 0.1  # in a sum of eight products of numbers up to 1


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
    if precision != "int8":
        return
    if device.type != "cpu":
        raise InputError("--precision int8 is for a CPU: use bf16 on a GPU, or add --device cpu.")
    if not _works(_in_int8):
        raise InputError(
            "--precision int8 needs an x86 CPU and a torch that has FBGEMM's quantized operators, such as 2.13: "
            f"use fp32 with this CPU and torch {torch.__version__}."
        )


def product(weight: Tensor, bias: Tensor | None, precision: Precision, gain: Tensor | None = None) -> Product:
    """`rows * gain @ weight.T + bias`"""
    if precision == "int8":
        return _in_int8(weight, bias, gain)
    weight = weight if gain is None else weight * gain
    if precision == "bf16":
        return _in_bf16(weight.bfloat16(), bias if bias is None else bias.bfloat16())
    if weight.is_cpu and platform.machine().lower() in ("x86_64", "amd64") and _works(_packed):
        return _packed(weight, bias)
    return lambda rows: functional.linear(rows, weight, bias)


@cache
def _works(make: Callable[[Tensor, Tensor], Product]) -> bool:
    """Tries a product once. Its operators are private or deprecated, so a torch may lack them or have changed them."""
    numbers = torch.arange(64, dtype=torch.float32, device="cpu").cos()
    weight, bias, rows = numbers.view(8, 8), numbers[:8], numbers[-24:].view(1, 3, 8)
    try:
        return torch.allclose(make(weight, bias)(rows), functional.linear(rows, weight, bias), atol=_INT8_ERROR)
    except (AttributeError, RuntimeError, TypeError):
        return False


def _in_bf16(weight: Tensor, bias: Tensor | None) -> Product:
    return lambda rows: functional.linear(rows.bfloat16(), weight, bias).float()


def _packed(weight: Tensor, bias: Tensor | None) -> Product:
    """Laid out for oneDNN, whose products with a beam's few rows are about twice as fast as the default."""
    packed = torch.ops.mkldnn._reorder_linear_weight(weight, _USUAL_ROWS)
    multiply = torch.ops.mkldnn._linear_pointwise.op
    return lambda rows: multiply(rows, packed, bias, "none", [], "")


def _in_int8(weight: Tensor, bias: Tensor | None, gain: Tensor | None = None) -> Product:
    """Each row has a scale of its own, so an answer does not depend on what else is in the batch.

    T5's columns differ a hundredfold in size. Moving that to the input evens out both (Xiao et al. 2023, SmoothQuant).
    """
    if torch.backends.quantized.engine not in ("x86", "fbgemm"):
        raise RuntimeError("only FBGEMM has the kernel")
    sizes = functional.normalize(weight, dim=1).norm(dim=0).clamp(min=1e-12)
    even, columns = weight / sizes, sizes if gain is None else sizes * gain
    steps = (even.abs().amax(dim=1) / 127).clamp(min=1e-30).double()
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # torch means to retire these tensors
        quantized = torch.quantize_per_channel(even, steps, torch.zeros_like(steps, dtype=torch.long), 0, torch.qint8)
    packed = torch.ops.quantized.linear_prepack(quantized, None)
    multiply = getattr(torch.ops.quantized, _INT8_KERNEL).op  # its wrapper would take as long as a small product

    def multiplied(rows: Tensor) -> Tensor:
        rows = rows * columns
        scale = rows.abs().amax(-1, keepdim=True)
        result: Tensor = multiply(rows.div_(scale), _INPUT_STEP, _INPUT_ZERO, packed).mul_(scale)
        return result if bias is None else result.add_(bias)

    return multiplied
