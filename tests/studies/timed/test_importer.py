import re
import shutil
from pathlib import Path

import pytest
from support.data_files import tmx, unit, xliff
from support.timed_files import HEADER, ROWS, phrase_job, phrase_unit, saved

import mtloop
from mtloop.harness.store.runs import Store
from mtloop.harness.store.studies import efforts_of


def totals(rows):
    return {row["system"]: (row["segments"], row["seconds"]) for row in rows}


@pytest.mark.also_on_postgresql
def test_a_table_becomes_a_run_with_a_row_for_each_condition(command):
    done = command("import timed --json", saved("t.csv", HEADER, *ROWS, "Jonas,3,deepl,a,b,c,0")).json
    assert totals(done["rows"]) == {"scratch": (2, 71), "deepl": (2, 21.75)}
    assert done["rows"][1]["words_per_hour"] == pytest.approx(7 / 21.75 * 3600)
    assert (done["settings"]["baseline"], done["settings"]["left_out"]) == ("scratch", {"with a time of 0": 1})
    assert "1 with a time of 0" in command("report").out


def test_the_draft_belongs_to_the_row_and_unknown_things_stay_unknown():
    mtloop.import_timed(
        saved("t.csv", f"{HEADER},keystrokes", f"{ROWS[1]},5", "Jonas,2,deepl,The old cat sleeps.,Sie.,,3,")
    )
    with Store("mtloop.db") as store:
        [arm], [segment] = store.arms(1), store.segments(1)
        dialogues, efforts = store.dialogues(arm.id).values(), efforts_of(store, arm.id).values()
    assert segment.draft is None
    assert [(one.editor, one.rounds[0].text, one.closing.text) for one in dialogues] == [
        ("P02", "Die Katze schläft.", "Die alte Katze schläft."),
        ("P01", "Sie.", ""),
    ]
    assert [one.numbers for one in efforts] == [
        {"ms": 12_500, "words": 4, "keystrokes": 5, "has_texts": 1},
        {"ms": 3000, "words": 4, "has_texts": 0},
    ]


def test_the_same_files_twice_double_nothing(command):
    names = saved("a.csv", HEADER, *ROWS[:3]), saved("b.csv", HEADER, ROWS[3])
    first = command("import timed --json", *names).json
    again = command("import timed --json --baseline deepl", shutil.copy("b.csv", "c.csv"), *names, *names)
    assert (again.json["run"], totals(again.rows)) == (first["run"], totals(first["rows"]))
    assert again.json["settings"]["baseline"] == command("report --json").json["settings"]["baseline"] == "deepl"
    assert "already holds these times" in again.err
    assert [run["dialogues"] for run in mtloop.runs()] == [4]


def test_each_import_is_reported_by_its_own_pools_and_rule(command):
    name = saved("t.csv", HEADER, *ROWS, "Jonas,3,google,a,b,c,900")
    pooled = command("import timed --json --pool mt=deepl,google --baseline mt --cap 1m", name).rows
    assert [(row["system"], row["seconds"], row["baseline"]) for row in pooled] == [
        ("scratch", 71, "mt"),
        ("mt", 81.75, None),
    ]
    assert [row["seconds"] for row in command("import timed --json", name).rows] == [71, 21.75, 900]


def test_other_times_make_a_run_of_their_own():
    runs = [mtloop.import_timed(saved("t.csv", HEADER, *ROWS[:count])).run for count in (3, 4)]
    assert (runs, [run["dialogues"] for run in mtloop.runs()]) == ([1, 2], [3, 4])


@pytest.mark.parametrize("keep", [False, True])
def test_no_name_is_stored_unless_that_is_asked_for(command, keep):
    saved("jobs/marta.mxliff", phrase_job(phrase_unit(0, "One dog.", "Ein Hund.", 4000, mt="Eins Hund.")))
    saved("jobs/jonas.csv", "source,seconds", "One dog.,9")
    done = command("import timed jobs --json", "--keep-names" * keep)
    assert done.json["settings"]["editors"] == (["jonas", "marta"] if keep else ["P01", "P02"])
    stored = b"".join(path.read_bytes() for path in Path().glob("mtloop.db*")) + (done.out + done.err).encode()
    assert (b"marta" in stored, b"jonas" in stored) == (keep, keep)


OTHER_KINDS = {
    "memory.tmx": tmx([("en", "a"), ("de", "b")]),
    "plain.xlf": xliff(unit("a", "b")),
    "untimed.mxliff": phrase_job(phrase_unit(0, "a", "b", None)),
    "cut.mxliff": phrase_job(phrase_unit(0, "a", "b", 5))[:-30],
    "test.tsv": "source\treference\na\tb",
    "lines.txt": "The dog barks.\nThe cat sleeps.",
    "paper.pdf": "%PDF-1.7",
    "page.xml": "<?xml version='1.0'?><html/>",
    "log.json": '{"events": [1, 2]}',
    "empty.csv": "",
}


@pytest.mark.parametrize("name", [*OTHER_KINDS, "missing.csv"])
def test_a_file_of_another_kind_is_refused_by_name_and_nothing_is_stored(command, name):
    if name in OTHER_KINDS:
        saved(name, OTHER_KINDS[name])
    assert name in command("import timed", saved("good.csv", HEADER, *ROWS), name).refusal
    assert not Path("mtloop.db").exists()


@pytest.mark.parametrize(
    ("option", "said"),
    [
        ("--baseline google", "choose from scratch, deepl"),
        ("--column hours=x", "the roles are"),
        ("--pair x", "pair"),
        ("--pool mt=google", "no condition"),
        ("--cap soon", "soon"),
    ],
)
def test_a_wrong_option_stores_nothing(command, option, said):
    assert said in command("import timed", saved("t.csv", HEADER, *ROWS), option).refusal
    assert not Path("mtloop.db").exists()


@pytest.mark.parametrize("files", [None, [], [3]])
def test_the_function_refuses_what_is_no_path(files):
    with pytest.raises(mtloop.InputError):
        mtloop.import_timed(files)


def test_a_pair_that_was_only_assumed_is_told(command):
    name = saved("t.csv", HEADER, *ROWS)
    assert "the pair is en-de" in command("import timed", name).err
    assert "the pair is" not in command("import timed --pair en-de", name).err


def test_an_export_that_an_import_has_nothing_for_says_so(command):
    mtloop.import_timed(saved("t.csv", "person,words,seconds", "a,5,30", "b,5,40"))
    for asked, said in (("--by event", "no events"), ("--by answer", "no answers"), ("--for-rating", "to rate")):
        assert said in command(f"study export {asked}").refusal


def test_too_small_a_baseline_is_named_as_the_cause(command):
    rows = [f"a,{at},{'rare' if at < 3 else 'usual'},10,{40 + at}" for at in range(12)]
    name = saved("t.csv", "person,segment,condition,words,seconds", *rows)
    assert "the baseline has 3" in command("import timed", name).out
    assert "this one has fewer" in command("report --baseline usual").out


def test_a_saved_chart_says_that_it_is_confounded_and_breaks_are_warned_of_once(command):
    people = {"a": ("old", 20), "b": ("old", 90), "c": ("new", 50)}
    rows = [f"{who},{at},{mt},10,{pace + at * 7 % 5}" for who, (mt, pace) in people.items() for at in range(8)]
    mtloop.import_timed(saved("t.csv", "person,segment,condition,words,seconds", *rows, "a,9,old,10,28800"))
    assert command("report --charts figures").err.count("very long times") == 1
    drawn = " ".join(re.sub("<[^>]*>", " ", Path("figures/effect.svg").read_text()).split())
    assert "confounded with people; bars are cut at +300" in drawn
