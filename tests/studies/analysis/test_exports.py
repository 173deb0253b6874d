"""A study's translations as TMX and XLIFF, held to translate-toolkit's readers."""

import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from support.studying import POST_EDIT, SCRATCH, Script, create, study_file
from translate.storage.tmx import tmxfile
from translate.storage.xliff import xlifffile
from translate.storage.xliff2 import Xliff2File

from mtloop.harness.core.languages import Pair
from mtloop.harness.data.dataset import Translation
from mtloop.harness.data.export import document, respelled

READERS = {"tmx": tmxfile, "xliff": xlifffile, "xliff2": Xliff2File}
NAMES = "participant", "condition", "segment"
ODD = 'Ein <b>Hund</b> &amp; ]]> "er" bellt  😀'


def units(content, form):
    return READERS[form].parsestring(content).units


def properties(unit, form):
    if form == "xliff":
        return [unit.getnotes(name) for name in NAMES]
    if form == "tmx":
        return [unit.xmlelement.findtext(f"prop[@type='x-{name}']") for name in NAMES]
    return [unit.getunitelement().findtext(f"{{*}}notes/{{*}}note[@category='{name}']") for name in NAMES]


@pytest.fixture
def work(links, command):
    """What P01 and P03 accepted. All three practise first, and P02 withdraws."""
    conditions = [SCRATCH | {"name": "by <hand> & eye"}, POST_EDIT]
    accepted = []
    for number, link in enumerate(links(conditions, participants=3, tables=[("practice", {"source": "Try it."})]), 1):
        person = Script(link)
        while (state := person.to_editor())["kind"] != "done":
            person.write(text := f"{ODD} {number} {state['kind']} {state['position']}")
            if state["kind"] == "segment" and number != 2:
                condition = next(one["name"] for one in conditions if one["task"] == state["task"])
                accepted.append([f"P0{number}", condition, re.search(r"\d", state["source"])[0], state["source"], text])
    assert (command("study withdraw P02").status, len(accepted)) == (0, 4)
    return sorted(accepted, key=lambda row: (row[0], row[2]))


@pytest.mark.also_on_postgresql
def test_each_accepted_text_is_there_with_who_made_it_and_how(work, command):
    for form in READERS:
        outcome = command("study export --format", form)
        found = units(outcome.out.encode(), form)
        assert [[*properties(unit, form), unit.source, unit.target] for unit in found] == work
        assert (len({unit.getid() for unit in found}), outcome.err) == (4, "")
        assert command("export --format", form).out == outcome.out


@pytest.mark.slow
@pytest.mark.also_on_postgresql
def test_our_own_reader_takes_the_files_back(work, command):
    for form in READERS:
        command("study export --format", form, "--output", file := f"{form}.{'tmx' if form == 'tmx' else 'xlf'}")
        read = [(row["source"], row["reference"]) for row in command("data show --json", file).rows]
        assert read == [(source, text) for *_, source, text in work]


@pytest.mark.slow
@pytest.mark.also_on_postgresql
def test_the_suffix_chooses_the_format_and_no_file_is_overwritten(work, command):
    for number, words in enumerate(("study export", "export")):
        for suffix, form in (("tmx", "tmx"), ("XLF", "xliff"), ("xliff", "xliff")):
            assert "4 translations" in command(words, f"--output {number}.{suffix}").err
            assert Path(f"{number}.{suffix}").read_bytes() == command(words, "--format", form).out.encode()
        command(words, f"--format xliff2 --output {number}-2.xlf")
        assert etree.parse(f"{number}-2.xlf").getroot().get("version") == "2.0"
        assert "new file" in command(words, "--output 0.tmx").refusal


@pytest.mark.also_on_postgresql
def test_what_is_no_translation_is_refused(command, write):
    files = "--source", write("a.en", ["A"]), "--draft", write("a.mt", ["B"]), "--reference", write("a.de", ["C"])
    assert command("replay --system draft", *files).status == 0
    assert "no study" in command("export --output a.tmx").refusal
    create(study_file([SCRATCH]))
    for words in ("study export --by event", "study export --for-rating", "export --by round"):
        assert "leave out --by" in command(words, "--output a.tmx").refusal
    for words in ("study export", "export"):
        assert "no finished translation" in command(words, "--output a.tmx").refusal
    assert not Path("a.tmx").exists()


@pytest.mark.also_on_postgresql
def test_a_character_that_xml_forbids_is_shown_and_told_of(links, command, write):
    """Only a source can hold one, as the editor takes none."""
    person = Script(links([SCRATCH], segments=1, tables=[("texts", {"source": write("odd.en", ["A\vdog\x01\t."])})])[0])
    while person.to_editor()["kind"] != "done":
        person.write("Ein Hund.")
    for form in ("tmx", "xliff"):
        outcome = command("study export --format", form)
        assert units(outcome.out.encode(), form)[1].source == "A[U+000B]dog[U+0001]\t."
        assert "1 of the translations, first in P01-2" in outcome.err
    outcome = command("study export --format xliff2")
    assert ('>A<cp hex="000B"/>dog<cp hex="0001"/>\t.</source>' in outcome.out, outcome.err) == (True, "")


@pytest.mark.parametrize("form", READERS)
@given(text=st.text(st.sampled_from(" \t\r\n<&>\"'a\0\v\x1f\x7f\x85\u2028\ud800\ufffe\uffff😀") | st.characters()))
def test_any_text_comes_back_or_is_told_of(form, text):
    translations = [Translation("P01", "P01-1", text, text, {"participant": "P01"})]
    content = document(translations, Pair("en", "de"), form).encode()
    sides = list(etree.fromstring(content).iter("seg", "{*}source", "{*}target"))
    read = [(side.text or "") + "".join(chr(int(cp.get("hex"), 16)) + (cp.tail or "") for cp in side) for side in sides]
    assert (read != [text, text]) == bool(respelled(translations, form))
    assert [re.sub(r"\[U\+(\w{4})]", lambda found: chr(int(found[1], 16)), one) for one in read] == [text, text]


def test_the_languages_are_the_pair():
    one = [Translation("P01", "P01-1", "狗", "Dog", {"condition": "a\x01"})]
    tmx, old, new = (READERS[form].parsestring(document(one, Pair("zh", "en"), form).encode()) for form in READERS)
    assert [tmx.units[0].gettarget(language) for language in ("zh", "en")] == ["狗", "Dog"]
    assert {(file.getsourcelanguage(), file.gettargetlanguage()) for file in (old, new)} == {("zh", "en")}
    assert all(respelled(one, form) == ["P01-1"] for form in READERS)
