import io

from hypothesis import given
from hypothesis import strategies as st
from subword_nmt.apply_bpe import BPE

from mtloop.systems.model.bpe import BytePairs

symbols = st.text("ab", min_size=1, max_size=2)


@given(st.lists(st.tuples(symbols, symbols, st.sampled_from(["", "</w>"])), min_size=1), st.text("abc", min_size=1))
def test_words_are_cut_as_subword_nmt_cuts_them(merges, word):
    lines = [f"{left} {right}{end}" for left, right, end in merges]
    current, first = "\n".join(["#version: 0.2", *lines]), "\n".join(["b </w>", *lines])
    for codes in (current, first):
        assert BytePairs(codes).split(word) == BPE(io.StringIO(codes)).segment_tokens([word])
    assert BytePairs("".join(f"{line} 7\n" for line in lines)).split(word) == BytePairs(current).split(word)  # fastBPE
