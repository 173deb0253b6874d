"""The totals of public timed studies. Each expected figure is its paper's, or was added up from the file by itself."""

import re

import pytest
from support.timed_files import loaded

pytestmark = pytest.mark.data


def speeds(rows):
    return {row["system"]: round(row["words_per_hour"], 1) for row in rows}


def test_toral(command, data):
    columns = "--column person=subject --column condition=tasktype --column milliseconds=ev_time_ms"
    rows = command(
        "import timed --pair en-ca --json --column words=len_sl_wrd", columns, data / "timed/toral-en-ca.tsv"
    ).rows
    assert speeds(rows) == {"ht": 502.9, "mt1": 594.3, "mt2": 684.6}


def test_green(command, data):
    rows = command("import timed --pair en-de --baseline scratch --json", data / "timed/green-en-de.csv.gz").rows
    assert speeds(rows) == {"scratch": 410.8, "google": 519.6}


def test_phrase(command, data):
    files = sorted(data.glob("timed/phrase-job-*.mxliff"))
    for file, ms in zip(files, (25_257_100, 6_763_134, 12_301_341), strict=True):
        timings = loaded(file).timings
        assert (len(timings), sum(one.ms for one in timings)) == (106, ms)
    done = command("import timed --json", *files).json
    assert round(sum(row["seconds"] for row in done["rows"]), 3) == 44_321.575
    assert (done["settings"]["pair"], done["settings"]["editors"]) == ("en-cs", ["P01", "P02", "P03"])


def test_scarton(data):
    found = loaded(data / "timed/scarton-en-es.csv.gz")
    assert (len(found.timings), round(sum(one.ms for one in found.timings) / 3_600_000, 1)) == (3520, 88.6)
    assert (len(found.people), len({one.sentence for one in found.timings})) == (5, 704)


def test_zouhar(data):
    found = loaded(data / "timed/zouhar-en-cs.csv.gz")
    assert (len(found.people), len(found.tasks), found.left_out) == (15, 15, {"with a time of 0": 15})
    assert round(max(one.ms for one in found.timings) / 3_600_000, 1) == 3.7


def test_pet_agrees_with_the_clock_of_its_own_events(data):
    found = loaded(file := data / "timed/pet-job.per")
    ends = re.findall(r'<flow t="(\d+)">EDITING_END', file.read_text("utf-8"))
    assert (len(found.timings), len(found.tasks), len(ends)) == (50, 10, 60)
    assert sum(one.ms for one in found.timings) == sum(map(int, ends))


def test_critt(data):
    found = loaded(data / "timed/critt-segments.csv")
    assert (len(found.timings), found.left_out) == (
        328 - 10,
        {"with a time of 0": 7, "with a time of over 24 hours": 3},
    )
    assert (str(found.pair), len(found.people), found.tasks) == ("en-zh", 13, {"P": "post-edit", "T": "scratch"})
