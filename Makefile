# Every target does its own set-up. Choose another Python with: make test PYTHON=python3.12 VENV=.venv-3.12
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint pytest floors pytest-floors bench system test-system

demo: system $(VENV)/.installed
	$(BIN)/python reports/bikeshare.py

test: lint pytest

PYTEST := $(BIN)/python -m pytest -n auto --dist loadgroup

pytest: test-system $(VENV)/.installed-dev
	$(PYTEST) $(ARGS)

# The oldest libraries that pyproject.toml allows. They need Python 3.11, and an environment of their own.
floors:
	@$(MAKE) --no-print-directory pytest-floors VENV=.venv-floors

pytest-floors: test-system $(VENV)/.installed-floors
	$(PYTEST) $(ARGS)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# A part of it: make bench ARGS="--work shap --shape depth-8 --peer XGBoost"
bench: system $(VENV)/.installed-dev
	$(BIN)/python -m benchmarks $(ARGS)

system:
	@sh scripts/install-system.sh pango graphviz

test-system:
	@sh scripts/install-system.sh pango graphviz chromium postgresql

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "explain needs Python 3.11 or newer. Name one with: make PYTHON=python3.12")'
	@PYTHON=$(PYTHON) sh scripts/install-system.sh venv
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv

# uv installs several times faster than pip; it is told to trust the system's certificates, as pip does.
INSTALL := UV_NATIVE_TLS=1 UV_SYSTEM_CERTS=1 $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python

$(VENV)/.installed: pyproject.toml | $(BIN)/uv
	$(INSTALL) --editable .
	@touch $@

$(VENV)/.installed-dev: pyproject.toml | $(BIN)/uv
	$(INSTALL) --editable '.[dev]'
	@touch $@

# The test tools have no floors. They come second, and may replace nothing.
$(VENV)/.installed-floors: pyproject.toml | $(BIN)/uv
	$(INSTALL) --resolution lowest-direct --upgrade --editable '.[parquet,dask,office,serve,xgboost,lightgbm,catboost]'
	$(BIN)/uv pip freeze --python $(BIN)/python --exclude-editable --exclude setuptools > $(VENV)/floors.txt
	$(INSTALL) --constraint $(VENV)/floors.txt --editable '.[test]'
	@touch $@
