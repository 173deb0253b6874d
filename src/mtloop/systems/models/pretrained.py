"""Chooses the reader of a model that was trained elsewhere."""

import json

from safetensors import SafetensorError

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.systems.fairseq.checkpoint import find_checkpoint
from mtloop.systems.fairseq.transformer import read_fairseq
from mtloop.systems.models.hub import fetch
from mtloop.systems.models.marian import read_marian
from mtloop.systems.models.model import Model
from mtloop.systems.models.t5 import read_t5
from mtloop.systems.models.unsupported import Unsupported


def read_pretrained(name: str, pair: str, revision: str | None = None) -> Model:
    """The model has a prompt for `pair` unless its files say that it is for another."""
    checkpoint = find_checkpoint(name)
    try:
        if checkpoint:
            return read_fairseq(checkpoint, Pair.parse(pair))
        [path], version = fetch(name, ["config.json"], revision)
        config, revision = json.loads(path.read_bytes()), version.get("revision")
        if config["model_type"] == "marian":
            return read_marian(name, config, Pair.parse(pair), revision)
        return read_t5(name, revision)
    except InputError:
        raise
    except Unsupported as feature:
        kind = "fairseq" if checkpoint else "transformers"
        raise InputError(
            f"Model {name} has {feature}, which mtloop's network lacks: run it with the kind {kind}."
        ) from None
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RuntimeError, SafetensorError):
        raise InputError(f"The files of model {name} are damaged or do not match: fetch them again.") from None
