"""The model that a training starts from: a pretrained one, or random weights and a new vocabulary."""

import io
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import sentencepiece
import torch
from safetensors.torch import load_file

from mtloop.harness.core.errors import InputError
from mtloop.systems.model import lora
from mtloop.systems.model.folder import MANIFEST, WEIGHTS, Adapter, Manifest, read_manifest
from mtloop.systems.model.loader import SHIPPED, check_target_code, read_base, read_folder
from mtloop.systems.model.model import Model
from mtloop.systems.model.network import Architecture, EncoderDecoder, reshaped
from mtloop.systems.model.vocabulary import SPECIALS, SentinelVocabulary, Vocabulary
from mtloop.systems.training.recipe import Recipe


def pretrained(recipe: Recipe) -> tuple[Model, Manifest]:
    kind = "transformer" if recipe.base_first else recipe.kind
    base = read_base(recipe.model, kind, recipe.pair, target_code=recipe.target_code)
    if recipe.pair not in base.prompts and recipe.method == "adapter":
        raise InputError(
            f"Model {recipe.model} does not translate {recipe.pair}, and an adapter cannot teach it: "
            "change --pair or --model, or use --method full or scratch."
        )
    check_target_code(base, recipe.model, recipe.pair, recipe.target_code)
    tied = recipe.tied_embeddings and base.network.shape.tied_embeddings
    shape = base.network.shape.model_copy(update=_wiring(recipe) | {"tied_embeddings": tied})
    model = replace(
        base, network=reshaped(base.network, shape), prompts={recipe.pair: base.prompts.get(recipe.pair, "")}
    )
    manifest = _manifest(model, recipe)
    if recipe.method == "adapter":
        torch.manual_seed(recipe.seed)
        lora.attach(model.network, recipe.rank, model.vocabulary.control_tokens)
        origin = {key: base.provenance.get(key) for key in ("model", "revision", "sha256")}
        manifest.adapter = Adapter.model_validate(origin | {"rank": recipe.rank})
        manifest.first = manifest.adapter.model if recipe.base_first else None
        if recipe.warm_start:
            _take_over(recipe.warm_start, model, manifest)
    else:
        model.network.requires_grad_(True)
    return model, manifest


def from_scratch(recipe: Recipe, vocabulary: Vocabulary) -> tuple[Model, Manifest]:
    shape = Architecture.model_validate(
        {
            "vocabulary": vocabulary.size,
            "width": recipe.width,
            "feed_forward": recipe.feed_forward,
            "heads": recipe.heads,
            "head_width": recipe.width // recipe.heads,
            "encoder_layers": recipe.layers,
            "decoder_layers": recipe.layers,
            "max_tokens": max(512, recipe.max_tokens),
        }
        | _wiring(recipe)
    )
    torch.manual_seed(recipe.seed)
    model = Model(EncoderDecoder(shape), vocabulary, {recipe.pair: ""})
    model.network.randomize()
    return model, _manifest(model, recipe)


def learn_vocabulary(lines: Iterable[str], size: int) -> Vocabulary:
    """Joint byte-pair encoding (Sennrich et al. 2016), with fewer pieces than `size` if the text has no more."""
    serialized = io.BytesIO()
    try:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(lines),
            model_writer=serialized,
            model_type="bpe",
            vocab_size=size,
            hard_vocab_limit=False,
            character_coverage=0.9999,
            normalization_rule_name="identity",
            pad_id=SPECIALS.start,
            eos_id=SPECIALS.end,
            unk_id=SPECIALS.unknown,
            bos_id=-1,
            minloglevel=2,
        )
    except RuntimeError:
        raise InputError(
            f"No vocabulary of {size} pieces fits this text: raise vocabulary, or give more text."
        ) from None
    return SentinelVocabulary(serialized.getvalue())


def _take_over(name: str, model: Model, manifest: Manifest) -> None:
    """The adapter starts with the values of another, so the result needs nothing but the pretrained model."""
    folder = SHIPPED / name if (SHIPPED / name / MANIFEST).is_file() else Path(name).expanduser()
    if not (folder / MANIFEST).is_file():
        raise InputError(f"warm_start {name} is no model: give a folder, or a shipped adapter such as bitiimt-en-de.")
    theirs = read_manifest(folder)
    read_folder(folder, theirs.kind)  # refuses a damaged one
    weights, own = load_file(folder / WEIGHTS), lora.trainable(model.network)
    same_base = theirs.adapter and manifest.adapter and theirs.adapter.sha256 == manifest.adapter.sha256
    if not same_base or {key: one.shape for key, one in weights.items()} != {key: own[key].shape for key in own}:
        raise InputError(f"warm_start {name} is no adapter of this model, rank and shape: change it, or those.")
    model.network.load_state_dict(weights, strict=False)


def _wiring(recipe: Recipe) -> dict[str, int | bool]:
    return {
        "sources": 2 if recipe.kind == "ape" else 1,
        "shared_encoder": recipe.shared_encoder,
        "tied_embeddings": recipe.tied_embeddings,
    }


def _manifest(model: Model, recipe: Recipe) -> Manifest:
    prompt = model.prompts[recipe.pair]
    return Manifest(kind=recipe.kind, pair=recipe.pair, prompt=prompt, architecture=model.network.shape)
