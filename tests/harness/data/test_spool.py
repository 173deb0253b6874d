"""A long test set takes little memory. tests/benchmarks/harness_scale.py measures it."""

import tracemalloc
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from mtloop.harness.core.dialogue import Segment
from mtloop.harness.data import testset
from mtloop.harness.data.testset import Spool


@given(st.lists(st.text()), st.slices(8))
def test_a_spool_is_as_a_list(texts, part):
    segments = [Segment(at, text, text, text or None, "d", (text,)) for at, text in enumerate(texts)]
    spool = Spool(segments)
    assert (list(spool), spool[part], list(zip(spool, reversed(spool), strict=True))) == (
        segments,
        segments[part],
        list(zip(segments, reversed(segments), strict=True)),
    )


def test_a_test_set_is_not_held_in_memory(write):
    name = write("text", (f"{number} {'Wort ' * 200}" for number in range(3000)))
    tracemalloc.start()
    found = testset.read_texts(name, name, None, "utf-8")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(found.segments) == 3000
    assert peak < Path(name).stat().st_size / 5
