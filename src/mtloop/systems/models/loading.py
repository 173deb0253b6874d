"""From a model's name to its network and vocabulary."""

from pathlib import Path

import torch
from pydantic import ValidationError
from safetensors import SafetensorError
from safetensors.torch import load_file

from mtloop.harness.core.errors import InputError
from mtloop.systems.models import folder as layout
from mtloop.systems.models.assembling import open_control_tokens
from mtloop.systems.models.hub import DEFAULT_MODEL, file_hash
from mtloop.systems.models.model import Model
from mtloop.systems.models.pretrained import read_pretrained
from mtloop.systems.models.vocabularies import read_vocabulary
from mtloop.systems.network import adapter
from mtloop.systems.network.encoder_decoder import EncoderDecoder
from mtloop.systems.network.reshaping import reshaped

SHIPPED = Path(__file__).parent.parent / "weights"


def load_model(name: str | None, kind: str, pair: str, device: torch.device) -> Model:
    """The model that a system of `kind` means by `name`. `kind` is a trainable one."""
    name = name or DEFAULT_MODEL
    if (Path(name).expanduser() / layout.MANIFEST).is_file():
        model = read_folder(Path(name).expanduser(), kind)
    elif kind != "transformer":
        model = read_folder(_shipped(name, kind, pair), kind)
    else:
        model = read_pretrained(name, pair)
    if pair not in model.prompts:
        offered = ", ".join(model.prompts) or "no pair that its config.json names"
        raise InputError(f"Model {name} does not translate {pair}, only {offered}: change --pair or model=.")
    model.network.to(device).eval().requires_grad_(False)
    return model


def read_base(name: str, kind: str, pair: str, revision: str | None = None) -> Model:
    """A model that one of `kind` can be trained from."""
    folder = Path(name).expanduser()
    if (folder / layout.MANIFEST).is_file():
        return read_folder(folder, kind, "transformer", *(["bitiimt"] if kind == "infill" else []))
    base = read_pretrained(name, pair, revision)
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
            adapter.attach(network, manifest.adapter.rank, vocabulary.control_tokens)
            if weights.keys() != adapter.trainable(network).keys():
                raise RuntimeError("not this adapter's weights")
            network.load_state_dict(weights, strict=False)
            adapter.merge(network)
        else:
            with torch.device("meta"):
                network = EncoderDecoder(manifest.architecture)
            network.load_state_dict(weights, assign=True)
            vocabulary, origin = read_vocabulary((folder / layout.VOCABULARY).read_bytes()), {}
    except (OSError, RuntimeError, SafetensorError, ValidationError):
        raise InputError(f"The model in {folder} is damaged or incomplete: copy its folder again.") from None
    name = f"shipped {folder.name}" if folder.parent == SHIPPED else str(folder.resolve())
    provenance = {"model": name, "sha256": file_hash(folder / layout.WEIGHTS), "base": origin or None}
    prompts = {manifest.pair: manifest.prompt}
    return Model(network, vocabulary, prompts, provenance, manifest.margin, manifest.confidence, manifest.first)


def _base_of(wanted: layout.Adapter, kind: str, pair: str, folder: Path) -> Model:
    base = read_base(wanted.model, kind, pair, wanted.revision)
    if wanted.sha256 and wanted.sha256 != base.provenance.get("sha256"):
        raise InputError(f"{wanted.model} has changed since {folder} was trained on it: restore it, or train again.")
    return base


def _shipped(name: str, kind: str, pair: str) -> Path:
    folder = SHIPPED / f"{kind}-{pair}"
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
