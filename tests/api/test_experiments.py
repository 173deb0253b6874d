import pytest

import mtloop


@pytest.mark.parametrize(
    ("experiment", "setting"), [("simulate", "keep"), ("constraints", "rounds"), ("constraints", "draft")]
)
def test_a_setting_of_another_experiment_is_refused_and_not_ignored(experiment, setting):
    value = {"keep": "typed", "rounds": 2, "draft": ["x"]}[setting]
    with pytest.raises(mtloop.InputError, match=setting):
        getattr(mtloop, experiment)("lcd", ["a"], ["b"], **{setting: value})
