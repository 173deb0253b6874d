from random import Random

import pytest

from mtloop import Term
from mtloop.harness.data.aids.glossary import Glossary, merged, own_terms


def found(terms, source, language="en"):
    return [term.source for term in Glossary([Term(one, "x") for one in terms], language).find(source)]


@pytest.mark.parametrize(
    ("terms", "source", "expected"),
    [
        (["valve", "Open"], "open the VALVE, then the valve", ["Open", "valve"]),
        (["cat", "plan"], "catch a planet or a bobcat", []),
        (["user", "space"], "the user’s space-based view", ["user", "space"]),
        (["space", "policy", "box", "cache"], "spaces, policies, boxes, caches", ["space", "policy", "box", "cache"]),
        (["new", "news"], "the news", ["news"]),
        (["it", "a", "clas"], "as a class", ["a"]),
        (["IT", "API"], "it has APIs", ["API"]),
        (["IT", "API"], "IT has an api", ["IT"]),
        (["Polish", "polish"], "polish it", ["polish"]),
        (["data", "data space", "space"], "data space", ["data space"]),
        (["data", "data space"], "data space data", ["data space", "data"]),
        (["a b", "b c"], "a b c", ["a b"]),
        (["a b", "b c d"], "a b c d", ["b c d"]),
        (["C++", "e.g.", "e-mail"], "C ++ , e.g. by e‑mail", ["C++", "e.g.", "e-mail"]),
        (["data  space"], "<1>data</1>\xa0<2/>space", ["data  space"]),
        (["1"], "<1>a</1>", []),
        (["café", "network"], "cafe\u0301 net\u00adwork", ["café", "network"]),
        (["数据", "数据库", "API"], "通过API打开数据库", ["API", "数据库"]),
        (["ファイル"], "このファイルを開く", ["ファイル"]),
        (["ข้อมูล", "ข"], "เปิดฐานข้อมูลใหม่", ["ข้อมูล"]),
        (["데이터"], "데이터를 연다", ["데이터"]),
        ([" ", ""], "a b", []),
    ],
)
def test_which_terms_a_source_holds(terms, source, expected):
    assert found(terms, source) == expected


def test_only_english_has_plurals():
    assert (found(["Hau"], "Haus", "de"), found(["Hau"], "Haus", "en")) == ([], ["Hau"])


def test_of_contradictory_entries_the_first_counts_and_a_repeated_one_is_no_contradiction():
    first, other = Term("space", "Bereich"), Term("space", "Raum")
    glossary = Glossary([first, first, other])
    assert (len(glossary), glossary.find("Space"), glossary.contradicted) == (1, (first,), [other])


def test_it_finds_what_a_plain_search_for_the_longest_finds():
    chance = Random(0)
    for _ in range(300):
        terms = {" ".join(chance.choices("abc", k=chance.randint(1, 4))) for _ in range(6)}
        left = source = " ".join(chance.choices("abc", k=12))
        places = {}
        while held := [term for term in terms if term in left]:
            term = min(held, key=lambda one: (-len(one), left.find(one)))
            places[left.find(term)] = term
            left = left.replace(term, "#" * len(term), 1)
        assert found(terms, source) == list(dict.fromkeys(places[at] for at in sorted(places)))


def test_a_segment_s_own_terms_may_overlap_and_win_over_the_glossary():
    source = "Financial Statement of the dataspace policies"
    listed = [Term(one, "own") for one in ("policy", "space", "absent", "dataspace", "financial statements")]
    own = own_terms(listed, source, "en")
    assert [term.source for term in own] == ["financial statements", "dataspace", "space", "policy"]
    general = Term("statement", "general"), Term("the", "general")
    assert merged(own, general, source) == (own[0], general[1], *own[1:])
