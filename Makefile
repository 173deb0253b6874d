PYTHON ?= python3
# The release that docs/results.md was measured with.
TORCH ?= torch==2.13.0
BIN := .venv/bin

.PHONY: demo test lint

demo: .venv/installed
	$(BIN)/mtloop demo

test: .venv/installed
	$(BIN)/pytest $(PYTEST_OPTIONS)

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet '$(TORCH)' --editable '.[dev]'
	touch $@
