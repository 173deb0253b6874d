"""Text and revisions as HTML. Streamlit reads strings as Markdown, so users' text reaches a page only through here."""

from collections.abc import Iterable, Mapping
from html import escape
from itertools import pairwise

from mtloop.harness.core.revision import Revision
from mtloop.harness.core.words import RAW, WordRule
from mtloop.harness.reports.formats import html_link


class Marked(str):
    """HTML that is already safe."""

    __slots__ = ()


def marked(revision: Revision, word: str = "", rule: WordRule = RAW) -> Marked:
    """Struck out, underlined or boxed, so that nothing rests on colour. `word` is bold where it was changed."""

    def changed(text: str) -> str:
        cuts = [at for start, end in rule.spans(text) if text[start:end] == word for at in (start, end)]
        pieces = (escape(text[start:end]) for start, end in pairwise([0, *cuts, len(text)]))
        return "".join(f"<b>{piece}</b>" if number % 2 else piece for number, piece in enumerate(pieces))

    parts = []
    for span in revision.spans:
        old = f"<del>{changed(span.old)}</del>" if span.old else ""
        if span.op == "keep":
            parts.append(escape(span.new))
        else:
            new = f"<ins>{changed(span.new)}</ins>" if span.new else ""
            parts.append(f"<mark>{old}▢</mark>" if span.op == "blank" else old + new)
    return Marked("".join(parts))


def link(text: str, address: str) -> Marked:
    return Marked(html_link(text, address))


def texts(named: Mapping[str, str | None]) -> str:
    """Those that there are."""
    rows = (
        f'<dt>{_safe(name)}</dt><dd dir="auto">{_safe(text)}</dd>' for name, text in named.items() if text is not None
    )
    return f'<dl class="mtloop-texts">{"".join(rows)}</dl>'


def paragraph(text: str, kind: str = "") -> str:
    return f'<p class="mtloop-{kind}">{_safe(text)}</p>'


def notes(lines: Iterable[str]) -> str:
    return f'<ul class="mtloop-notes">{"".join(f"<li>{escape(line)}</li>" for line in lines)}</ul>'


def _safe(text: str) -> str:
    return text if isinstance(text, Marked) else escape(text)
