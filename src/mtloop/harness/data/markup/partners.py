"""An SGML test set is several files: newstest2019-ende-src.en.sgm goes with newstest2019-ende-ref.de.sgm."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from mtloop.harness.core.errors import InputError
from mtloop.harness.data.dataset import DataFile, Languages, listed
from mtloop.harness.data.language_tags import language_of

ROLES = {"srcset": "source", "refset": "reference", "tstset": "draft"}

_NAME = re.compile(r"(?P<set>.+)[-.](?P<side>src|ref)\.(?P<language>[a-z]{2,3})\.sgml?(\.gz)?")
_PAIR_IN_NAME = re.compile(r"\.([a-z]{2})-[a-z]{2}\.sgml?(\.gz)?$")

Peek = Callable[[Path], tuple[str, dict[str, str]]]  # a file's role, and the attributes of its set


def files_of(file: DataFile, peek: Peek) -> dict[str, Path]:
    """Each role's file: the one given, those that --column names, and those that WMT's naming finds beside them."""
    role, attributes = peek(file.path)
    if role in file.columns:
        raise InputError(f"{file.path} is itself the {role}: drop --column {role}.")
    files = {role: file.path} | {other: _beside(name, file.path) for other, name in file.columns.items()}
    for missing, side in (("source", "src"), ("reference", "ref")):
        if missing not in files and (found := _partner(files, side, attributes.get("setid", ""), file)):
            files[missing] = found
    stated = [_languages(path, role, peek(path)[1]) for role, path in files.items()]
    source, target = (_least_fitting([one[side] for one in stated], file.wanted[side]) for side in (0, 1))
    file.declare((source, target))
    if not file.fits((source, target)):
        raise file.other_languages()
    if "source" not in files:
        raise InputError(f"{file.path} has only a {role}, and no source lies beside it: give --column source=FILE.")
    for role in ROLES.values():
        if role in files:
            file.note(f"The {role} is in {files[role]}.")
    return files


def _beside(name: str, path: Path) -> Path:
    return path.parent / name if not Path(name).exists() and (path.parent / name).exists() else Path(name)


def _partner(files: dict[str, Path], side: str, set_name: str, file: DataFile) -> Path | None:
    """An only candidate in another language is given too, so that the refusal can name the right pair."""
    source, target = file.wanted
    wanted, own = source if side == "src" else target, None
    known = files.get("source") or files.get("reference")
    if known is None:  # a system's output is named after the system
        sets = [f"{set_name}-{source}{target}", f"{set_name}-{target}{source}", set_name]
    elif found := _NAME.fullmatch(known.name):
        sets, own = [found["set"]], language_of(found["language"])
    else:
        return None
    for name in sets:
        others = {code: path for code, path in _sides((known or file.path).parent, name, side) if code != own}
        if wanted in others or len(others) == 1:
            return others.get(wanted) or others.popitem()[1]
        if others:
            raise InputError(f"The files beside {file.path} are in {listed(others)}, not {wanted}: check --pair.")
    return None


def _sides(folder: Path, set_name: str, side: str) -> Iterator[tuple[str, Path]]:
    for path in sorted(folder.glob("*.sgm*")):
        if (found := _NAME.fullmatch(path.name)) and found.group("set", "side") == (set_name, side):
            yield language_of(found["language"]) or "", path


def _languages(path: Path, role: str, attributes: dict[str, str]) -> Languages:
    """srclang is mostly "any", so the name often knows more."""
    named = language_of(found["language"]) if (found := _NAME.fullmatch(path.name)) else None
    if role == "source":
        return named or language_of(attributes.get("srclang")), None
    source = language_of(found[1]) if (found := _PAIR_IN_NAME.search(path.name)) else None
    return source, named or language_of(attributes.get("trglang"))


def _least_fitting(languages: list[str | None], wanted: str) -> str | None:
    stated = [language for language in languages if language]
    return next((language for language in stated if language != wanted), stated[0] if stated else None)
