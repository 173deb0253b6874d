from hypothesis import given
from hypothesis import strategies as st

from mtloop.dashboards.charts.palette import COLOURS, colours_by_system


@given(st.lists(st.lists(st.sampled_from("abcdefghijkl"), max_size=8), min_size=1))
def test_later_runs_change_no_colour_and_new_systems_of_one_run_differ(runs):
    before, after = colours_by_system(runs[:-1]), colours_by_system(runs)
    assert before.items() <= after.items()
    new = [after[system] for system in set(runs[-1]) - before.keys()]
    assert len(new) == len(set(new))
    assert set(after.values()) <= set(COLOURS)
