"""`make bench` times these. The ordinary test run only checks each one's result."""

import inspect
import re

import pytest
from benchmarks import harness_cases, server_cases, system_cases
from benchmarks.cases import CASES


def test_the_cases_import_only_what_is_public():
    """Or a revision with another layout could not run them."""
    for module in (harness_cases, server_cases, system_cases):
        assert not re.search(r"(from|import) mtloop\.", inspect.getsource(module))


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES)
def test_case(benchmark, pytestconfig, options, case):
    work = CASES[case](options)
    benchmark.group = case.partition("-")[0]
    benchmark.extra_info.update(options.given())
    rounds = pytestconfig.getoption("benchmark_min_rounds")
    work.check(benchmark.pedantic(work.run, setup=lambda: ((work.prepare(),), {}), rounds=rounds, warmup_rounds=1))
