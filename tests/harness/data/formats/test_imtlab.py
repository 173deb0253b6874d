"""IMTLab's logs: read, stored once, and reported."""

import gzip
import json
import shutil
from pathlib import Path

import pytest
from support.logged import REFERENCES, SOURCES, TEXTS, dialogue, step, whole_log, write_log
from support.scripted import Filler, stored_dialogues

import mtloop
from mtloop import Kept, Span, Template
from mtloop.harness.core.words import RAW
from mtloop.harness.data.formats.imtlab import read_log
from mtloop.harness.measures.costs import imtlab_cost

IMPORT = f"import imtlab {TEXTS} --cost imtlab --json"


def read(*process, name="a/dba_ende.json"):
    [found] = read_log(write_log(name, [{"id": 0, "process": process}]), SOURCES, REFERENCES, "a").dialogues
    return found


def test_typed_over_text_is_recovered_only_from_a_logged_response():
    runs = (1, "Das "), (3, "neue"), (1, " Haus"), (0, " da"), (1, ".")
    assert read(step(*runs, shown="Das alte Haus da.")).closing.spans[1] == Span("replace", "alte", "neue")
    for shown in (None, "Ein anderer Satz."):
        assert read(step(*runs, shown=shown)).closing.spans[1] == Span("replace", None, "neue")
    assert read(step(*runs) | {"tags": step(*runs)["tags"][:-1]}).closing.text == "Das neue Haus."


@pytest.mark.parametrize(("typed", "is_open"), [("Gar", True), ("Garten", False)])
def test_a_word_is_open_only_if_it_was_half_typed(typed, is_open):
    closing = step((1, "Der Garten blüht"))
    wanted = Template([Kept(f"Der {typed}", is_open), None])
    assert read(step((1, "Der "), (2, typed), (4, "▁*")), closing).rounds[1].template == wanted
    by_deleting = read(step((1, "Der "), (2, typed), (0, "Hof")), closing, name="a/prefix_ende.json")
    assert by_deleting.rounds[1].template == wanted


def test_two_people_make_one_row_and_their_sentences_are_resampled_whole(command):
    files = [whole_log(f"{person}/dba_ende.json", lambda line: 1 + line % 3) for person in "ab"]
    [alone] = command(IMPORT, files[0], "--db one.db").rows
    [both] = command(IMPORT, *files).rows
    assert (both["system"], both["origin"], both["editors"], both["dialogues"]) == ("dba", "IMTLab", ["a", "b"], 16)
    assert both["cost"] == pytest.approx(sum(3 + line % 3 for line in range(8)) / 8)
    # A second person who does just the same is no new evidence.
    assert both["intervals"]["cost"] == pytest.approx(alone["intervals"]["cost"])


def test_unlogged_responses_are_neither_failures_nor_empty_texts(command):
    [known] = command(IMPORT, whole_log("a/dba_ende.json")).rows
    unlogged = whole_log("b/dba_ende.json", logged=False), whole_log("b/prefix_ende.json", logged=False)
    half, none = command(IMPORT, *unlogged).rows
    assert (half["unlogged"], half["failed"], half["ms_median"]) == (8, 0, None)
    assert [half[key] for key in ("ter", "post_editing_cost")] == [known[key] for key in ("ter", "post_editing_cost")]
    assert (none["cost"], none["bleu"], none["consistency"], none["curve"][0]["bleu"]) == (3, None, None, None)
    exported = [json.loads(line) for line in command("export").out.splitlines()]
    assert {(row["response"], row["ter_edits"]) for row in exported if row["editor"] == "b"} == {(None, None)}
    assert command("export --format text --output texts").status == 0
    assert [len(file.read_text("utf-8").splitlines()) for file in Path("texts").iterdir()] == [8, 8, 8]
    for form in ("markdown", "latex", "csv"):
        assert "towards a given reference" in command("report --format", form).out
    assert "whole words retyped" in command("report").out


def test_the_same_content_is_stored_once_under_any_name(command):
    command(IMPORT, write_log("a/dba_ende.json", map(dialogue, range(5))))
    shutil.copy("a/dba_ende.json", "copy.json")
    assert "run 1: 0. Already stored: 10." in command(IMPORT, "copy.json a/dba_ende.json").err
    overlapping = write_log("b/dba_ende.json", map(dialogue, range(3, 8)))
    assert [row["dialogues"] for row in command(IMPORT, overlapping).rows] == [8]
    changed = write_log("a/dba_ende.json", [dialogue(0, typed=2)])
    assert "another --editor" in command(IMPORT, whole_log("a/leca_ende.json"), changed).refusal
    assert [(run["dialogues"], run["systems"]) for run in mtloop.runs()] == [(8, ["dba"])]


def test_unsound_dialogues_are_named_and_the_rest_imported(command):
    bad = [dialogue(1) | {"id": 99}, dialogue(0), dialogue(2) | {"process": [step((7, "x"))]}, "text"]
    outcome = command(IMPORT, write_log("a/dba_ende.json", [dialogue(0), *bad]))
    assert outcome.rows[0]["dialogues"] == 1
    assert all(name in outcome.err for name in ("dialogue 99", "dialogue 0", "dialogue 2", "entry 5", "Unsound: 4"))


@pytest.mark.parametrize("content", [b"", b"\xff\xfe\x00", b"{}", b"[1]", b'[{"id": 0, "process": []', b"[" * 10**5])
@pytest.mark.parametrize("name", ["other.json", "other.json.gz"])
def test_a_file_of_another_kind_stores_nothing(command, name, content):
    Path(name).write_bytes(content)
    assert name in command(IMPORT, whole_log("a/dba_ende.json"), name).refusal
    assert not Path("mtloop.db").exists()


def test_broken_json_is_refused_with_its_place(command):
    file = Path(whole_log("a/dba_ende.json"))
    file.write_text(file.read_text("utf-8").replace('{"id": 1,', '\n{"id" 1,'), "utf-8")
    assert "line 2, column 7" in command(IMPORT, file).refusal


@pytest.mark.parametrize("lacking", [1, 2])
def test_short_tags_import_whole_and_very_short_ones_with_a_warning(command, lacking):
    entry = dialogue(0)
    del entry["process"][-1]["tags"][-lacking:]
    outcome = command(IMPORT, write_log("a/dba_ende.json", [entry]))
    assert (outcome.rows[0]["cost"], "may not fit its text" in outcome.err) == (3, lacking > 1)


def test_texts_and_pairs_that_do_not_fit_are_refused(command, write):
    file = whole_log("a/dba_ende.json")
    assert "share only" in command(IMPORT.replace("s.de", write("other", REFERENCES[::-1])), file).refusal
    assert "log of en-de" in command(IMPORT, file, "--pair de-en").refusal
    assert "check --source" in command(IMPORT.replace("s.en", "s.de"), file).err


def test_imported_systems_are_not_pooled_with_ours(command):
    command(IMPORT, whole_log("a/bitiimt_ende.json"))
    mtloop.simulate(Filler(name="bitiimt"), "s.en", "s.de")
    assert "never pooled" in command("report 1 2").refusal


@pytest.mark.slow
@pytest.mark.data
def test_our_cost_is_the_logged_one_in_all_4000_dialogues(data):
    checked = 0
    for file in (data / "imtlab").glob("human*/*.json.gz"):
        logged = {one["id"]: one.get("editing_cost") for one in json.loads(gzip.decompress(file.read_bytes()))}
        for one in read_log(file, [""] * 100, [""] * 100, "person").dialogues:
            stored = [mtloop.Revision.from_wire(revision.to_wire()) for revision in one.revisions if revision]
            assert sum(imtlab_cost(revision, RAW) for revision in stored) == logged[one.segment.position]
            checked += 1
    assert checked == 4000


@pytest.mark.slow
@pytest.mark.data
def test_both_translators_give_imtlabs_means(command, data):
    folder = data / "imtlab"
    texts = "--source", folder / "ende.en", "--reference", folder / "ende.de"
    [row] = command(
        "import imtlab --pair en-de --cost imtlab --json", *sorted(folder.glob("human*/dba_ende.json.gz")), *texts
    ).rows
    assert [row[key] for key in ("cost", "turns", "success")] == pytest.approx([47.765, 3.53, 0.95])
    assert len(stored_dialogues()[0]) == 200
