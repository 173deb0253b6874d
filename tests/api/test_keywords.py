import inspect

import pytest

import mtloop
from mtloop.harness.experiments.settings import Settings

FUNCTIONS = [one for one in (getattr(mtloop, name) for name in mtloop.__all__) if inspect.isfunction(one)]


@pytest.mark.parametrize("function", FUNCTIONS)
def test_a_public_function_names_its_keywords_and_explains_itself(function):
    parameters = inspect.signature(function).parameters.values()
    assert not [one.name for one in parameters if one.kind is one.VAR_KEYWORD or one.annotation is one.empty]
    assert inspect.getdoc(function)


def test_simulate_explains_every_argument():
    assert not [
        name for name in inspect.signature(mtloop.simulate).parameters if f" {name}: " not in mtloop.simulate.__doc__
    ]


@pytest.mark.parametrize("function", [mtloop.simulate, mtloop.constraints, mtloop.replay, mtloop.bench, mtloop.run])
def test_an_experiment_takes_every_shared_setting_with_its_default(function):
    parameters = inspect.signature(function).parameters
    derived, own = {"experiment", "systems", "named", "editor_provenance"}, {"editor", "rounds", "keep"}
    for name in Settings.model_fields.keys() - derived - own:
        assert parameters[name].default in (Settings.model_fields[name].default, None, ...), name
    with pytest.raises(mtloop.InputError, match="unknown key colour"):
        function("draft", colour=1)
