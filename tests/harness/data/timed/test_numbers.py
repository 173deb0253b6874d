import pytest
from hypothesis import given
from hypothesis import strategies as st

from mtloop.harness.data.timed.numbers import UNITS, NumberColumn, NumberError


def values(role, *cells):
    column = NumberColumn(cells, UNITS[role])
    return [column.value(cell) for cell in cells]


@pytest.mark.parametrize(
    ("role", "cells", "expected"),
    [
        ("seconds", ["12,867", "8,85"], [12_867, 8850]),
        ("seconds", ["12,867", "8,850", "3"], [12_867, 8850, 3000]),
        ("seconds", ["1,250", "2,100.5"], [1_250_000, 2_100_500]),
        ("seconds", ["1.250", "2.100,5"], [1_250_000, 2_100_500]),
        ("seconds", ["1.250", "3"], [1250, 3000]),
        ("seconds", ["1 250,5", "1'250.5"], [1_250_500, 1_250_500]),
        ("seconds", ["0:01:12", "1:00:00,5", "−3", "NA", "", "-"], [72_000, 3_600_500, -3000, None, None, None]),
        ("milliseconds", ["12,867", "953", "1,000,000"], [12_867, 953, 1_000_000]),
        ("milliseconds", ["12.867", "953"], [12_867, 953]),
        ("milliseconds", ["732.125", "79206.3", "1.5E+12"], [732.125, 79_206.3, 1.5e12]),
    ],
)
def test_the_column_decides_what_a_mark_means(role, cells, expected):
    assert values(role, *cells) == expected


@pytest.mark.parametrize(
    "cells",
    [["1,250", "45", "30"], ["1,250", "4.5"], ["1.250", "4,5"], ["1:12"], ["12 s"], ["1,2,3"], ["1_000"], ["12%"]],
)
def test_seconds_that_could_be_misread_are_refused(cells):
    with pytest.raises(NumberError):
        values("seconds", *cells)


@given(st.lists(st.integers(1, 86_400_000), min_size=1), st.sampled_from(["", ",", ".", " "]), st.sampled_from(".,"))
def test_seconds_come_back_to_the_millisecond_as_any_country_writes_them(times, thousands, decimal):
    marks = {ord(","): thousands * (thousands != decimal), ord("."): decimal}
    assert values("seconds", *(f"{ms / 1000:,.3f}".translate(marks) for ms in times)) == times
