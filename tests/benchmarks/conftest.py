import pytest
from benchmarks import system_cases
from benchmarks.work import Options


def pytest_addoption(parser):
    parser.addoption("--precision", help="The precision of the systems in the latency suite, such as int8.")
    parser.addoption("--shortlist", help="Their shortlist: shipped, or a file by its absolute path.")


@pytest.fixture(scope="module")
def options(pytestconfig):
    yield Options(pytestconfig.getoption("precision", None), pytestconfig.getoption("shortlist", None))
    system_cases.loaded.cache_clear()
