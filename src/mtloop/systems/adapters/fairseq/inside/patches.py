"""Lets fairseq 0.12.2 run on today's Python and torch. Its __init__.py is made to call these two functions."""

import argparse
import dataclasses
from typing import Any

_dataclass = dataclasses.dataclass


def before_import() -> None:
    """fairseq's settings have other settings as defaults, which since Python 3.11 must be hashable."""

    def hashable(cls: Any = None, **options: Any) -> Any:
        if cls is None:
            return lambda later: hashable(later, **options)
        made = _dataclass(cls, **options)
        if made.__module__.startswith("fairseq") and made.__hash__ is None:
            made.__hash__ = object.__hash__
        return made

    setattr(dataclasses, "dataclass", hashable)  # noqa: B010


def after_import() -> None:
    import numpy
    import torch
    from fairseq.logging import meters
    from fairseq.modules.transformer_layer import TransformerEncoderLayerBase

    # torch.load still runs no code of a checkpoint's choosing: only these few classes are added to those it reads.
    allowed: list[Any] = [argparse.Namespace, numpy.dtype, numpy.ndarray]
    makers: list[Any] = [numpy.float64().__reduce__()[0], numpy.zeros(1).__reduce__()[0]]
    allowed += [(one, f"numpy.{core}.multiarray.{one.__name__}") for one in makers for core in ("core", "_core")]
    allowed += [type(numpy.dtype(name)) for name in ("float32", "float64", "int32", "int64")]
    for meter in (meters.AverageMeter, meters.TimeMeter, meters.StopwatchMeter):
        allowed += [meter, (meter, f"fairseq.meters.{meter.__name__}")]
    torch.serialization.add_safe_globals(allowed)
    # The encoder's fused kernel has changed its arguments, and fails with "Mask Type should be defined".
    TransformerEncoderLayerBase.can_use_fastpath = property(lambda layer: False, lambda layer, value: None)
