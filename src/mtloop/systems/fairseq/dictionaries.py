"""A checkpoint's vocabulary, from the dictionaries and the subword model that lie beside it."""

import re
from pathlib import Path

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.systems.fairseq.checkpoint import Checkpoint
from mtloop.systems.models.byte_pairs import GOES_ON, BytePairs
from mtloop.systems.models.dictionary import Dictionaries, DictionaryVocabulary, Side
from mtloop.systems.models.sentence_pieces import processor
from mtloop.systems.models.unsupported import Unsupported
from mtloop.systems.models.vocabularies import vocabulary_of
from mtloop.systems.models.vocabulary import Specials

SPECIALS = Specials(start=2, end=2, unknown=3)
_UNLISTED = 4  # <s>, <pad>, </s> and <unk> come before the file's lines
_LINE = re.compile(r"(.+) -?\d+(?: #fairseq:overwrite)?", re.DOTALL)
_NO_TEXT = re.compile(r"<s>|<pad>|</s>|<unk>|madeupword\d+")
_SENTENCEPIECE = (re.compile(r".*\.(model|spm)"), "a SentencePiece model", "sentencepiece.bpe.model")
_CODES = (re.compile(r"(.*[._-])?(bpe)?codes?([._-][\w-]+)?"), "byte-pair codes", "bpecodes")


def read_vocabulary(checkpoint: Checkpoint, pair: Pair) -> DictionaryVocabulary:
    folder, languages = checkpoint.path.parent, checkpoint.languages(pair)
    symbols = [_symbols(folder / f"dict.{language}.txt") for language in languages]
    _check_sizes(checkpoint, languages, symbols)
    every = {symbol for side in symbols for symbol in side if symbol}
    spaced = sum(symbol.startswith("▁") for symbol in every) > sum(symbol.endswith(GOES_ON) for symbol in every)
    subwords = [b"", b""]
    if spaced or any(symbol.endswith(GOES_ON) for symbol in every):
        paths = [_subword_file(folder, language, *(_SENTENCEPIECE if spaced else _CODES)) for language in languages]
        subwords = [path.read_bytes() for path in paths]
        _check_fit(paths, every, spaced)
    source, target = (
        Side(symbols=side, subwords=model, language=language)
        for side, model, language in zip(symbols, subwords, (pair.source, pair.target), strict=True)
    )
    return vocabulary_of(
        Dictionaries(pieces="sentencepiece" if spaced else "moses", source=source, target=target, specials=SPECIALS)
    )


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


def _subword_file(folder: Path, language: str, names: re.Pattern[str], what: str, usual: str) -> Path:
    """The file that names the language, or else the only one."""
    found = [path for path in sorted(folder.iterdir()) if names.fullmatch(path.name) and path.is_file()]
    own = [path for path in found if re.search(rf"(?<![a-z]){re.escape(language)}(?![a-z])", path.name)]
    if not found:
        raise InputError(f"The dictionaries in {folder} need {what}: copy that file there as {usual}.")
    if len(own or found) > 1:
        raise InputError(
            f"{folder} holds {what} more than once ({', '.join(path.name for path in own or found)}): "
            "keep one, or one for each language with its code in the name."
        )
    return (own or found)[0]


def _check_fit(paths: list[Path], symbols: set[str], spaced: bool) -> None:
    """Another model's subwords would load, and spoil every translation."""
    made = set()
    for path in set(paths):
        try:
            if spaced:
                loaded = processor(path.read_bytes())
                made |= set(loaded.id_to_piece(list(range(loaded.get_piece_size()))))
            else:
                made |= BytePairs(path.read_bytes().decode()).merged
        except Unsupported as feature:
            raise InputError(f"{path} is {feature}, which mtloop cannot read: use the kind command.") from None
        except (ValueError, IndexError, RuntimeError):
            raise InputError(f"{path} is damaged, or not a subword model: copy it again.") from None
    longer = {symbol for symbol in symbols if len(symbol.removesuffix(GOES_ON)) > 1}
    if len(longer & made) < 0.9 * len(longer):
        raise InputError(
            f"{paths[0]} makes {len(longer & made):,} of the {len(longer):,} pieces in the dictionaries beside it: "
            "copy the subword model that the checkpoint was trained with."
        )
