from contextlib import ExitStack

import pytest
from support.studying import MadeUp, create, serving, study_file

from mtloop.harness.plugins import names


@pytest.fixture(autouse=True)
def made_up_kind(monkeypatch):
    installed = names.kinds()
    monkeypatch.setattr(names, "kinds", lambda: installed | {"made-up": lambda: MadeUp})


@pytest.fixture
def system():
    return MadeUp()


@pytest.fixture
def links(system):
    """Creates and serves a study."""
    with ExitStack() as servers:

        def served(conditions, patience=30, **keys):
            paths = create(study_file(conditions, **keys))
            address = servers.enter_context(serving(system, patience=patience))
            return [address + path for path in paths]

        yield served
