PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: demo test lint benchmark

demo: $(VENV)/has-featsift
	$(BIN)/featsift select examples/churn.csv --target churned --out out

test: $(VENV)/has-test
	$(BIN)/pytest -q -n auto --dist loadfile

lint: $(VENV)/has-test $(VENV)/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

SUITE ?= targets
benchmark: $(VENV)/has-benchmark
	$(BIN)/python -m benchmarks $(SUITE)

$(VENV)/has-featsift: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet "pip>=25.1"
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/has-%: $(VENV)/has-featsift
	$(BIN)/python -m pip install --quiet --group $*
	touch $@
