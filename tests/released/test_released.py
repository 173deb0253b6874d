"""What earlier releases stored opens whole, and gives what they printed for it. See README.md."""

import json
import re
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest
import sacrebleu
from released.user import Participant, printed_by, study_server

ARCHIVES = sorted(Path(__file__).parent.glob("*.zip"))
each_release = pytest.mark.parametrize("archive", ARCHIVES, ids=lambda path: path.stem)


def unpacked(archive):
    """Into the test's own folder. Returns what the release printed."""
    with zipfile.ZipFile(archive) as packed:
        packed.extractall()
    return json.loads(Path("printed.json").read_text("utf-8"))


def differences(then, now, place=""):
    """Keys may be added. Nothing else may change, but for the last digits of a float."""
    if isinstance(then, dict) and isinstance(now, dict):
        for key, value in then.items():
            yield from differences(value, now[key], f"{place}/{key}") if key in now else [f"{place}/{key} is gone"]
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        for number, pair in enumerate(zip(then, now, strict=True)):
            yield from differences(*pair, f"{place}/{number}")
    elif "/signatures/" in place and re.search(r"/(bleu|chrf|ter)$", place):  # each names the installed sacrebleu
        if now != re.sub(r"(?<=\|version:)[\d.]+", sacrebleu.__version__, then):
            yield f"{place} was {then!r}, and is {now!r}"
    elif now != (pytest.approx(then, rel=tolerance_at(place), abs=1e-12) if isinstance(then, float) else then):
        yield f"{place} was {then!r:.200}, and is {now!r:.200}"


def tolerance_at(place):
    """A mixed model's optimizer, and a network's float32, end a little differently on another processor.

    An archive's study has so few times that its likelihood is nearly flat, which moves a standard error most.
    """
    if re.search(r"/p/ms_per_word|/effect\w*/(p|interval)\b", place):
        return 0.03
    return 1e-3 if "/effect" in place or "/details/" in place else 1e-9


def correct_waits(report):
    """Up to schema 3, a curve's `ms` counted a failed response as no wait, and now it leaves that dialogue out.

    The archives' failures are all in round 0, so the sum stays, and is of fewer dialogues.
    """
    for row in report["rows"]:
        for point in row.get("curve", ()) if row["failed"] else ():
            point["ms"] *= row["segments"] / (row["segments"] - row["failed"])


def changes_in(records):
    assert records
    for record in records:
        command, then = record["command"], record["printed"]
        now = printed_by(command, record["stdin"])
        if command.startswith("report"):
            correct_waits(then[0])
        if command.startswith("simulate"):  # a new run has its own number, and today's versions and hardware
            rows = [row | {"run": now[0]["run"]} for row in then[0]["rows"]]
            then = [{"rows": rows, "provenance": {"systems": then[0]["provenance"]["systems"]}}]
        yield from differences(then, now, f"{command}: ")


def test_the_comparison_finds_each_kind_of_change():
    then = {"rows": [{"cost": 1.5, "text": "a", "ms": None}]}
    assert not [*differences(then, {"rows": [{"cost": 1.5 + 1e-13, "text": "a", "ms": None, "new": 1}]})]
    assert len([*differences(then, {"rows": [{"cost": 1.500001, "text": "b"}]})]) == 3
    assert [*differences(then, {"rows": then["rows"] * 2})]


def test_every_released_format_has_an_archive():
    formats = set()
    for archive in ARCHIVES:
        with zipfile.ZipFile(archive) as packed:
            formats.add((archive.stem, json.loads(packed.read("bitiimt/model.json"))["format"]))
    assert formats >= {("schema-2", 1), ("schema-3", 2)}


@pytest.mark.slow
@each_release
def test_a_database_has_all_its_runs_rounds_events_and_figures(archive):
    assert [*changes_in(unpacked(archive)["database"])] == []


@pytest.mark.slow
@each_release
def test_a_study_goes_on_where_it_stopped(archive):
    study = unpacked(archive)["study"]
    export = "study export --run 4 --by event --format jsonl"
    before = printed_by(export)
    with study_server() as client:
        assert client.get(f"{study['links']['P04']}/state").status_code == 404  # withdrawn
        participant = Participant(client, study["links"]["P05"], pace=2)
        assert [*differences(study["stopped"], participant.look())] == []
        participant.work()
    after = printed_by(export)
    assert after[: len(before)] == before
    [report] = printed_by("report 4 --json")
    assert [(row["participants"], row["segments"]) for row in report["rows"]] == [(4, 16)] * 3
    assert [(row["rounds"], row["failed"]) for row in report["rows"] if row["system"] == "interactive"] == [(1, 0)]


@each_release
def test_a_file_that_is_out_with_raters_still_imports(archive):
    """The items are read from the database as the release left it, as its export had them."""
    unpacked(archive)
    with closing(sqlite3.connect("mtloop.db")) as database:
        items = sorted(item for (item,) in database.execute("SELECT item FROM efforts"))
    Path("again.csv").write_text("item,score\n" + "".join(f"{item},{n % 5}\n" for n, item in enumerate(items)))
    [imported] = printed_by("import scores again.csv --run 4 --name made_up --rater second --json")
    assert imported["rows"] == [{"name": "made_up", "scores": len(items), "empty": 0, "replaced": 0}]
    [report] = printed_by("report 4 --json")
    assert [(one["raters"], one["alpha"]) for one in report["agreement"]] == [(2, pytest.approx(1))]


@each_release
def test_a_study_file_gives_the_same_assignment(archive, monkeypatch):
    study = unpacked(archive)["study"]
    monkeypatch.syspath_prepend(Path.cwd())  # for the entry points in the archive
    [created] = printed_by("study create study.toml --db new.db --json")
    assert [*differences(study["assignment"], created["rows"])] == []


@pytest.mark.slow
@each_release
def test_trained_models_give_the_same_text(archive):
    assert [*changes_in(unpacked(archive)["models"])] == []


@pytest.mark.parametrize("archive", [one for one in ARCHIVES if one.stem != "schema-2"], ids=lambda path: path.stem)
def test_models_of_editors_and_of_effort_give_the_same_figures(archive):
    assert [*changes_in(unpacked(archive)["fitted"])] == []
