import pytest
from stores import fill_store


@pytest.fixture(scope="session")
def filled(tmp_path_factory):
    return fill_store(tmp_path_factory.mktemp("store"))
