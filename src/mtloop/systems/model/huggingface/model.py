"""Loads a decoder-only or sequence-to-sequence model with transformers. Weights come last, so refusals are quick."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import torch

from mtloop.harness.core.errors import InputError, require
from mtloop.harness.core.languages import Pair, standard_code
from mtloop.harness.core.protocol import Numerics
from mtloop.systems.model.huggingface.prompt import DEFAULT_PROMPT, Frame, before_source
from mtloop.systems.model.huggingface.snapshot import Snapshot, refusing
from mtloop.systems.model.huggingface.tokenizer import Direction, TokenCodec, settle
from mtloop.systems.model.huggingface.vocabulary import TokenizerVocabulary

_DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16}
_HEADROOM = 1.1  # times the weights, for the work itself
_GB = 1e9
_REMARK_TOKENS = 32  # a chat model may add one, and a short answer should not be cut off in it
# As NLLB's. A decoder may have positions for a book, but a search takes time by the square of its length.
_MOST_SOURCE_TOKENS = 1024
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")

# The systems of a run that name the same model share its weights.
_shared: WeakValueDictionary[tuple[object, ...], Any] = WeakValueDictionary()


@dataclass(frozen=True)
class Reader:
    """How a source is put to a model, and how its answer ends."""

    vocabulary: TokenizerVocabulary
    source_tokens: Callable[[str], list[int]]  # for the encoder, or with none, for the decoder
    opening: list[int]  # what the decoder of a sequence-to-sequence model reads first
    ends: list[int]  # each counts as the vocabulary's end
    max_tokens: int  # of `source_tokens`
    positions: int | None  # of the decoder
    tokens_per_byte: float  # at least so many are expected in a translation, for each byte of its source
    settings: Mapping[str, Any]
    spare_tokens: int = 0  # that it may write beyond a translation's usual limit


@dataclass(frozen=True)
class TransformersModel:
    network: Any
    reader: Reader
    provenance: Mapping[str, Any]


def load_with_transformers(
    name: str, pair: Pair, device: torch.device, numerics: Numerics, given: Direction, chat: bool
) -> TransformersModel:
    require("transformers", "transformers", "jinja2", "psutil")
    if numerics.precision not in _DTYPES or numerics.shortlist:
        raise InputError(f"Model {name} runs in transformers: use --precision fp32 or bf16, and no --shortlist.")
    snapshot, dtype = Snapshot.piecemeal(name), _DTYPES[numerics.precision]
    if (config := snapshot.config()) is None:
        raise InputError(f"{name} holds no config.json of transformers: give a folder from save_pretrained.")
    if config.model_type == "fsmt":
        raise InputError(f"Model {name} is an FSMT model, whose cache is its own: run it with the kind transformers.")
    with snapshot.loading("config.json"), torch.device("meta"):
        outline = _auto_class(config).from_config(config, trust_remote_code=False)
        size = outline.get_output_embeddings().weight.size(0)
    place = snapshot.provenance["model"], device, dtype
    if place not in {key[1:] for key in _shared}:
        _check_memory(name, outline.num_parameters(), dtype, device)
    if config.is_encoder_decoder:
        reader = _for_encoder(snapshot, config, size, pair, given)
    else:
        reader = _for_decoder(snapshot, config, size, pair, given, chat)
    if not reader.vocabulary.agrees_with_tokenizer():
        kind = "transformers" if config.is_encoder_decoder else "llm"
        raise InputError(f"The tokens of {name} are neither bytes nor SentencePiece's: run it with the kind {kind}.")
    whole = snapshot.with_weights()
    key = whole.version, *place
    if (network := _shared.get(key)) is None:
        with refusing(f"Cannot put {name} on {device}", "use --precision bf16, a smaller model or --device cpu"):
            network = _shared[key] = whole.network(dtype, _auto_class(config)).to(device).requires_grad_(False)
    provenance = {**whole.provenance, "transformers": version("transformers"), **reader.settings}
    return TransformersModel(network, reader, provenance)


def free_memory(device: torch.device) -> int:
    """In bytes."""
    import psutil

    if device.type == "cuda":
        return torch.cuda.mem_get_info(device)[0]
    limit = _CONTAINER_LIMIT.read_text().strip() if _CONTAINER_LIMIT.is_file() else ""
    available: int = psutil.virtual_memory().available
    return min(available, int(limit) - psutil.Process().memory_info().rss) if limit.isdigit() else available


def _check_memory(name: str, parameters: int, dtype: torch.dtype, device: torch.device) -> None:
    needed, free = parameters * dtype.itemsize * _HEADROOM, free_memory(device)
    if needed > free:
        halved = "add --precision bf16, which halves it, " if dtype == torch.float32 and needed / 2 <= free else ""
        raise InputError(
            f"Model {name} needs {needed / _GB:,.1f} GB, and {device} has {free / _GB:,.1f} GB free: "
            f"{halved}choose a smaller model, or serve it elsewhere and use the kind llm."
        )


def _auto_class(config: Any) -> Any:
    from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM

    return AutoModelForSeq2SeqLM if config.is_encoder_decoder else AutoModelForCausalLM


def _for_encoder(snapshot: Snapshot, config: Any, size: int, pair: Pair, given: Direction) -> Reader:
    tokenizer = snapshot.tokenizer()
    given = replace(given, prompt=given.prompt and before_source(given.prompt, pair))
    direction = settle(given, pair, snapshot.name, tokenizer, config)
    codec = TokenCodec(tokenizer, config, direction)
    opening = codec.opening(config, snapshot.name)
    vocabulary = TokenizerVocabulary(tokenizer, size, codec.control, opening[-1], codec.end)
    vocabulary.starts_glued = not vocabulary.decode(codec.of_kept("a")).startswith(" ")  # as BART's and ByT5's do
    return Reader(vocabulary, codec.of_source, opening, [codec.end], codec.most, codec.positions, 0, asdict(direction))


def _for_decoder(snapshot: Snapshot, config: Any, size: int, pair: Pair, given: Direction, chat: bool) -> Reader:
    name, tokenizer = snapshot.name, snapshot.tokenizer()
    if given.source_code or given.target_code:
        raise InputError(f"Model {name} takes no language codes: leave them out, and name the languages in prompt=.")
    if chat and tokenizer.chat_template:
        with refusing(f"Cannot use the chat template of {name}", "add chat=false, and give the whole text as prompt="):
            frame = Frame.chat(DEFAULT_PROMPT if given.prompt is None else given.prompt, pair, tokenizer)
    elif given.prompt is not None:
        frame = Frame.plain(given.prompt, pair)
    else:
        raise InputError(
            f"Model {name} has no chat template{'' if chat else ' in use'}: give the text that it is to continue, "
            'such as prompt="{source_language}: {source} {target_language}:".'
        )
    added, template = tokenizer.added_tokens_decoder, str(tokenizer.chat_template)
    # Tags such as Qwen's <think> are not marked as special, but the chat template gives them a meaning.
    tags = (
        token for token, one in added.items() if one.special or (one.content[0] in "<[" and one.content in template)
    )
    control = {*tokenizer.all_special_ids, *tags}
    stated = snapshot.generation_settings().get("eos_token_id", getattr(config, "eos_token_id", None))
    closing = [token for token in tokenizer.encode(frame.after_answer, add_special_tokens=False) if token in control]
    named = [*closing[:1], tokenizer.eos_token_id, *(stated if isinstance(stated, list) else [stated])]
    if not (ends := [token for token in named if token in range(size)]):
        raise InputError(f"Model {name} does not say how its output ends: set eos_token_id in its config.")
    # A model that only continues text has given its answer when the line ends.
    vocabulary = TokenizerVocabulary(tokenizer, size, control | {*ends}, ends[0], ends[0], one_line=not frame.is_chat)
    vocabulary.starts_glued = frame.answers_glued
    positions = getattr(config.get_text_config(), "max_position_embeddings", None)
    source_tokens = frame.reader(tokenizer, vocabulary)
    most = len(source_tokens("")) + _MOST_SOURCE_TOKENS * (len(frame.parts) - 1)
    return Reader(
        vocabulary,
        source_tokens,
        [],
        [*ends, *vocabulary.line_ends],
        min(most, positions or most),
        positions,
        _tokens_per_character(vocabulary, pair.target),
        {"prompt": str(frame)},
        _REMARK_TOKENS * frame.is_chat,
    )


def _tokens_per_character(vocabulary: TokenizerVocabulary, language: str) -> float:
    """Judged by the language's own name. A vocabulary made for English may take three for a letter of Georgian."""
    from langcodes import Language

    name = Language.make(standard_code(language)).autonym()
    return len(vocabulary.encode(name)) / len(name)
