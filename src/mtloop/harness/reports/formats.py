"""Tables as plain text, Markdown, LaTeX and HTML. Whatever a cell holds stays text."""

import re
from collections.abc import Sequence
from html import escape
from typing import TYPE_CHECKING, Any
from unicodedata import east_asian_width

from mtloop.harness.reports.tables import AnyTable, Column

if TYPE_CHECKING:
    from rich.console import Console

_LONGEST_UNBROKEN = 29  # characters of a cell that stays on one line
_WRAPPED_WIDTH = 16  # the least for a longer one
_GAP = 2  # between columns
_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[*"},  # at the start of a row, \\ would take them as its own
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "–": "--",
    "≤": r"$\leq$",
}


def as_text(table: AnyTable, console: "Console | None" = None) -> str:
    """With no title. It is as wide as it needs to be, so no figure is ever cut. By default it has no styles."""
    from rich import box
    from rich.console import Console
    from rich.table import Table

    console = console or Console(width=10_000, markup=False, emoji=False, color_system=None, force_jupyter=False)
    drawing = Table(box=box.HORIZONTALS, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for column in table.shown:
        drawing.add_column(printable(column.heading), justify="left" if column.left else "right")
    for rows in table.cells():
        for row in rows:
            drawing.add_row(*map(printable, row))
        drawing.add_section()
    with console.capture() as drawn:
        console.print(drawing)
    return "\n".join(line.rstrip() for line in drawn.get().splitlines())


def printable(line: str) -> str:
    """A terminal would obey control characters."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], line)


def as_markdown(tables: Sequence[AnyTable], notes: Sequence[str]) -> str:
    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join(map(_markdown_text, cells))} |"

    parts = []
    for table in tables:
        rule = "|" + "".join(":--|" if column.left else "--:|" for column in table.shown)
        rows = [line(row) for section in table.cells() for row in section]
        parts += [f"### {_markdown_text(table.title)}", "\n".join([line(_headings(table)), rule, *rows])]
    return "\n\n".join([*parts, "\n".join(f"- {_markdown_text(note)}" for note in notes)]) + "\n"


def as_latex(tables: Sequence[AnyTable], notes: Sequence[str]) -> str:
    def line(cells: Sequence[str]) -> str:
        return " & ".join(re.sub(r"(^| )-(?=\d)", r"\1$-$", _latex_text(cell)) for cell in cells) + r" \\"

    lines = [r"% Needs \usepackage{booktabs}.", *(f"% {_one_line(note)}" for note in notes)]
    for table in tables:
        alignment = "".join("l" if column.left else "r" for column in table.shown)
        lines += ["", r"\begin{table*}", r"\centering\small", rf"\begin{{tabular}}{{{alignment}}}", r"\toprule"]
        lines.append(line(_headings(table)))
        for section in table.cells():
            lines += [r"\midrule", *map(line, section)]
        lines += [r"\bottomrule", r"\end{tabular}", rf"\caption{{{_latex_text(table.title)}.}}", r"\end{table*}"]
    return "\n".join(lines) + "\n"


def as_html(table: AnyTable) -> str:
    """A fragment. It says how many characters wide it is, so that the style sheet can fold it where they do not fit."""

    def cell(tag: str, column: Column[Any], text: str, address: str | None = None) -> str:
        kind = "number" if not column.left else "text short" if len(text) <= _LONGEST_UNBROKEN else "text"
        content = html_link(text, address) if address and text else escape(text)
        return f'<{tag} class="{kind}" dir="auto" data-heading="{escape(column.heading)}">{content}</{tag}>'

    def row(line: object) -> str:
        cells = (cell("td", one, one.cell(line), one.link(line) if one.link else None) for one in table.shown)
        return f"<tr>{''.join(cells)}</tr>"

    bodies = "".join(f"<tbody>{''.join(map(row, lines))}</tbody>" for lines in table.sections if lines)
    headings = "".join(cell("th", column, column.heading) for column in table.shown)
    head = f"<caption>{escape(table.title)}</caption><thead><tr>{headings}</tr></thead>"
    return f'<div class="mtloop-table" style="--needs: {_width(table)}ch"><table>{head}{bodies}</table></div>'


def html_link(text: str, address: str) -> str:
    return f'<a href="{escape(address)}">{escape(text)}</a>'


def _width(table: AnyTable) -> int:
    """At its narrowest, with headings and long cells wrapped."""

    def of_text(text: str) -> int:
        wide = sum(east_asian_width(character) in "WF" for character in text)
        return len(text) + wide if len(text) <= _LONGEST_UNBROKEN else _WRAPPED_WIDTH

    rows = [row for section in table.cells() for row in section]
    columns = zip(_headings(table), *rows, strict=True)
    return sum(max(map(of_text, [*heading.split(), *cells]), default=0) + _GAP for heading, *cells in columns)


def _headings(table: AnyTable) -> list[str]:
    return [column.heading for column in table.shown]


def _one_line(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]", " ", text)


def _markdown_text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", _one_line(text))


def _latex_text(text: str) -> str:
    return "".join(_LATEX.get(character, character) for character in _one_line(text).replace("--", "-\0-")).replace(
        "\0", "{}"
    )
