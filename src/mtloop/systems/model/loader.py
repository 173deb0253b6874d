"""From a model's name to the model: one of our folders, the shipped weights, or one that was trained elsewhere."""

import hashlib
import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import torch
from pydantic import ValidationError
from safetensors import SafetensorError
from safetensors.torch import load_file

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.harness.core.protocol import Numerics
from mtloop.systems.model import folder as layout
from mtloop.systems.model import lora
from mtloop.systems.model.backend import check_precision
from mtloop.systems.model.dictionary import DictionaryVocabulary, code_in
from mtloop.systems.model.engine import Engine
from mtloop.systems.model.files import DEFAULT_MODEL, Unsupported, fetch, file_hash
from mtloop.systems.model.folder import read_vocabulary
from mtloop.systems.model.int8_engine import Int8Engine
from mtloop.systems.model.model import Model
from mtloop.systems.model.network import EncoderDecoder, reshaped
from mtloop.systems.model.pretrained.conversion import open_control_tokens
from mtloop.systems.model.pretrained.fairseq import find_checkpoint, read_fairseq
from mtloop.systems.model.pretrained.marian import is_usual_marian, read_marian
from mtloop.systems.model.pretrained.t5 import is_original_t5, read_t5
from mtloop.systems.model.shortlist import read_shortlist

SHIPPED = Path(__file__).parent.parent / "weights"


@dataclass(frozen=True, eq=False)
class LoadedModel:
    """A model that is ready to decode."""

    model: Model  # its network has only a shape: the weights are the engine's
    engine: Engine | Int8Engine
    shortlist: dict[str, Any] | None  # what identifies it


# The systems of a run that name the same model on the hub share its weights.
_shared: WeakValueDictionary[tuple[object, ...], LoadedModel] = WeakValueDictionary()


def is_in_our_layout(name: str) -> bool:
    """Whether only our network reads it: one of our folders, or a fairseq checkpoint."""
    return (Path(name).expanduser() / layout.MANIFEST).is_file() or find_checkpoint(name) is not None


def fits_our_network(name: str) -> bool:
    if name == DEFAULT_MODEL or is_in_our_layout(name):
        return True
    [path], version = fetch(name, ["config.json"])
    try:
        config = json.loads(path.read_bytes())
        if config["model_type"] == "marian":
            return is_usual_marian(config)
        return config["model_type"] == "t5" and is_original_t5(name, config, version.get("revision"))
    except (ValueError, LookupError, TypeError):
        raise _damaged(name) from None


def load_for_decoding(
    name: str | None, kind: str, pair: Pair, device: torch.device, numerics: Numerics, target_code: str | None = None
) -> LoadedModel:
    check_precision(numerics.precision, device)
    if name and Path(name).expanduser().exists():  # it may have been trained further since
        return _built(name, kind, pair, device, numerics, target_code)
    key = name or DEFAULT_MODEL, kind, pair, device, numerics, target_code
    return _shared.setdefault(key, _shared.get(key) or _built(*key))


def _built(
    name: str | None, kind: str, pair: Pair, device: torch.device, numerics: Numerics, target_code: str | None
) -> LoadedModel:
    with torch.device("cpu"):  # whatever default the caller has set
        model = load_model(name, kind, str(pair), device, target_code)
    vocabulary, tokens, identity = model.vocabulary, None, None
    if numerics.shortlist is not None:
        listed = read_shortlist(numerics.shortlist, vocabulary, pair.target)
        identity = {"tokens": len(listed), "sha256": hashlib.sha256(repr(listed).encode()).hexdigest()}
        controls = (token for token in vocabulary.control_tokens if token < model.network.shape.vocabulary)
        tokens = [*listed, vocabulary.end, *controls]
    network, precision = model.network, numerics.precision
    engine = Int8Engine(network, tokens) if precision == "int8" else Engine(network, precision, tokens)
    model.network.to("meta")
    return LoadedModel(model, engine, identity)


def load_model(name: str | None, kind: str, pair: str, device: torch.device, target_code: str | None = None) -> Model:
    """The model that a system of `kind` means by `name`. `kind` is a trainable one."""
    name = name or DEFAULT_MODEL
    if (Path(name).expanduser() / layout.MANIFEST).is_file():
        model = read_folder(Path(name).expanduser(), kind)
    elif kind != "transformer":
        model = read_folder(_shipped(name, kind, pair), kind)
    else:
        model = read_pretrained(name, pair, target_code=target_code)
    model = _for_variety(model, pair)
    if pair not in model.prompts:
        offered = ", ".join(model.prompts) or "no pair that its config.json names"
        remedy = "change --pair or model="
        if isinstance(model.vocabulary, DictionaryVocabulary) and any(
            map(code_in, model.vocabulary.dictionaries.source.symbols)
        ):
            remedy += ", or choose one of its tags with target_code="
        raise InputError(f"Model {name} does not translate {pair}, only {offered}: {remedy}.")
    check_target_code(model, name, pair, target_code)
    model.network.to(device).eval().requires_grad_(False)
    return model


def check_target_code(model: Model, name: str, pair: str, target_code: str | None) -> None:
    if target_code and code_in(model.prompts.get(pair, "")) != target_code.strip("<>"):
        raise InputError(
            f"Model {name} cannot be told to write {target_code}: leave out target_code, "
            "which chooses among the tags of a Marian model that has not been trained further."
        )


def read_base(name: str, kind: str, pair: str, revision: str | None = None, target_code: str | None = None) -> Model:
    """A model that one of `kind` can be trained from."""
    folder = Path(name).expanduser()
    if (folder / layout.MANIFEST).is_file():
        return read_folder(folder, kind, "transformer", *(["bitiimt"] if kind == "infill" else []))
    base = read_pretrained(name, pair, revision, target_code)
    open_control_tokens(base.network)
    return base


def read_folder(folder: Path, *kinds: str) -> Model:
    manifest = layout.read_manifest(folder)
    if manifest.kind not in kinds:
        raise InputError(
            f"The model in {folder} is for {manifest.kind}, not {kinds[0]}: "
            f"give one that `mtloop train {kinds[0]}` wrote."
        )
    try:
        weights = {name: tensor.float() for name, tensor in load_file(folder / layout.WEIGHTS).items()}
        if manifest.adapter:
            base = _base_of(manifest.adapter, manifest.kind, manifest.pair, folder)
            network, vocabulary, origin = (
                reshaped(base.network, manifest.architecture, tables_by_role=manifest.format > 1),
                base.vocabulary,
                base.provenance,
            )
            lora.attach(network, manifest.adapter.rank, vocabulary.control_tokens)
            if weights.keys() != lora.trainable(network).keys():
                raise RuntimeError("not this adapter's weights")
            network.load_state_dict(weights, strict=False)
            lora.merge(network)
        else:
            with torch.device("meta"):
                network = EncoderDecoder(manifest.architecture)
            network.load_state_dict(weights, assign=True)
            vocabulary, origin = read_vocabulary((folder / layout.VOCABULARY).read_bytes()), {}
        domain = layout.read_domain(folder, manifest, vocabulary)
    except (OSError, RuntimeError, SafetensorError, ValidationError):
        raise InputError(f"The model in {folder} is damaged or incomplete: copy its folder again.") from None
    name = f"shipped {folder.name}" if folder.parent == SHIPPED else str(folder.resolve())
    provenance = {"model": name, "sha256": file_hash(folder / layout.WEIGHTS), "base": origin or None}
    prompts = {manifest.pair: manifest.prompt}
    return Model(
        network,
        vocabulary,
        prompts,
        provenance,
        margin=manifest.margin,
        confidence=manifest.confidence,
        first=manifest.first,
        max_changes=manifest.max_changes,
        domain=domain,
    )


def read_pretrained(name: str, pair: str, revision: str | None = None, target_code: str | None = None) -> Model:
    """The model has a prompt for `pair` unless its files say that it is for another."""
    checkpoint = find_checkpoint(name)
    try:
        if checkpoint:
            return read_fairseq(checkpoint, Pair.parse(pair))
        [path], version = fetch(name, ["config.json"], revision)
        config, revision = json.loads(path.read_bytes()), version.get("revision")
        if config["model_type"] == "marian":
            return read_marian(name, config, Pair.parse(pair), revision, target_code)
        return _for_variety(read_t5(name, revision), pair)
    except InputError:
        raise
    except Unsupported as feature:
        kind = "fairseq" if checkpoint else "transformers"
        raise InputError(
            f"Model {name} has {feature}, which mtloop's network lacks: run it with the kind {kind}."
        ) from None
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RuntimeError, SafetensorError):
        raise _damaged(name) from None


def _damaged(name: str) -> InputError:
    return InputError(f"The files of model {name} are damaged or do not match: fetch them again.")


def _for_variety(model: Model, pair: str) -> Model:
    """A model for en-de serves en-de-CH too."""
    prompt = model.prompts.get(str(Pair.parse(pair).without_varieties()))
    return model if prompt is None or pair in model.prompts else replace(model, prompts={**model.prompts, pair: prompt})


def _base_of(wanted: layout.Adapter, kind: str, pair: str, folder: Path) -> Model:
    base = read_base(wanted.model, kind, pair, wanted.revision)
    if wanted.sha256 and wanted.sha256 != base.provenance.get("sha256"):
        raise InputError(f"{wanted.model} has changed since {folder} was trained on it: restore it, or train again.")
    return base


def _shipped(name: str, kind: str, pair: str) -> Path:
    folder = SHIPPED / f"{kind}-{Pair.parse(pair).without_varieties()}"
    if name != DEFAULT_MODEL:
        raise InputError(
            f"{name} is not a trained {kind} model: give the folder that `mtloop train {kind}` wrote, "
            "or leave out model= for the shipped one."
        )
    if not folder.is_dir():
        pairs = ", ".join(sorted(path.name.removeprefix(f"{kind}-") for path in SHIPPED.glob(f"{kind}-*")))
        raise InputError(
            f"{kind} ships for {pairs}, not {pair}: change --pair, or run `mtloop train {kind}` and give model=FOLDER."
        )
    return folder
