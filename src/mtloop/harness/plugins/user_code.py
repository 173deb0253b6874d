"""Finds a user's class or function by FILE.py:name or package.module:name, and explains its faults."""

import ast
import hashlib
import importlib
import inspect
import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from itertools import accumulate
from numbers import Real
from pathlib import Path
from types import ModuleType
from typing import Any

from mtloop.harness.core.errors import InputError

_LARGEST = 1e15
_NOT_THEIRS = (str(Path(__file__).parents[2]), sys.prefix, sys.base_prefix)


def find_class(address: str) -> tuple[Any, dict[str, str]]:
    """The class, and what identifies this version of it."""
    home, _, name = address.rpartition(":")
    if not home or not name:
        raise InputError(f"{address!r} names no class: write FILE.py:Class or package.module:Class.")
    with blaming(home):
        module = _from_file(home) if home.lower().endswith(".py") else _imported(home)
    try:
        found = reduce(getattr, name.split("."), module)
    except AttributeError:
        classes = [key for key, one in vars(module).items() if getattr(one, "__module__", None) == module.__name__]
        raise InputError(
            f"{home} has no {name}: choose from {', '.join(classes) or 'what you define there'}."
        ) from None
    if not callable(found):
        raise InputError(f"{name} in {home} is no class: name a class, or a function that makes the object.")
    return found, _origin(name, module.__file__)


def origin_of(given: object) -> dict[str, str]:
    """As `find_class` gives it, for a function or an object that the user hands over."""
    code = given if inspect.isroutine(given) else type(given)
    return _origin(code.__name__, getattr(inspect.getmodule(code), "__file__", None))


def is_sound_number(value: object) -> bool:
    """One whose sums stay finite."""
    return isinstance(value, Real) and abs(float(value)) <= _LARGEST


def _origin(name: str, path: str | None) -> dict[str, str]:
    file = Path(path or "")
    return {"class": name, "sha256": hashlib.sha256(file.read_bytes()).hexdigest()} if file.is_file() else {}


@contextmanager
def blaming(name: str, when: str = "to load") -> Iterator[None]:
    """Whatever a user's code raises becomes one sentence, with the last line of theirs that ran."""
    try:
        yield
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        frames = [one for one in traceback.extract_tb(error.__traceback__) if os.path.isfile(one.filename)]
        theirs = [one for one in frames if not one.filename.startswith(_NOT_THEIRS)]
        place = f" at line {theirs[-1].lineno} of {Path(theirs[-1].filename).name}" if theirs else ""
        said = " ".join(str(error).split())[:500].rstrip(".")
        raise InputError(f"{name} failed {when}{place} ({type(error).__name__}: {said}): correct it.") from error


def _from_file(name: str) -> ModuleType:
    path = Path(name).expanduser().resolve()
    if not path.is_file():
        raise InputError(f"There is no file {name}: check the path.")
    source = path.read_bytes()
    # A file runs once however often it is named, anew when it changes, and never stands in for a library.
    key = f"{path.stem}_{hashlib.sha256(bytes(path) + source).hexdigest()[:12]}"
    if key not in sys.modules:
        _look_in(str(path.parent))  # for the modules beside it
        _refuse_namesakes(path, path.parent, {path})
        module = sys.modules[key] = ModuleType(key)
        module.__file__ = str(path)
        try:
            exec(compile(source, path, "exec"), vars(module))
        except BaseException:
            del sys.modules[key]
            raise
    return sys.modules[key]


def _refuse_namesakes(file: Path, folder: Path, seen: set[Path]) -> None:
    """A process has one module of each name, so two copies of a project would both run the first one's code."""
    for name in _imports(file, folder):
        if not (own := _module_in(folder, name)) or own in seen:
            continue
        seen.add(own)
        loaded = getattr(sys.modules.get(name), "__file__", None)
        found = (
            Path(loaded).resolve() if loaded else next(filter(None, (_module_in(Path(at), name) for at in sys.path)))
        )
        if found == own:
            _refuse_namesakes(own, folder, seen)
        elif not str(found).startswith(_NOT_THEIRS):
            raise InputError(
                f"{file} imports {name}, and would get {found} in place of {own}: "
                "rename one of them, or run one in a process of its own."
            )


def _imports(file: Path, folder: Path) -> Iterator[str]:
    """Those inside functions too, which run only once every system is known. Some of the names are no modules."""
    try:
        nodes = ast.walk(ast.parse(file.read_bytes()))
    except SyntaxError:  # Python reports it, if the file is ever run
        return
    package = file.parent.relative_to(folder).parts if file.is_relative_to(folder) else ()
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            home: list[str] = []
            if isinstance(node, ast.ImportFrom):
                home = [*(package[: len(package) + 1 - node.level] if node.level else ()), *filter(None, [node.module])]
            for alias in node.names:
                yield from accumulate(".".join([*home, alias.name]).split("."), "{}.{}".format)


def _module_in(folder: Path, name: str) -> Path | None:
    stem = folder.joinpath(*name.split("."))
    return next((one.resolve() for one in (stem / "__init__.py", stem.with_suffix(".py")) if os.path.isfile(one)), None)


def _imported(name: str) -> ModuleType:
    _look_in(os.getcwd())
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise
        raise InputError(f"There is no module {name}: install it, or give its file as FILE.py:Class.") from None


def _look_in(folder: str) -> None:
    if folder not in sys.path:
        sys.path.append(folder)
    importlib.invalidate_caches()
