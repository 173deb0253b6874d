"""WMT's test sets until 2020. No parser takes them: attributes repeat, and & and < stand bare in the text."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from xml.sax.saxutils import unescape

from mtloop.harness.core.errors import InputError
from mtloop.harness.data.dataset import DataFile, Placed
from mtloop.harness.data.lines import MAX_ROW_CHARACTERS, whole_lines
from mtloop.harness.data.markup.aligning import Text, aligned
from mtloop.harness.data.markup.partners import ROLES, files_of

_TAG = re.compile(r"<(/?(?:seg|doc|srcset|refset|tstset))(\s[^<>]*+)?>", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"""(?<!\w)(\w++)\s*+=\s*+(?:"([^"]*)"|'([^']*)'|([^\s/]+))""")
_QUOTES = {"&quot;": '"', "&apos;": "'"}

_Tag = tuple[str, dict[str, str], str]  # its name, its attributes, and a segment's text


def read(file: DataFile) -> Placed:
    file.account.format = "WMT SGML"
    file.take_only(ROLES.values())
    files = files_of(file, lambda path: _first_set(path, file.encoding))
    texts = chain.from_iterable(_texts(path, role, file.encoding) for role, path in files.items())
    yield from aligned(texts, file, {}, complete=True)


def _first_set(path: Path, encoding: str) -> tuple[str, dict[str, str]]:
    name, attributes, _ = next(_tags(path, encoding), ("", {}, ""))
    if name not in ROLES:
        raise InputError(f"{path} does not begin with <srcset>, <refset> or <tstset>: give a file in WMT's SGML.")
    return ROLES[name], attributes


def _texts(path: Path, role: str, encoding: str) -> Iterator[Text]:
    document, author, of_set, count, closed = "", "", "", 0, False
    for name, attributes, text in _tags(path, encoding):
        closed = name.removeprefix("/") in ROLES and name.startswith("/")
        if name in ROLES:
            of_set = attributes.get("refid") or attributes.get("sysid", "")
        elif name == "doc":
            document, count = attributes.get("docid", ""), 0
            author = "" if role == "source" else of_set or attributes.get("sysid", "")
        elif name == "seg":
            count += 1
            yield Text(document, attributes.get("id", str(count)), role, author, document, text)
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
