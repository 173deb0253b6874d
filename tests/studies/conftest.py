import shutil
from contextlib import ExitStack

import pytest
from support.studying import MadeUp, ServerThread, create, study_file, with_made_up_kind

from mtloop.harness.plugins import names
from mtloop.harness.store.runs import Store


@pytest.fixture(autouse=True)
def made_up_kind(monkeypatch):
    monkeypatch.setattr(names, "entry_points", with_made_up_kind)


@pytest.fixture
def system():
    return MadeUp()


@pytest.fixture(scope="session")
def study_server():
    with ServerThread() as server:
        yield server


@pytest.fixture(scope="session")
def empty_database(tmp_path_factory):
    """A copy of it spares a test the migrations."""
    with Store(path := tmp_path_factory.mktemp("empty") / "mtloop.db", create=True):
        return path


@pytest.fixture
def links(system, study_server, empty_database, kind_of_store):
    """Creates and serves a study."""
    if kind_of_store == "sqlite":
        shutil.copy(empty_database, "mtloop.db")
    with ExitStack() as shown:

        def served(conditions, patience=30, **keys):
            paths = create(study_file(conditions, **keys))
            address = shown.enter_context(study_server.showing(system, patience))
            return [address + path for path in paths]

        yield served
