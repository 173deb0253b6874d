import re

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from mtloop.harness.reports.formats import as_latex, as_markdown
from mtloop.harness.reports.tables import Table, key_text

cells = st.text("a \\`*_[]()<>|&~$%#{}^!-;:", min_size=1).filter(lambda cell: cell == cell.strip())


@given(cells)
def test_a_cell_stays_text_in_markdown_and_latex(cell):
    tables = [Table("Title", [key_text("System", "system")], [[{"system": cell}]])]
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(as_markdown(tables, []))
    inner = tokens[[token.type for token in tokens].index("td_open") + 1].children
    assert [(token.type, token.content) for token in inner] == [("text", cell)]
    row = as_latex(tables, []).partition("\\midrule\n")[2].partition(" \\\\\n")[0]
    assert not set(re.sub(r"\\text[a-z]+\{\}|\\[&%$#_{}]|\{[\[*]?\}", "", row)) & set("\\&%$#_{}~^<>|[*")
