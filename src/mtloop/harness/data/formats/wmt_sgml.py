"""WMT's test sets until 2020. No parser takes them: attributes repeat, and & and < stand bare in the text.

A set is several files: newstest2019-ende-src.en.sgm goes with newstest2019-ende-ref.de.sgm.
"""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from xml.sax.saxutils import unescape

from mtloop.harness.core.errors import InputError
from mtloop.harness.data.dataset import DataFile, Languages, Placed, listed
from mtloop.harness.data.formats.wmt_xml import SegmentText, matched
from mtloop.harness.data.language_tags import language_of
from mtloop.harness.data.lines import MAX_ROW_CHARACTERS, whole_lines

_ROLES = {"srcset": "source", "refset": "reference", "tstset": "draft"}
_TAG = re.compile(r"<(/?(?:seg|doc|srcset|refset|tstset))(\s[^<>]*+)?>", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"""(?<!\w)(\w++)\s*+=\s*+(?:"([^"]*)"|'([^']*)'|([^\s/]+))""")
_QUOTES = {"&quot;": '"', "&apos;": "'"}
_NAME = re.compile(r"(?P<set>.+)[-.](?P<side>src|ref)\.(?P<language>[a-z]{2,3})\.sgml?(\.gz)?")
_PAIR_IN_NAME = re.compile(r"\.([a-z]{2})-[a-z]{2}\.sgml?(\.gz)?$")

_Tag = tuple[str, dict[str, str], str]  # its name, its attributes, and a segment's text


def read(file: DataFile) -> Placed:
    files = _files_of(file)
    texts = chain.from_iterable(_texts(path, role, file.encoding) for role, path in files.items())
    yield from matched(texts, file, {}, complete=True)


def _first_set(path: Path, encoding: str) -> tuple[str, dict[str, str]]:
    """The file's role, and the attributes of its set."""
    name, attributes, _ = next(_tags(path, encoding), ("", {}, ""))
    if name not in _ROLES:
        raise InputError(f"{path} does not begin with <srcset>, <refset> or <tstset>: give a file in WMT's SGML.")
    return _ROLES[name], attributes


def _texts(path: Path, role: str, encoding: str) -> Iterator[SegmentText]:
    document, author, of_set, count, closed = "", "", "", 0, False
    for name, attributes, text in _tags(path, encoding):
        closed = name.removeprefix("/") in _ROLES and name.startswith("/")
        if name in _ROLES:
            of_set = attributes.get("refid") or attributes.get("sysid", "")
        elif name == "doc":
            document, count = attributes.get("docid", ""), 0
            author = "" if role == "source" else of_set or attributes.get("sysid", "")
        elif name == "seg":
            count += 1
            yield SegmentText(document, attributes.get("id", str(count)), role, author, document, text)
    if not closed:
        raise InputError(f"{path} ends before its set is closed: copy it again.")


def _tags(path: Path, encoding: str) -> Iterator[_Tag]:
    segment: dict[str, str] | None = None
    text, opened_at = "", 0
    for number, line in enumerate(whole_lines(path, encoding), 1):
        at = 0
        for found in _TAG.finditer(line):
            name, written = found[1].lower(), found[2] or ""
            if segment is not None:
                if name != "/seg":
                    raise _unclosed(opened_at, path)
                yield "seg", segment, unescape(text + line[at : found.start()], _QUOTES).replace("\r\n", "\n").strip()
                segment = None
            elif name == "seg" and not written.endswith("/"):
                segment, text, opened_at = _attributes(written), "", number
            elif name == "/seg":
                raise InputError(f"Line {number} of {path} closes a <seg> that is not open: mend its tags.")
            else:
                yield name, _attributes(written), ""
            at = found.end()
        if segment is not None and len(text := text + line[at:]) > MAX_ROW_CHARACTERS:
            break
    if segment is not None:
        raise _unclosed(opened_at, path)


def _attributes(written: str) -> dict[str, str]:
    """Of a repeated one the first counts: submissions put their own sysid before the source's."""
    return {name.lower(): "".join(value).strip() for name, *value in reversed(_ATTRIBUTE.findall(written))}


def _unclosed(line: int, path: Path) -> InputError:
    return InputError(f"The <seg> on line {line} of {path} is not closed: add </seg>.")


def _files_of(file: DataFile) -> dict[str, Path]:
    """Each role's file: the one given, those that --column names, and those that WMT's naming finds beside them."""
    role, attributes = _first_set(file.path, file.encoding)
    if role in file.columns:
        raise InputError(f"{file.path} is itself the {role}: drop --column {role}.")
    files = {role: file.path} | {other: _beside(name, file.path) for other, name in file.columns.items()}
    for missing, side in (("source", "src"), ("reference", "ref")):
        if missing not in files and (found := _partner(files, side, attributes.get("setid", ""), file)):
            files[missing] = found
    stated = [_languages(path, role, _first_set(path, file.encoding)[1]) for role, path in files.items()]
    source, target = (_least_fitting([one[side] for one in stated], file.wanted[side]) for side in (0, 1))
    file.declare((source, target))
    if not file.fits((source, target)):
        raise file.other_languages()
    if "source" not in files:
        raise InputError(f"{file.path} has only a {role}, and no source lies beside it: give --column source=FILE.")
    for role in _ROLES.values():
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
