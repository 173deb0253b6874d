"""The cell in which a table lists one segment's terms."""

import ast
import json
import re

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.protocol import Term
from mtloop.harness.data.aids.glossary import own_terms
from mtloop.harness.data.dataset import DataFile, check_texts

_ARROW = re.compile(r"=>|->|→|=")


def terms_in(cell: object, source: str, file: DataFile, place: str) -> tuple[Term, ...]:
    """Those that `source` holds. A cell is JSON, as a value or as text, or reads `space=Bereich; user=Benutzer`."""
    check_texts([cell if isinstance(cell, str) else None], file.path, place)
    try:
        listed = list(dict.fromkeys(map(_term, _entries(cell))))
    except (ValueError, TypeError, KeyError, IndexError, SyntaxError, RecursionError, MemoryError):
        raise InputError(
            f'Cannot read the terms at {place} of {file.path}: write them as {{"space": "Bereich"}}, '
            "or as space=Bereich; user=Benutzer."
        ) from None
    check_texts((text for term in listed for text in (term.source, term.target)), file.path, place)
    found = own_terms(listed, source, file.wanted[0])
    if len(found) < len(listed):
        file.doubt("segments with a term that is left out, as their source lacks it or it is listed twice", place)
    return found


def _entries(cell: object) -> list[object]:
    if isinstance(cell, str) and cell.lstrip().startswith(("{", "[")):
        try:
            cell = json.loads(cell)
        except ValueError:
            cell = ast.literal_eval(cell.strip())  # as pandas writes a dictionary to CSV
    if isinstance(cell, str):
        return [_ARROW.split(entry, 1) for entry in re.split(r"[;|\n]", cell) if entry.strip()]
    if isinstance(cell, dict):
        return list(cell.items())
    if isinstance(cell, list | tuple | None):  # the reader of JSON Lines gives an object as a tuple of its pairs
        return list(cell or ())
    raise TypeError(cell)


def _term(entry: object) -> Term:
    """From a pair, or an object with a source and a target. Of several targets, the first counts."""
    if isinstance(entry, tuple) and all(isinstance(pair, tuple) for pair in entry):
        entry = dict(entry)
    if isinstance(entry, dict):
        entry = entry["source"], entry["target"]
    if not isinstance(entry, list | tuple):
        raise TypeError(entry)
    source, target = entry
    texts = [str.strip(source), str.strip(target[0] if isinstance(target, list) else target)]
    if not all(texts):
        raise ValueError(entry)
    return Term(*texts)
