"""Reads Marian (Opus-MT) models in the Hugging Face layout, from the hub or a folder."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair, usable_tags
from mtloop.harness.data.language_tags import language_of
from mtloop.systems.model.dictionary import Dictionaries, SentencePieces, Side, code_in
from mtloop.systems.model.files import Unsupported, expect, fetch, read_pickle, rules_out
from mtloop.systems.model.model import Model
from mtloop.systems.model.network import EncoderDecoder, sinusoids
from mtloop.systems.model.pretrained.conversion import Tables, assemble
from mtloop.systems.model.vocabulary import Specials

_ACTIVATIONS = {"relu": "relu", "gelu": "gelu", "swish": "swish", "silu": "swish"}
_NO_TEXT = ("</s>", "<unk>", "<pad>", "<s>")


def is_usual_marian(config: dict[str, Any]) -> bool:
    """Whether our network can be it, as far as transformers knows other shapes."""
    heads = config["encoder_attention_heads"]
    return config["activation_function"] in _ACTIVATIONS and config.get("decoder_attention_heads") in (None, heads)


def read_marian(name: str, config: dict[str, Any], pair: Pair, revision: str | None, target_code: str | None) -> Model:
    def content(file: str) -> bytes:
        return fetch(name, [file], revision)[0][0].read_bytes()

    folder = Path(name).expanduser()
    lacks_settings = folder.is_dir() and not (folder / "tokenizer_config.json").is_file()
    tokenizer = {} if lacks_settings else json.loads(content("tokenizer_config.json"))
    dictionaries, source_specials = _dictionaries(content, config, tokenizer.get("separate_vocabs", False))
    vocabulary = SentencePieces(dictionaries)
    weights, provenance = _weights(name, revision)
    network = _network(weights, config, vocabulary, source_specials)
    prompts = _prompts(name, tokenizer, dictionaries.source.symbols, pair, target_code)
    return Model(network, vocabulary, prompts, provenance)


def _dictionaries(
    content: Callable[[str], bytes], config: dict[str, Any], separate: bool
) -> tuple[Dictionaries, Specials]:
    source = json.loads(content("vocab.json"))
    target = json.loads(content("target_vocab.json")) if separate else source
    expect(config, eos_token_id=target["</s>"])
    start = config["decoder_start_token_id"]
    dictionaries = Dictionaries(
        pieces="sentencepiece",
        source=Side(symbols=_symbols(source), subwords=content("source.spm")),
        target=Side(symbols=_symbols(target), subwords=content("target.spm")),
        specials=Specials(range(len(target))[start], target["</s>"], target["<unk>"]),
    )
    return dictionaries, Specials(start, source["</s>"], source["<unk>"])


def _symbols(numbers: dict[str, int]) -> list[str]:
    symbols = {number: symbol for symbol, number in numbers.items()}
    return ["" if symbols[number] in _NO_TEXT else symbols[number] for number in range(len(numbers))]


def _weights(name: str, revision: str | None) -> tuple[dict[str, Tensor], dict[str, str]]:
    try:
        [path], provenance = fetch(name, ["model.safetensors"], revision)
    except InputError:
        [path], provenance = fetch(name, ["pytorch_model.bin"], revision)
    weights = load_file(path) if path.suffix == ".safetensors" else read_pickle(path)
    return {key.removeprefix("model."): tensor for key, tensor in weights.items()}, provenance


def _network(
    weights: dict[str, Tensor], config: dict[str, Any], vocabulary: SentencePieces, source_specials: Specials
) -> EncoderDecoder:
    heads, activation = config["encoder_attention_heads"], config["activation_function"]
    expect(config, decoder_attention_heads=heads, static_position_embeddings=True)
    expect(config, normalize_before=False, normalize_embedding=False, add_final_layer_norm=False)
    if activation not in _ACTIVATIONS:
        raise Unsupported(f"activation_function={activation}")
    # Of tables that are tied, a file may hold any one.
    names = ["encoder.embed_tokens.weight", "decoder.embed_tokens.weight", "lm_head.weight", "shared.weight"]
    source, target, output, shared = (weights.pop(key, None) for key in names)
    source, target = _first(source, shared, target, output), _first(target, shared, output, source)
    tables = Tables(source, target, _first(output, target), source_specials, weights.pop("final_logits_bias", None))
    stored = [weights.pop(key) for key in list(weights) if key.endswith("embed_positions.weight")]
    network = assemble(
        weights,
        tables,
        vocabulary,
        heads,
        activation=_ACTIVATIONS[activation],
        scale_embeddings=config.get("scale_embedding", False),
        max_tokens=config["max_position_embeddings"],
    )
    for table in stored:
        if not torch.allclose(table.float(), sinusoids(torch.arange(len(table)), network.shape), atol=0.01):
            raise Unsupported("positions that are not sinusoids")
    return network


def _first(*tables: Tensor | None) -> Tensor:
    for table in tables:
        if table is not None:
            return table
    raise ValueError("no embeddings")


def _prompts(name: str, tokenizer: dict[str, Any], symbols: list[str], pair: Pair, code: str | None) -> dict[str, str]:
    """A model of several target languages is told which to write by a tag, such as >>de<<."""
    source, target = tokenizer.get("source_lang") or "", tokenizer.get("target_lang") or ""
    tags = sorted(filter(None, map(code_in, symbols)), key=len)
    if rules_out(source, pair.source) or (rules_out(target, pair.target) and not (code and tags)):
        return {f"{source or '…'}-{target or '…'}": ""}
    if code and tags:
        if (code := code.strip("<>")) not in tags:
            raise InputError(
                f"Model {name} has no tag >>{code}<<: set target_code= to one of {', '.join(sorted(tags))}."
            )
        return {str(pair): f">>{code}<<"}
    fitting = usable_tags(tags, pair.target_tag)
    if fitting:  # a plain code before a regional one, and simplified Chinese before traditional
        tag = min(fitting, key=lambda tag: (tag != pair.target, not tag.endswith("_Hans"), len(tag)))
        return {str(pair): f">>{tag}<<"}
    if tags and language_of(target) != language_of(pair.target):
        return {f"{pair.source}-{language_of(tag) or tag}": "" for tag in tags}
    return {str(pair): ""}
