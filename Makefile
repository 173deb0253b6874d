PYTHON ?= python3
# The release that the figures in docs/results were measured with.
TORCH ?= torch==2.13.0
BIN := .venv/bin
TEST_PROCESSES ?= 2
# For the latency suite: see docs/reference/latency.md.
BASE ?= HEAD
THREADS ?= 1
DEVICE ?= cuda
BENCH_ENV := OMP_NUM_THREADS=$(THREADS) PYTHONPATH=tests

.PHONY: demo test test-quick lint bench bench-compare bench-power gpu-check

demo: .venv/installed
	$(BIN)/mtloop demo

test: .venv/installed
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses=$(TEST_PROCESSES) --dist=loadfile $(PYTEST_OPTIONS)

test-quick: .venv/installed
	$(MAKE) test PYTEST_OPTIONS="-m 'not slow' $(PYTEST_OPTIONS)"

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed
	$(BENCH_ENV) $(BIN)/pytest tests/benchmarks/test_suite.py --benchmark-enable --benchmark-sort=name \
		--benchmark-time-unit=ms --benchmark-columns=median,iqr,min,rounds $(BENCH_OPTIONS)

bench-compare: .venv/installed
	$(BENCH_ENV) $(BIN)/python -m benchmarks.compare '$(BASE)' $(BENCH_OPTIONS)

bench-power: .venv/installed
	$(BENCH_ENV) $(BIN)/python -m benchmarks.power $(BENCH_OPTIONS)

gpu-check: .venv/installed
	PYTHONPATH=tests $(BIN)/python -m benchmarks.gpu_check --device $(DEVICE)

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet '$(TORCH)' --editable '.[dev]'
	touch $@
