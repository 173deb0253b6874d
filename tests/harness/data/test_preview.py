import sys
from pathlib import Path

import pytest
from support.big_files import FORMATS, peak_megabytes
from support.data_files import tmx


def test_json_has_a_row_for_every_segment_and_the_account(command, write):
    write("a.csv", ["Title", "Alt,ref,ref2,doc", *(f"={number},<script>,**x**,d" for number in range(7))])
    shown = command("data show a.csv --json --column Source=alt").json
    row = {"source": "=6", "reference": "<script>", "draft": None, "document": "d", "other_references": ["**x**"]}
    assert (shown["run"], len(shown["rows"]), shown["rows"][6]) == (None, 7, row)
    assert shown["settings"]["skipped"] == [{"reason": "above the header", "count": 1, "first": "line 1"}]
    limited = command("data show a.csv --json --column source=Alt --limit 2").json
    assert (len(limited["rows"]), limited["settings"]["segments"]) == (2, 7)


def test_the_text_says_how_the_file_was_read_and_obeys_no_markup(command, write):
    write("a.tsv", ["Title", "en\tde", "[bold]=1\x1b[2J\t<script>**", *["a\tb"] * 6])
    out = command("data show a.tsv").out
    for said in (
        "7 segments",
        "tabs",
        "source is column 1 (en)",
        "1 above the header",
        r"[bold]=1\x1b[2J",
        "<script>**",
    ):
        assert said in out
    assert out.count("Segment ") == 5


@pytest.mark.parametrize("options", ["", "--json", "--json --limit 1"])
def test_a_fault_at_the_end_prints_nothing(command, write, options):
    write("a.tsv", ["en\tde", *["a\tb"] * 2000, "a\tb\tc"])
    assert "Line 2002" in command("data show a.tsv", options).refusal


def test_a_file_of_several_pairs_is_read_as_the_usual_one(command, write):
    write("a.jsonl", ['{"en": "a", "fr": "b"}', '{"en": "c", "de": "d"}'])
    assert [row["source"] for row in command("data show a.jsonl --json").rows] == ["c"]


def test_without_a_pair_the_files_own_is_used_if_it_has_just_one(command):
    Path("a.tmx").write_text(tmx([("ja", "b"), ("fr", "a")], srclang="fr"))
    shown = command("data show a.tmx --json")
    assert (shown.json["settings"]["pair"], shown.rows[0]["source"]) == ("fr-ja", "a")
    assert "give other commands --pair fr-ja" in shown.err
    assert "give --pair fr-ja" in command("data show a.tmx --pair en-de").refusal
    Path("a.tmx").write_text(tmx([("fr", "a"), ("ja", "b"), ("ko", "c")], srclang="fr"))
    assert "fr-ja and fr-ko" in command("data show a.tmx").refusal


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("absent.tsv", "no file or named set absent.tsv"),
        (".", "folder"),
        ("a.tsv --column source", "ROLE=NAME"),
        ("a.tsv --column target=x", "the roles are"),
        ("a.tsv --column source=x --column source=y", "twice"),
    ],
)
def test_wrong_arguments_are_refused(command, arguments, said):
    assert said in command("data show", arguments).refusal


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
@pytest.mark.parametrize("name", FORMATS)
def test_memory_does_not_grow_with_the_file(name):
    """Holding 40,000 more records would take 10 MB."""
    small, large = peak_megabytes(name, 10_000, 50_000)
    assert large < small + 5
