from pathlib import Path

import pytest
from support.timed_files import fields, loaded, refusal, saved


def work(name, seconds):
    return saved(name, "document,segment,words,seconds", f"news,1,5,{seconds}", f"law,1,7,{seconds}")


@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        ("marta_deepl.csv", "{person}_{condition}"),
        ("job-7 marta (deepl).csv", "JOB-* {person} ({engine}).csv"),
        ("jobs/deepl/marta.csv", "{condition}/{person}"),
    ],
)
def test_a_file_name_gives_the_person_and_the_condition(name, pattern):
    assert set(fields(loaded(work(name, 3), name_pattern=pattern), "person", "condition")) == {("marta", "deepl")}


@pytest.mark.parametrize(
    ("pattern", "said"),
    [("{person}-{condition}", "does not fit"), ("{who}", "cannot be used"), ("{person}" + "*_" * 9, "at most 5")],
)
def test_a_wrong_pattern_is_refused(pattern, said):
    assert said in refusal(work("marta_deepl.csv", 3), name_pattern=pattern)


def test_a_table_in_the_folder_gives_each_file_its_engine():
    work("jobs/a.1.csv", 3), work("jobs/a.2.csv", 4), saved("jobs/._a.1.csv", "?"), saved("jobs/notes.txt", "?")
    table = saved("jobs/engines.csv", "File;Engine", r"C:\jobs\A.1.csv;deepl", "a.2;google")
    found = loaded("jobs", join=Path(table))
    assert set(fields(found, "condition", "ms")) == {("deepl", 3000), ("google", 4000)}


def test_a_table_gives_each_person_and_document_a_condition():
    table = saved("plan.csv", "person,document,condition", "a,news,x", "a,law,y", "b,news,y", "b,law,x")
    found = loaded(work("a.csv", 3), work("b.csv", 4), join=Path(table))
    assert [one.condition for one in found.timings] == ["x", "y", "y", "x"]


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        (["document,condition", "news,x"], "no row with document 'law', for line 3 of a.csv"),
        (["document,condition", "news,x", "news,y"], "a second condition for the same document at line 3"),
        (["document,person", "news,a"], "no condition at line 2"),
    ],
)
def test_a_table_that_leaves_the_condition_open_is_refused(lines, said):
    assert said in refusal(work("a.csv", 3), join=Path(saved("plan.csv", *lines)))
