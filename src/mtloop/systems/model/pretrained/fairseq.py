"""Reads a fairseq checkpoint, old or new, with its dictionaries and subword model. It needs no fairseq."""

import re
from argparse import Namespace
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from torch import Tensor

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.systems.model.bpe import GOES_ON, LEAST_COVERAGE, BytePairs, coverage
from mtloop.systems.model.dictionary import Dictionaries, DictionaryVocabulary, Side, processor
from mtloop.systems.model.files import Unsupported, expect, file_hash, read_pickle, rules_out
from mtloop.systems.model.folder import vocabulary_of
from mtloop.systems.model.model import Model
from mtloop.systems.model.pretrained.conversion import Tables, assemble
from mtloop.systems.model.vocabulary import Specials

_USUAL_NAMES = ("checkpoint_best.pt", "model.pt")

# An architecture of the user's own may keep these weights and compute something else, so only fairseq's are read.
_ARCHITECTURES = re.compile(
    r"transformer(_base|_tiny|_iwslt_de_en|_wmt_en_de(_big(_t2t)?)?|_vaswani_wmt_en_(de|fr)_big)?"
)
_SWITCHED_OFF = (
    "encoder_learned_pos",
    "decoder_learned_pos",
    "no_token_positional_embeddings",
    "layernorm_embedding",
    "adaptive_input",
    "adaptive_softmax_cutoff",
    "no_cross_attention",
    "cross_self_attention",
    "layer_wise_attention",
    "base_layers",
    "quant_noise_pq",
    "encoder_xformers_att_config",
    "decoder_xformers_att_config",
    "prepend_bos",
)
# Version marks, sinusoids, and release 0.12's copies of the encoder's weights for a fused kernel.
_REDUNDANT = re.compile(
    r"\w+\.(version|embed_positions\.(_float_tensor|weights))|encoder\.layers\.\d+\.(in_proj|out_proj|fc1|fc2)_\w+"
)
_NUMBERED_NORMS = {
    "encoder": ["self_attn_layer_norm", "final_layer_norm"],
    "decoder": ["self_attn_layer_norm", "encoder_attn_layer_norm", "final_layer_norm"],
}

_SPECIALS = Specials(start=2, end=2, unknown=3)
_UNLISTED = 4  # <s>, <pad>, </s> and <unk> come before the file's lines
_LINE = re.compile(r"(.+) -?\d+(?: #fairseq:overwrite)?", re.DOTALL)
_NO_TEXT = re.compile(r"<s>|<pad>|</s>|<unk>|madeupword\d+")
_SENTENCEPIECE = (re.compile(r".*\.(model|spm)"), "a SentencePiece model", "sentencepiece.bpe.model")
_CODES = (re.compile(r"(.*[._-])?(bpe)?codes?([._-][\w-]+)?"), "byte-pair codes", "bpecodes")


def read_fairseq(path: Path, pair: Pair) -> Model:
    checkpoint = read_checkpoint(path)
    _check(checkpoint)
    vocabulary = read_dictionaries(checkpoint, pair)
    settings, weights = checkpoint.settings, _current(checkpoint.weights)
    source, target = weights.pop("encoder.embed_tokens.weight"), weights.pop("decoder.embed_tokens.weight")
    shared = settings.get("share_decoder_input_output_embed") or settings.get("share_all_embeddings")
    output = weights.pop("decoder.output_projection.weight", target if shared else None)
    if output is None:
        raise ValueError("no output layer")
    network = assemble(
        weights,
        Tables(source, target, output, _SPECIALS),
        vocabulary,
        settings["encoder_attention_heads"],
        positions="fairseq",
        norm_first=settings.get("encoder_normalize_before", False),
        activation=settings.get("activation_fn") or "relu",
        scale_embeddings=not settings.get("no_scale_embedding"),
        max_tokens=settings.get("max_source_positions") or 1024,
    )
    provenance = {"model": str(path.parent.resolve() / path.name), "sha256": file_hash(path)}
    return Model(network, vocabulary, {checkpoint.pair(pair): ""}, provenance, is_from_fairseq=True)


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    weights: dict[str, Tensor]
    settings: dict[str, Any]  # flat, as fairseq-train's options are

    def languages(self, pair: Pair) -> tuple[str, str]:
        """As its files name them. fairseq may have inferred them from its data's names, and not stored them."""
        stated = self.settings.get("source_lang"), self.settings.get("target_lang")
        if all(stated):
            return str(stated[0]), str(stated[1])
        for index in self.path.parent.glob("train.*-*.*.idx"):
            source, _, target = index.name.split(".")[1].partition("-")
            return source, target
        return pair.source, pair.target

    def pair(self, wanted: Pair) -> str:
        """`wanted`, unless the checkpoint says that it is for another pair."""
        source, target = self.languages(wanted)
        other = rules_out(source, wanted.source) or rules_out(target, wanted.target)
        return f"{source}-{target}" if other or (target, source) == (wanted.source, wanted.target) else str(wanted)


def find_checkpoint(name: str) -> Path | None:
    """None if `name` means a model of another layout."""
    path = Path(name).expanduser()
    if path.is_file():
        return path.absolute()
    if not path.is_dir() or (path / "config.json").exists():
        return None
    found = [path / usual for usual in _USUAL_NAMES if (path / usual).is_file()][:1] or sorted(path.glob("*.pt"))
    if len(found) > 1:
        raise InputError(f"The folder {name} holds several checkpoints: name one, such as {found[0]}.")
    return found[0].absolute() if found else None


def read_checkpoint(path: Path) -> Checkpoint:
    state = read_pickle(path)
    try:
        if state.get("args"):
            settings = _flat(state["args"])
        else:
            task, model = _flat(state["cfg"]["task"]), _flat(state["cfg"]["model"])
            settings = {"arch": model.get("_name")} | model | task | {"task": task.get("_name")}
        checkpoint = Checkpoint(path, dict(state["model"]), settings)
    except (AttributeError, LookupError, TypeError, ValueError, RecursionError):
        raise InputError(f"{path} is not a fairseq checkpoint: give one that fairseq-train wrote.") from None
    if (task_name := settings.get("task", "translation")) != "translation":
        raise InputError(f"{path} is for fairseq's task {task_name}: give a checkpoint of the task translation.")
    return checkpoint


def read_dictionaries(checkpoint: Checkpoint, pair: Pair) -> DictionaryVocabulary:
    folder, languages = checkpoint.path.parent, checkpoint.languages(pair)
    symbols = [_symbols(folder / f"dict.{language}.txt") for language in languages]
    _check_sizes(checkpoint, languages, symbols)
    every = {symbol for side in symbols for symbol in side if symbol}
    spaced = sum(symbol.startswith("▁") for symbol in every) > sum(symbol.endswith(GOES_ON) for symbol in every)
    subwords = [b"", b""]
    if spaced or any(symbol.endswith(GOES_ON) for symbol in every):
        kind = _SENTENCEPIECE if spaced else _CODES
        paths = [_subword_file(folder, language, other, *kind) for language, other in (languages, languages[::-1])]
        subwords = [path.read_bytes() for path in paths]
        _check_fit(paths, languages, symbols, spaced)
    source, target = (
        Side(symbols=side, subwords=model, language=language)
        for side, model, language in zip(symbols, subwords, (pair.source, pair.target), strict=True)
    )
    return vocabulary_of(
        Dictionaries(pieces="sentencepiece" if spaced else "moses", source=source, target=target, specials=_SPECIALS)
    )


def _flat(section: Namespace | Mapping[str, Any]) -> dict[str, Any]:
    """Hydra nests encoder.layers where the command line has encoder_layers."""
    flat = {}
    for key, value in (vars(section) if isinstance(section, Namespace) else section).items():
        flat[key] = value
        if isinstance(value, dict):
            flat |= {f"{key}_{inner}": setting for inner, setting in value.items()}
    return flat


def _check(checkpoint: Checkpoint) -> None:
    settings = checkpoint.settings
    if not _ARCHITECTURES.fullmatch(str(settings.get("arch"))):
        raise Unsupported(f"arch={settings.get('arch')}")
    expect(settings, **dict.fromkeys(_SWITCHED_OFF, False))
    if settings.get("activation_fn") != "gelu":
        expect(settings, activation_fn="relu")
    for option in ("attention_heads", "normalize_before"):
        if settings.get(f"encoder_{option}", False) != settings.get(f"decoder_{option}", False):
            raise Unsupported(f"an encoder_{option} that is not its decoder_{option}")
    if settings.get("decoder_normalize_before"):
        expect(settings, no_decoder_final_norm=False)
        if checkpoint.weights.get("decoder.version", [1])[0] <= 2:  # fairseq then drops the last norm
            raise Unsupported("decoder_normalize_before in the layout of fairseq 0.7 or earlier")


def _current(stored: dict[str, Tensor]) -> dict[str, Tensor]:
    """The weights under the names of fairseq's last release."""
    weights: dict[str, Tensor] = {}
    for name, tensor in stored.items():
        if _REDUNDANT.fullmatch(name):
            continue
        if found := re.fullmatch(r"(.*attn)\.in_proj_(weight|bias)", name):
            weights |= {f"{found[1]}.{x}_proj.{found[2]}": part for x, part in zip("qkv", tensor.chunk(3), strict=True)}
        elif found := re.fullmatch(r"((\w+)\.layers\.\d+)\.layer_norms\.(\d)\.(\w+)", name):
            weights[f"{found[1]}.{_NUMBERED_NORMS[found[2]][int(found[3])]}.{found[4]}"] = tensor
        else:
            weights["decoder.output_projection.weight" if name == "decoder.embed_out" else name] = tensor
    return weights


def _symbols(path: Path) -> list[str]:
    try:
        lines = path.read_text("utf-8").rstrip("\n").split("\n")
    except (OSError, UnicodeError):
        raise InputError(f"Cannot read {path}: copy it there from the folder that fairseq-preprocess wrote.") from None
    symbols = [""] * _UNLISTED
    for number, line in enumerate(lines, 1):
        if not (found := _LINE.fullmatch(line.rstrip())):
            raise InputError(f"Line {number} of {path} is not a symbol and its count: copy the dictionary again.")
        if found[1] in ("</s>", "<unk>", "<pad>"):
            raise InputError(f"Line {number} of {path} renumbers {found[1]}: train without that line.")
        symbols.append("" if _NO_TEXT.fullmatch(found[1]) else found[1])
    return symbols


def _check_sizes(checkpoint: Checkpoint, languages: tuple[str, str], symbols: list[list[str]]) -> None:
    for stack, language, side in zip(("encoder", "decoder"), languages, symbols, strict=True):
        table = checkpoint.weights.get(f"{stack}.embed_tokens.weight")
        if table is not None and len(table) != len(side):
            raise InputError(
                f"dict.{language}.txt makes {len(side):,} tokens, and {checkpoint.path} has {len(table):,}: "
                "copy the dictionary that it was trained with."
            )


def _subword_file(folder: Path, language: str, other: str, names: re.Pattern[str], what: str, usual: str) -> Path:
    """The file that names the language, or else the one that does not name the other, or else the only one."""

    def named_for(code: str) -> list[Path]:
        return [path for path in found if re.search(rf"(?<![a-z]){re.escape(code)}(?![a-z])", path.name)]

    found = [path for path in sorted(folder.iterdir()) if names.fullmatch(path.name) and path.is_file()]
    if not found:
        raise InputError(f"The dictionaries in {folder} need {what}: copy that file there as {usual}.")
    fitting = named_for(language) or [path for path in found if path not in named_for(other)] or found
    if len(fitting) > 1:
        raise InputError(
            f"{folder} holds {what} more than once ({', '.join(path.name for path in fitting)}): "
            "keep one, or one for each language with its code in the name."
        )
    return fitting[0]


def _check_fit(paths: list[Path], languages: tuple[str, str], symbols: list[list[str]], spaced: bool) -> None:
    """Another model's subwords, or the other language's, would load and spoil every translation."""
    made = {path: _pieces_made(path, spaced) for path in set(paths)}
    for path, language, side in zip(paths, languages, symbols, strict=True):
        # A joined dictionary holds the pieces of both languages' files.
        known, longer = coverage(side, set().union(*made.values()) if symbols[0] == symbols[1] else made[path])
        if known < LEAST_COVERAGE * longer:
            raise InputError(
                f"{path} makes {known:,} of the {longer:,} pieces in dict.{language}.txt: copy the subword model that "
                f"{language} was trained with into that folder, as {language}.{'model' if spaced else 'codes'}."
            )


def _pieces_made(path: Path, spaced: bool) -> set[str]:
    try:
        if not spaced:
            return BytePairs(path.read_bytes().decode()).merged
        loaded = processor(path.read_bytes())
        return set(loaded.id_to_piece(list(range(loaded.get_piece_size()))))
    except Unsupported as feature:
        raise InputError(f"{path} is {feature}, which mtloop cannot read: use the kind command.") from None
    except (ValueError, IndexError, RuntimeError):
        raise InputError(f"{path} is damaged, or not a subword model: copy it again.") from None
