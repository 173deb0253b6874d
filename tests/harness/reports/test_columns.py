import pytest
from support.scripted import Filler

import mtloop
from mtloop.harness.measures.statistics import LOWEST_P
from mtloop.harness.reports.columns import spelled_p


@pytest.mark.parametrize(
    ("p", "floor", "spelled"),
    [
        (LOWEST_P, LOWEST_P, "≤0.0001"),
        (2 * LOWEST_P, LOWEST_P, "<0.001"),
        (20 * LOWEST_P, 20 * LOWEST_P, "≤0.0020"),
        (40 * LOWEST_P, 20 * LOWEST_P, "0.004"),
        (1e-9, 0, "<0.001"),
        (None, LOWEST_P, ""),
    ],
)
def test_a_p_at_the_floor_of_its_test_is_a_bound(p, floor, spelled):
    assert spelled_p(p, floor) == spelled


def test_a_table_says_what_its_cost_counts_and_where_its_test_ends(command):
    words = [f"w{number}" for number in range(40)]
    systems = [Filler(name="right", uses="source"), *(Wrong(name) for name in "ab")]
    mtloop.simulate(systems, words, words)
    printed = command("report").out
    assert "cost in words deleted and characters typed" in printed
    assert "Xiao et al. 2022" in printed
    assert printed.count("≤0.0002") == 2
    assert command("report --format latex").out.count(r"$\leq$0.0002") == 2


class Wrong:
    uses = "source"

    def __init__(self, name):
        self.name = name

    def respond(self, requests):
        return ["wrong"] * len(requests)
