from random import Random

import pytest

from mtloop import Match, Unit
from mtloop.harness.data.aids import memory as module
from mtloop.harness.data.aids import memory_index
from mtloop.harness.data.aids.memory import TranslationMemory
from mtloop.harness.data.lines import read_lines


def similarity(one, other):
    """By the textbook's table for the longest common subsequence."""
    row = [0] * (len(other) + 1)
    for letter in one:
        above, row = row, [0]
        for at, theirs in enumerate(other):
            row.append(above[at] + 1 if letter == theirs else max(above[at + 1], row[-1]))
    return round(2 * row[-1] / (len(one) + len(other)), 4)


@pytest.fixture(params=["compared with all", "indexed"])
def either_way(request, monkeypatch):
    if request.param == "indexed":
        monkeypatch.setattr(module, "MOST_UNINDEXED", 0)


def test_the_matches_are_the_five_most_similar_and_of_equal_ones_the_latest():
    chance = Random(0)
    for _ in range(60):
        units = [Unit("".join(chance.choices("abc", k=chance.randint(1, 7))), chance.choice("xy")) for _ in range(40)]
        memory, source = TranslationMemory(units[:25]), "".join(chance.choices("abc", k=5))
        for unit in units[25:]:
            memory.add(unit)
        every = dict.fromkeys(Match(one.source, one.target, similarity(source, one.source)) for one in units[::-1])
        best = sorted((one for one in every if one.similarity >= 0.5), key=lambda one: -one.similarity)
        assert memory.lookup(source) == tuple(best[:5])


def test_a_branch_keeps_its_additions_to_itself():
    shared = TranslationMemory([Unit("open it", "shared")])
    ours, theirs = shared.branch(), shared.branch()
    ours.add(Unit("open it", "ours"))
    later = ours.branch()
    later.add(Unit("open it", "later"))
    targets = [[one.target for one in memory.lookup("open it")] for memory in (shared, theirs, ours, later)]
    assert targets == [["shared"], ["shared"], ["ours", "shared"], ["later", "ours", "shared"]]


def test_only_the_same_source_is_a_full_match(either_way):
    long = "".join(Random(0).choices("abcdefgh", k=30_000))
    memory = TranslationMemory(Unit(one, "y") for one in ("Click <1>Save</1>", "Click Save", "<1/>", "a", long, ""))
    assert [(one.source, one.similarity) for one in memory.lookup("Click <1>Save</1>")] == [
        ("Click <1>Save</1>", 1),
        ("Click Save", 0.99),
    ]
    assert [memory.lookup(one)[0].similarity for one in ("<1/>", "a", long, f"{long}x")] == [1, 1, 1, 0.9999]
    assert memory.lookup("") == memory.lookup("Zzz") == ()


@pytest.mark.parametrize("letters", ["abcdefghijklmnop  ", "".join(map(chr, range(0x4E00, 0x5200)))], ids=["en", "zh"])
def test_the_index_finds_an_edited_source_among_few_candidates(monkeypatch, letters):
    monkeypatch.setattr(module, "MOST_UNINDEXED", 0)
    monkeypatch.setattr(memory_index, "CANDIDATES", 10)
    monkeypatch.setattr(memory_index, "_TEXTS_AT_ONCE", 700)
    chance = Random(0)
    sources = ["".join(chance.choices(letters, k=chance.randint(20, 300))) for _ in range(3000)]
    memory = TranslationMemory(Unit(source, str(at)) for at, source in enumerate(sources))
    for at in chance.sample(range(3000), 100):
        cut = chance.randrange(len(sources[at]))
        assert memory.lookup(f"{sources[at][:cut]}#{sources[at][cut + 2 :]}")[0].target == str(at)


def test_a_source_that_the_memory_has_is_found_whatever_the_index_says(monkeypatch):
    monkeypatch.setattr(module, "MOST_UNINDEXED", 0)
    monkeypatch.setattr(memory_index.MemoryIndex, "candidates", lambda *_: [])
    memory = TranslationMemory([Unit("a b", "old"), Unit("a c", "other"), Unit("a b", "new")])
    assert [one.target for one in memory.lookup("a b")] == ["new", "old"]


@pytest.mark.data
def test_on_a_real_job_the_index_seldom_misses_a_close_match(data, monkeypatch):
    units = [Unit(line, "x") for line in read_lines(data / "jobs/emerson-train.en.gz", "utf-8")]
    exhaustive = TranslationMemory(units)
    monkeypatch.setattr(module, "MOST_UNINDEXED", 0)
    indexed = TranslationMemory(units)
    sources = list(read_lines(data / "jobs/emerson-dev.en.gz", "utf-8"))[::4]
    best = [
        [max((one.similarity for one in its.lookup(source)), default=0) for its in (exhaustive, indexed)]
        for source in sources
    ]
    close = [true == found for true, found in best if true >= 0.8]
    assert len(close) > 100
    assert sum(close) >= 0.97 * len(close)
