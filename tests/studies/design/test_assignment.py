from collections import Counter
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.studying import INTERACTIVE, POST_EDIT, SCRATCH, study_file

from mtloop.studies.design.assignment import assigned, imbalances


@given(st.integers(1, 7), st.integers(1, 3), st.integers(1, 3), st.integers(0, 99))
def test_full_squares_balance_blocks_positions_and_what_follows_what(conditions, cycles, replicates, seed):
    people, blocks = conditions * (1 + conditions % 2) * replicates, conditions * cycles
    plans = [assigned(slot, conditions, blocks, seed) for slot in range(people)]
    assert all(sorted(block for block, _ in plan) == list(range(blocks)) for plan in plans)
    orders = [[condition for _, condition in plan] for plan in plans]
    for pairs, kinds in (
        ([turn for plan in plans for turn in plan], blocks * conditions),
        ([turn for order in orders for turn in enumerate(order)], blocks * conditions),
        ([(person, one) for person, order in enumerate(orders) for one in order], people * conditions),
        ([two for order in orders for two in pairwise(order) if two[0] != two[1]], conditions * (conditions - 1)),
    ):
        counts = Counter(pairs)
        assert len(counts) == kinds
        assert len(set(counts.values())) <= 1
    assert not list(imbalances(range(people), conditions, [[0]] * blocks))


def test_the_seed_decides_the_assignment():
    assert len({tuple(assigned(0, 4, 4, seed)) for seed in range(20)}) > 5


@pytest.mark.also_on_postgresql
@pytest.mark.parametrize(
    ("keys", "warning"),
    [
        ({"participants": 4}, "4 participants cannot balance blocks and positions over 3 conditions: 6 can"),
        ({"participants": 3}, "not which condition follows which"),
        ({"participants": 6, "segments": 4, "block_size": 1}, "4 blocks for 3 conditions"),
        ({"participants": 6, "segments": 5, "block_size": 2}, "Blocks have 1 to 2 segments"),
    ],
)
def test_what_cannot_balance_gets_a_warning(command, keys, warning):
    created = command("study create", study_file([SCRATCH, POST_EDIT, INTERACTIVE], **{"segments": 6} | keys))
    assert (created.status, created.err.count("Warning"), created.err.count("unlikely to detect")) == (0, 2, 1)
    assert warning in created.err


@pytest.mark.also_on_postgresql
def test_people_added_later_get_what_they_would_have_got_at_once_and_fill_gaps_first(command):
    def plans(rows):
        return [(row["condition"], row["segment"], row["position"]) for row in rows]

    conditions = [SCRATCH, POST_EDIT, INTERACTIVE]
    at_once = command("study create --json --db once.db", study_file(conditions, 6, participants=7)).rows
    first = command("study create --json", study_file(conditions, 6, participants=2)).rows
    assert plans(first + command("study add 4 --json").rows) == plans(at_once[:36])
    assert command("study withdraw p02").status == 0
    added = command("study add 2 --json").rows
    assert plans(added) == plans(at_once[6:12] + at_once[36:])
    assert {row["participant"] for row in added} == {"P07", "P08"}
