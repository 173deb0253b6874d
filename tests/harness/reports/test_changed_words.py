"""Which words had to be changed."""

from collections import Counter
from random import Random

from support.scripted import Filler

import mtloop
from mtloop.api.reports import compared
from mtloop.catalogue import experiment_of
from mtloop.harness.reports import changed_words as module
from mtloop.harness.reports.changed_words import Tally, changed_words


def changed_in(run=1):
    with compared(run, "mtloop.db") as comparison:
        experiment = experiment_of(comparison.run)
        return [changed_words(experiment.rounds(comparison, entry)) for entry in comparison.entries]


def longest_common(ours, theirs):
    row = [0] * (len(theirs) + 1)
    for word in ours:
        above, row = row, [0]
        for at, other in enumerate(theirs):
            row.append(above[at] + 1 if word == other else max(above[at + 1], row[at]))
    return row[-1]


def test_words_are_counted_with_their_segments_and_the_counts_are_stored(monkeypatch):
    outputs = ["Der alte Hund schreit.", "Der alte alte Baum", "Das alte Haus."]
    references = ["Der junge Hund bellt laut.", "Der Baum", "Das alte Haus, laut."]
    mtloop.compare(outputs={"a": outputs}, source=list("xyz"), reference=references)
    [found] = changed_in()
    assert found.deleted.changed == {"alte": [0, 1, 1], "schreit": [0]}
    assert found.typed.changed == {"junge": [0], "bellt": [0], "laut": [0, 2], ",": [2]}
    assert (found.deleted.occurred["alte"], found.typed.occurred["alte"], found.deleted.share("alte")) == (4, 1, 0.75)
    assert (found.segments_of("alte"), found.dialogues, found.had_help) == ([1, 0], 3, False)
    monkeypatch.delattr(module, "_tallied")
    assert changed_in() == [found]


def test_deleting_and_typing_the_counted_words_gives_the_final_words_however_many_rounds_it_took():
    chance = Random(0)
    firsts, finals = ([chance.choices("abcde", k=chance.randint(1, 9)) for _ in range(40)] for _ in range(2))
    mtloop.simulate(Filler("q"), [" ".join(one) for one in firsts], [" ".join(one) for one in finals], rounds=3)
    [found] = changed_in()
    assert found.had_help
    for position, (first, final) in enumerate(zip(firsts, finals, strict=True)):
        deleted, typed = (Counter({w: at.count(position) for w, at in side.changed.items()}) for side in found[:2])
        assert Counter(first) - deleted + typed == Counter(final)
        assert deleted.total() == len(first) - longest_common(first, final)
    assert found.deleted.occurred == Counter(word for first in firsts for word in first)


def test_each_order_puts_its_own_word_first():
    ours = Tally({"der": [0] * 9, "Bank": [0] * 3, "Ufer": [0] * 5, "selten": [0]}, {"der": 90, "Bank": 3, "Ufer": 10})
    theirs = Tally({"der": [0] * 9, "selten": [0] * 2}, {})
    assert ours.ranked("times", theirs) == ["der", "Ufer", "Bank", "selten"]
    assert ours.ranked("share", theirs) == ["Bank", "Ufer", "der"]
    assert ours.ranked("excess", theirs) == ["Ufer", "Bank"]


def test_a_log_that_lacks_a_text_deletes_and_types_nothing(write):
    lines = ["x,1,mt,ein Hund,eine Katze", "y,1,mt,ein Hund,ein Kater", "z,1,mt,ein Hund,", "w,1,scratch,,ein Tier"]
    write("times.csv", ["person,segment,condition,draft,final,source,seconds", *(f"{one},a cat,9" for one in lines)])
    mtloop.import_timed("times.csv", pair="en-de")
    drafted, scratch = changed_in()
    assert (drafted.deleted, drafted.dialogues) == (({"ein": [0], "Hund": [0, 0]}, {"ein": 2, "Hund": 2}), 2)
    assert (scratch.deleted.changed, scratch.typed.changed) == ({}, {"ein": [0], "Tier": [0]})
