from pathlib import Path

import pytest

from mtloop.harness.data.outputs import find_outputs, short_names
from mtloop.harness.plugins.systems import NamedSystem


@pytest.mark.parametrize(
    ("files", "names"),
    [
        ("newstest2021.en-de.hyp.UEdin.de newstest2021.en-de.hyp.Online-A.de", "UEdin Online-A"),
        ("x/news.Online-A.de y/news.Online-B.de", "Online-A Online-B"),
        ("out_deepl.txt out_google.txt.gz", "deepl google"),
        ("gpt-3.5.de gpt-4.5.de", "gpt-3.5 gpt-4.5"),
        ("system-01 system-02", "system-01 system-02"),
        ("big.de big.tuned.de", "big big.tuned"),
        ("a.de b.txt", "a.de b"),
        ("only.de", "only"),
        (".a .b", "a b"),
    ],
)
def test_names_lose_what_all_share(files, names):
    assert short_names([Path(file) for file in files.split()]) == names.split()


def test_odd_file_names_are_files_before_they_are_patterns_or_names(write):
    files = [write(name, ["a"]) for name in ("x [1].de", "lr=0.1.de", 'say "a, b".de')]
    found = find_outputs([*files, "mine=x [1].de", files[0]])
    assert [one.name for one in found] == ["x [1]", "lr=0.1", 'say "a, b"', "mine"]
    for one in found:
        named = NamedSystem.parse(one.as_system("utf-8"))
        assert (named.label, named.options["file"]) == one


@pytest.mark.parametrize(
    ("given", "names"),
    [
        ([], []),
        (["old=a.de"], ["old"]),
        (["old=a.de", "new=b.de"], ["old", "new"]),
        (["old=a.de", "b.de"], ["old", "b"]),
    ],
)
def test_any_number_of_the_files_may_be_named_by_hand(write, given, names):
    write("a.de", ["a"]), write("b.de", ["b"])
    assert [one.name for one in find_outputs(given)] == names
