"""Text and revisions as HTML. Streamlit reads strings as Markdown, so users' text reaches a page only through here."""

from collections.abc import Iterable, Mapping
from html import escape

from mtloop.harness.core.revision import Revision


class Marked(str):
    """HTML that is already safe."""

    __slots__ = ()


def marked(revision: Revision) -> Marked:
    """Struck out, underlined or boxed, so that nothing rests on colour."""
    parts = []
    for span in revision.spans:
        old = f"<del>{escape(span.old)}</del>" if span.old else ""
        if span.op == "keep":
            parts.append(escape(span.new))
        else:
            new = f"<ins>{escape(span.new)}</ins>" if span.new else ""
            parts.append(f"<mark>{old}▢</mark>" if span.op == "blank" else old + new)
    return Marked("".join(parts))


def texts(named: Mapping[str, str | None]) -> str:
    """Those that there are."""
    rows = (
        f'<dt>{escape(name)}</dt><dd dir="auto">{text if isinstance(text, Marked) else escape(text)}</dd>'
        for name, text in named.items()
        if text is not None
    )
    return f'<dl class="mtloop-texts">{"".join(rows)}</dl>'


def paragraph(text: str, kind: str = "") -> str:
    return f'<p class="mtloop-{kind}">{escape(text)}</p>'


def notes(lines: Iterable[str]) -> str:
    return f'<ul class="mtloop-notes">{"".join(f"<li>{escape(line)}</li>" for line in lines)}</ul>'
