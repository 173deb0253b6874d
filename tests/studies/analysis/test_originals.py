"""XLIFF texts go through a study, and come back as the files that they were."""

import shutil
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support.browsing import accept, field, heading, select, start
from support.studying import Script, create
from translate.storage.xliff import xlifffile
from translate.storage.xliff2 import Xliff2File

import mtloop
from mtloop.api import studies
from mtloop.harness.core.errors import InputError
from mtloop.harness.data.testset import open_data, own_pair

XLIFF = """<?xml version="1.0" encoding="UTF-8"?>
<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">
<file original="app" datatype="plaintext" source-language="en" target-language="de"><body>
<trans-unit id="save"><source>Click <g id="7">Save</g> to keep <ph id="n">{count}</ph> files</source></trans-unit>
<trans-unit id="logo" translate="no"><source>Logo</source></trans-unit>
<trans-unit id="quit"><source>Quit</source><target>Beenden</target></trans-unit>
</body></file></xliff>"""
CODES = {"g", "x", "bx", "ex", "bpt", "ept", "ph", "it", "pc", "sc", "ec", "mrk", "sm", "em"}


@pytest.fixture
def study_of(study_server, system):
    """The links of a study of these files, with its tags kept."""
    with ExitStack() as shown:

        def served(*names, pair="en-de", people=1):
            head = f'title = "T"\nconsent = "C"\ninstructions = "I"\nparticipants = {people}\npair = "{pair}"\n'
            texts = "".join(f'[[texts]]\ndata = "{name}"\n' for name in names)
            Path("study.toml").write_text(f'{head}tags = "keep"\n{texts}[[conditions]]\nname = "s"\ntask = "scratch"')
            paths = create(Path("study.toml"))
            address = shown.enter_context(study_server.showing(system))
            return [address + path for path in paths]

        yield served


def translate(link, how, most=None):
    person, written = Script(link), []
    person.to_editor()
    while person.state["kind"] == "segment" and len(written) != most:
        written.append(how(person.state["source"]))
        person.write(written[-1])
    return written


def export(output, *moved):
    return studies.export_translations(None, "mtloop.db", "xliff", output and Path(output), list(map(Path, moved)))


def name(element):
    return element.tag.rpartition("}")[2]


def codes(side):
    """A marked term keeps the id that it had in the old target, since a glossary may point at that."""
    found = (one for one in side.iter() if name(one) in CODES and one.get("mtype") != "seg")
    return Counter((name(one), "term" if one.get("type") == "term" else one.get("id")) for one in found)


def ids(root):
    return [(name(one), one.get("id")) for one in root.iter() if name(one) in ("trans-unit", "unit", "segment")]


def check(original, copy, written, pair):
    """By other parsers than ours, and then by ours."""
    before, after = (ElementTree.parse(path).getroot() for path in (original, copy))
    assert ids(before) == ids(after)
    assert (Xliff2File if after.get("version").startswith("2") else xlifffile).parsefile(str(copy)).units
    compared = 0
    for unit in (one for one in after.iter() if name(one) in ("trans-unit", "segment")):
        sides = {name(side): side for side in unit}
        if "target" in sides and "Ω" in "".join(sides["target"].itertext()):
            assert codes(sides["target"]) == codes(sides.get("seg-source", sides["source"]))
            compared += sum(codes(sides["target"]).values())
    records = open_data(copy, pair, tags=True, untranslated=True).records
    assert [one.reference for one in records if one.source] == written
    return compared


@pytest.mark.data
def test_each_public_file_comes_back_with_its_tags_and_ids(data, study_of, monkeypatch, tmp_path):
    compared = {}
    for path in sorted(data.glob("formats/*xliff*/*")):
        (folder := tmp_path / path.name).mkdir()
        monkeypatch.chdir(folder)
        [link] = study_of(shutil.copy(path, path.name), pair=(pair := own_pair(path, mtloop.Pair("en", "de"))))
        written = translate(link, lambda source: f"Ω {' '.join(source.split())} & <é>")
        export("out")
        compared[path.name] = check(path, Path("out/P01", path.name), written, pair)
    assert (len(compared), sum(map(bool, compared.values()))) == (12, 5)


@pytest.mark.slow
@pytest.mark.data
def test_a_public_file_goes_through_a_browser(data, study_of, page):
    path, pair = data / "formats/xliff20/okapi-test01.xlf", mtloop.Pair("en", "fr")
    [link] = study_of(shutil.copy(path, path.name), pair=pair)
    person, written = Script(link), []
    count = person.to_editor()["positions"]
    page.goto(link)
    start(page)
    for number in range(1, count + 1):
        heading(page, f"Sentence {number} of {count}")
        page.keyboard.insert_text(f"Ω mot {number}")
        select(page, "mot")
        while page.locator(".tag-bar button").count():
            page.keyboard.press("F8")
        written.append(field(page).input_value())
        accept(page)
    export("back.xlf")
    assert check(path, Path("back.xlf"), written, pair) > 0


def test_there_is_a_copy_for_each_person_and_text(study_of):
    Path("other").mkdir()
    for file in ("app.xlf", "other/app.xlf"):
        Path(file).write_text(XLIFF)
    Path("plain.tsv").write_text("source\nHello.\n")
    one, other = study_of("app.xlf", "plain.tsv", "other/app.xlf", people=2)
    written = translate(one, lambda source: f"Ω {source}")
    translate(other, lambda source: f"Ω {source}")
    for output in (None, "all.xlf"):
        with pytest.raises(InputError, match="one for each person and text: give --output a folder"):
            export(output)
    said = " ".join(export("out"))
    files = ["P01/2-app.xlf", "P01/app.xlf", "P02/2-app.xlf", "P02/app.xlf", "other-texts.xlf"]
    assert sorted(str(path.relative_to("out")) for path in Path("out").rglob("*.xlf")) == files
    assert check("app.xlf", Path("out/P01/app.xlf"), written[:2], mtloop.Pair("en", "de")) == 2
    assert "Wrote 10 translations to out, in 5 files" in said


def test_a_text_with_broken_tags_is_stored_and_comes_back_mended(study_of):
    Path("app.xlf").write_text(XLIFF)
    translate(study_of("app.xlf")[0], lambda source: "Ω </1> ohne", most=1)
    said = " ".join(export("back.xlf"))
    assert "1 of its 2 segments are as in the original" in said
    assert "had tags missing or out of order (1, the first in unit 1)" in said
    target = next(one for one in ElementTree.parse("back.xlf").iter() if name(one) == "target")
    assert (target.get("state"), codes(target)) == ("needs-review-translation", {("g", "7"): 1, ("ph", "n"): 1})


def test_an_original_that_has_changed_or_gone_is_refused_until_a_true_copy_is_named(study_of, capsys):
    Path("app.xlf").write_text(XLIFF)
    translate(study_of("app.xlf")[0], lambda source: f"Ω {source}")
    Path("app.xlf").rename("moved.xlf")
    with pytest.raises(InputError, match=r"app\.xlf is no longer there: restore it"):
        export("out")
    Path("app.xlf").write_text(XLIFF.replace("Quit", "Exit"))
    with pytest.raises(InputError, match="has changed since the study was created, and no --original is that file"):
        export("out", "app.xlf")
    assert not Path("out").exists()
    export(None, "moved.xlf")
    assert '<target state="translated">Ω Click <g id="7">Save</g>' in capsys.readouterr().out


def test_asking_for_another_version_than_the_original_has_is_answered(study_of):
    Path("app.xlf").write_text(XLIFF)
    translate(*study_of("app.xlf"), str)
    told = studies.export_translations(None, "mtloop.db", "xliff2", Path("back.xlf"))
    assert ElementTree.parse("back.xlf").getroot().get("version") == "1.2"
    assert "keeps its original's version" in told[-1]
