"""The manual's links lead somewhere, and so do the code's pointers to it."""

import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parent.parent
INDEX = ROOT / "docs/README.md"
MANUAL = sorted((ROOT / "docs").rglob("*.md"))
PAGES = [ROOT / "README.md", *MANUAL, *sorted((ROOT / "src").rglob("*.md"))]
CODE_SUFFIXES = {".py", ".toml", ".md", ".sh", ".js", ".html"}


def parse(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text("utf-8"))


def anchors(page):
    """The names that GitHub gives to the page's headings."""
    tokens = parse(page)
    headings = [tokens[at + 1] for at, token in enumerate(tokens) if token.type == "heading_open"]
    titles = ["".join(child.content for child in heading.children) for heading in headings]
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def links(page):
    """The file and the anchor of each relative link and image."""
    children = [child for token in parse(page) for child in token.children or ()]
    addresses = [child.attrGet("href") or child.attrGet("src") for child in children]
    relative = [url for url in map(urlsplit, filter(None, addresses)) if not url.scheme]
    return [((page.parent / unquote(url.path or page.name)).resolve(), url.fragment) for url in relative]


def broken_links(page):
    return [
        (file.name, anchor)
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_anchors_and_images_resolve(page):
    assert broken_links(page) == []


def test_each_kind_of_broken_link_is_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# The `p` value's use\n\n[good](#the-p-values-use) [web](https://example.org/x) `[code](no.md)`\n\n"
        "| a |\n|---|\n| [file](gone.md) [anchor](page.md#gone) ![image](gone.png) |\n"
    )
    assert broken_links(page) == [("gone.md", ""), ("page.md", "gone"), ("gone.png", "")]


def test_the_index_lists_every_page():
    listed = {file for file, _ in links(INDEX)}
    assert [page.name for page in MANUAL if page != INDEX and page.resolve() not in listed] == []


def test_every_page_that_the_code_names_exists():
    below = [file for folder in ("src", "tests", "recipes") for file in (ROOT / folder).rglob("*")]
    files = [ROOT / "Makefile", ROOT / "pyproject.toml", ROOT / ".ci/run"]
    files += [file for file in below if file.suffix in CODE_SUFFIXES]
    named = [
        (file.relative_to(ROOT).as_posix(), page)
        for file in files
        for page in re.findall(r"\bdocs/[\w/-]+\.md", file.read_text("utf-8"))
    ]
    assert named
    assert [(file, page) for file, page in named if not (ROOT / page).is_file()] == []
