"""Texts and templates that are hard to honour."""

from hypothesis import strategies as st

from mtloop import Kept, Template

PIECES = [
    "Haus",
    "boot",
    "Kranken",
    "See",
    "3",
    "é",
    "😀",
    "中",
    "ท",
    "\u0e35",
    "\u200c",
    "\u00ad",
    "<eob>",
    "</s>",
    "<extra_id_0>",
    *" ,.-'\"(_▁\t\xa0",
]
texts = st.lists(st.sampled_from(PIECES), min_size=1, max_size=5).map("".join).map(str.strip).filter(bool)
templates = st.lists(st.none() | st.builds(Kept, texts, st.sampled_from([False, False, True])), max_size=7).map(
    Template
)
