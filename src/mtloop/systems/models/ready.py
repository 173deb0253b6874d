"""A model that is ready to decode."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import torch

from mtloop.harness.core.languages import Pair
from mtloop.harness.core.protocol import Numerics
from mtloop.systems.inference.engine import Engine
from mtloop.systems.inference.products import check_precision
from mtloop.systems.models.hub import DEFAULT_MODEL
from mtloop.systems.models.loading import load_model
from mtloop.systems.models.model import Model
from mtloop.systems.models.shortlists import read_shortlist


@dataclass(frozen=True, eq=False)
class Ready:
    model: Model  # its network has only a shape: the weights are the engine's
    engine: Engine
    shortlist: dict[str, Any] | None  # what identifies it


# The systems of a run that name the same model on the hub share its weights.
_shared: WeakValueDictionary[tuple[str, str, Pair, torch.device, Numerics], Ready] = WeakValueDictionary()


def make_ready(name: str | None, kind: str, pair: Pair, device: torch.device, numerics: Numerics) -> Ready:
    check_precision(numerics.precision, device)
    if name and Path(name).expanduser().exists():  # it may have been trained further since
        return _built(name, kind, pair, device, numerics)
    key = name or DEFAULT_MODEL, kind, pair, device, numerics
    return _shared.setdefault(key, _shared.get(key) or _built(*key))


def _built(name: str | None, kind: str, pair: Pair, device: torch.device, numerics: Numerics) -> Ready:
    with torch.device("cpu"):  # whatever default the caller has set
        model = load_model(name, kind, str(pair), device)
    vocabulary, tokens, identity = model.vocabulary, None, None
    if numerics.shortlist is not None:
        listed = read_shortlist(numerics.shortlist, vocabulary, pair.target)
        identity = {"tokens": len(listed), "sha256": hashlib.sha256(repr(listed).encode()).hexdigest()}
        controls = (token for token in vocabulary.control_tokens if token < model.network.shape.vocabulary)
        tokens = [*listed, vocabulary.end, *controls]
    engine = Engine(model.network, numerics.precision, tokens)
    model.network.to("meta")
    return Ready(model, engine, identity)
