from pathlib import Path

import pytest

from mtloop.harness.data.times import read_times


@pytest.mark.parametrize(
    "content",
    [
        "1.5\n20\n\n \n",
        "1,5\r\n20\r\n",
        "seconds\n1,5\n20\n",
        'Times of March\n\n"keys","Seconds"\n"4","1.5"\n,\n"7","20"\n\n',
        "keys;seconds;\n4;1,5;\n7;20\n",
    ],
)
def test_times_are_read_as_spreadsheets_save_them(content):
    Path("times").write_bytes(content.encode())
    assert read_times(Path("times"), "utf-8") == [1.5, 20]
