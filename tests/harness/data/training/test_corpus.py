from pathlib import Path

import pytest

from mtloop import InputError
from mtloop.harness.data.training.corpus import write_rows


def test_output_is_whole_or_absent_and_replaces_nothing():
    def rows():
        yield "a", "b"
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_rows(Path("made"), ["source", "reference"], rows())
    assert list(Path().iterdir()) == []
    write_rows(Path("made"), ["source", "reference"], [("two\nlines", "b")])
    with pytest.raises(InputError, match="already exists"):
        write_rows(Path("made"), ["source", "reference"], [])
    assert Path("made.src").read_text() == "two lines\n"
