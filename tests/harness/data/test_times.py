from pathlib import Path

import pytest

from mtloop import InputError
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


@pytest.mark.parametrize("end", ["Total,21.5", "\nSumme:,21.5\nAverage,10.75", "Grand total,21.50"])
def test_a_row_that_sums_up_is_no_time(end, caplog):
    Path("times").write_text(f"text,seconds\nTotal loss,1.5\nb,20\n{end}\n")
    assert read_times(Path("times"), "utf-8") == [1.5, 20]
    assert "sums up" in caplog.text


@pytest.mark.parametrize("last", ["Total,7", 'c,"+1,500"', 'c,"1,500"', "c,1_5"])
def test_an_ambiguous_time_is_refused(last):
    Path("times").write_text(f"text,seconds\na,1.5\nb,20\n{last}\n")
    with pytest.raises(InputError, match="Line 4 "):
        read_times(Path("times"), "utf-8")
