import gzip
from pathlib import Path

import pytest
from support.data_files import Read, refusal, tmx, unit, xliff

PAIR = [("en", "a"), ("de", "Grüße")]
BOMB = '<!ENTITY e0 "boom">' + "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 12))
FORMATS = {
    "a.tmx": lambda text: tmx([("en", text), ("de", "b")]),
    "a.xlf": lambda text: xliff(unit(text, "b")),
    "a.xml": lambda text: f'<dataset><doc id="d"><src lang="en"><seg id="1">{text}</seg></src></doc></dataset>',
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "iso-8859-1", "windows-1252"])
def test_xml_follows_its_own_declaration(encoding):
    content = tmx(PAIR, before=f'<?xml version="1.0" encoding="{encoding}"?>').encode(encoding)
    assert Read("a.tmx", content, encoding="koi8-r").pairs == [("a", "Grüße")]


def test_an_ordinary_doctype_is_fine_and_is_not_loaded():
    Path("tmx14.dtd").write_text("Loading this would be a syntax error.")
    doctype = f'<!DOCTYPE tmx SYSTEM "{Path("tmx14.dtd").resolve()}">'
    assert Read("a.tmx", tmx(PAIR, before=doctype)).pairs == [("a", "Grüße")]
    assert "undefined &e;" in refusal("a.tmx", tmx([("en", "&e;")], before=doctype))


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize(
    ("declarations", "text", "said"),
    [
        ('<!ENTITY e SYSTEM "secret.txt">', "&e;", "declares the entity e"),
        ('<!ENTITY % e SYSTEM "secret.txt">%e;', "a", "declares the entity e"),
        (BOMB, "&e11;", "declares the entity e0"),
        ("", "<g>" * 100_000 + "</g>" * 100_000, "nested over 100 deep"),
        ("", "a" * 6_000_000, "over 5,000,000 bytes"),
        ("", "a & b", "not well-formed XML"),
        ("", "&nbsp;", "'nbsp' not defined, line 1"),
    ],
    ids=["file", "parameter", "bomb", "deep", "long", "ampersand", "undefined"],
)
def test_hostile_or_broken_xml_is_refused(name, declarations, text, said):
    Path("secret.txt").write_text("hidden")
    doctype = declarations and f"<!DOCTYPE root [{declarations}]>"
    message = refusal(f"{name}.gz", gzip.compress((doctype + FORMATS[name](text)).encode(), 1))
    assert said in message
    assert "hidden" not in message


def test_a_bomb_in_the_roots_attribute_is_refused():
    assert "entit" in refusal("a.tmx", f'<!DOCTYPE tmx [{BOMB}]><tmx version="&e11;"/>')


@pytest.mark.parametrize("name", FORMATS)
def test_a_cut_file_is_refused(name):
    assert "not well-formed" in refusal(name, FORMATS[name]("a")[:-5])


def test_a_large_embedded_original_is_passed_over():
    header = f"<header><internal-file>{'A' * 12_000_000}</internal-file></header><body>"
    assert Read("a.sdlxliff", xliff(unit("a", "b")).replace("<body>", header)).pairs == [("a", "b")]


def test_other_xml_is_refused():
    assert "root <html>" in refusal("a.xml", "<html/>")


@pytest.mark.parametrize("units", [1, 1000])
def test_a_namespace_that_is_no_uri_is_harmless_and_hides_no_fault(units):
    content = xliff(unit("a", "b") * units, namespaces='xmlns:v="NOTE: see the manual"')
    assert Read("a.xlf", content).pairs == [("a", "b")] * units
    for broken in (content[:-5], content.replace("</body>", "</bod>"), content.replace("</body>", "<w:a/></body>")):
        assert "not well-formed" in refusal("a.xlf", broken)


@pytest.mark.parametrize("written", ["&#x1E;", "&#30;", "\x1e"])
def test_a_control_character_is_named_with_its_unit_and_the_advice_works(written):
    contents = {
        "a.tmx": tmx(*[PAIR] * 999, [("en", f"E{written}mail"), ("de", "b")]),
        "a.xlf": xliff(unit("a", "b") * 999 + unit(f"E{written}mail", "b")),
    }
    for name, content in contents.items():
        assert "U+001E in unit 1000, on line 1, and XML forbids it: remove it" in refusal(name, content)
        assert Read(name, content.replace(written, "")).pairs[-1] == ("Email", "b")
