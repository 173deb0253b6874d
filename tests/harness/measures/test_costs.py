import gzip
import json
from itertools import groupby

import pytest
from support.scripted import Scripted

import mtloop
from mtloop import Revision, Span
from mtloop.harness.core.words import RAW
from mtloop.harness.measures.costs import imtlab_cost, paper_cost


def keep(text):
    return Span("keep", text, text)


@pytest.mark.parametrize(
    ("spans", "cost"),
    [
        ([keep("Haus"), Span("delete", "boot")], 1),
        ([keep("H"), Span("delete", "a"), keep("u"), Span("delete", "s")], 1),
        ([keep("Haus"), Span("insert", "", "boot am See")], 9),
        ([keep("a"), Span("blank"), keep(" b")], 0),
        ([keep("a"), Span("blank", " zwei Wörter, "), keep("b")], 3),
        ([keep("a"), Span("delete", " "), keep("b")], 0),
        ([Span("replace", "alte", "😀")], 2),
    ],
)
def test_paper_cost(spans, cost):
    assert paper_cost(Revision(spans), RAW) == cost


def test_any_definition_applies_to_a_stored_run():
    mtloop.simulate(Scripted("Der alte Hund bellt sehr laut."), ["source"], ["Der junge Hund bellt laut."], rounds=0)
    costs = {name: mtloop.report(cost=name).rows[0]["cost"] for name in ("paper", "imtlab", "ksmr")}
    # "alte" is replaced by "junge", and "sehr" is deleted.
    assert costs == {"paper": 2 + 5, "imtlab": (1 + 5) + 1, "ksmr": pytest.approx(((5 + 1) + 2 + 1) / 26)}


@pytest.mark.slow
@pytest.mark.data
def test_imtlab_cost_is_the_one_that_imtlab_logged(data):
    operations, checked = ("delete", "keep", "insert", "replace", "blank"), 0
    for path in (data / "imtlab").rglob("*.json.gz"):
        for dialogue in json.loads(gzip.decompress(path.read_bytes()))[:-1]:
            revisions = [
                Revision(
                    Span(operations[tag], "" if tag == 2 else None, "x" * len(list(run)) * (tag in (1, 2, 3)))
                    for tag, run in groupby(step["tags"])
                )
                for step in dialogue["process"]
            ]
            assert sum(imtlab_cost(revision, RAW) for revision in revisions) == dialogue["editing_cost"]
            checked += 1
    assert checked == 4000
