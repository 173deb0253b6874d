"""`make bench` times these. The ordinary test run only checks each one's result."""

import pytest
from benchmarks.cases import CASES


@pytest.mark.parametrize("case", CASES)
def test_case(benchmark, pytestconfig, options, case):
    work = CASES[case](options)
    benchmark.group = case.partition("-")[0]
    benchmark.extra_info.update(options.given())
    rounds = pytestconfig.getoption("benchmark_min_rounds")
    work.check(benchmark.pedantic(work.run, setup=lambda: ((work.prepare(),), {}), rounds=rounds, warmup_rounds=1))
