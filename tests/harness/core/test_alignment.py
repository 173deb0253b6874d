from itertools import combinations

from hypothesis import given, settings
from hypothesis import strategies as st

from mtloop.harness.core.alignment import common_words

words = st.lists(st.sampled_from("abc"), max_size=6)


@settings(max_examples=300)
@given(words, words, st.sets(st.integers(0, 5)))
def test_agrees_with_trying_every_alignment(ours, theirs, anchors):
    possible = [
        (left, right)
        for size in range(min(len(ours), len(theirs)) + 1)
        for left in combinations(range(len(ours)), size)
        for right in combinations(range(len(theirs)), size)
        if [ours[at] for at in left] == [theirs[at] for at in right]
    ]
    left, right = min(possible, key=lambda one: (-len(anchors & set(one[1])), -len(one[1]), one[1], one[0]))
    assert common_words(ours, theirs, anchors) == list(zip(left, right, strict=True))
