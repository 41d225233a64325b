PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint reference bundle

demo: $(VENV)/.core
	@$(BIN)/langgraph-uq demo

test: $(VENV)/.test
	$(BIN)/pytest -q -n 2 --dist loadgroup

lint: $(VENV)/.test $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Installs PyTorch and transformers, so that `make test` also compares the draft with them.
reference: $(VENV)/.reference

# Refits the bundled critic on the runs in LANGGRAPH_UQ_DATA.
bundle: $(VENV)/.test
	$(BIN)/python -m benchmarks.bundle

$(VENV)/.core: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "langgraph-uq needs Python 3.11 or later: set PYTHON=")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	@touch $@

$(VENV)/.test $(VENV)/.lint $(VENV)/.reference: $(VENV)/.%: $(VENV)/.core
	$(BIN)/pip install --quiet --editable ".[$*]"
	@touch $@
