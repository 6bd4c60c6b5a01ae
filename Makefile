PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: bench demo test lint docs pins

demo: .venv/installed
	$(BIN)/adferry demo

test: .venv/installed-dev
	$(BIN)/pytest -n auto --dist loadfile --no-loadscope-reorder

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

docs: .venv/installed
	$(BIN)/python -m docs.generate

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks

# Deploys to a real project, and costs money. See docs/limits.md.
.PHONY: live
live: .venv/installed-dev
	$(BIN)/python -m tests.live $(if $(filter command line,$(origin PROJECT)),"$(PROJECT)")

# Run after changing a dependency in pyproject.toml.
pins:
	$(PYTHON) -m venv --clear .tools/pins
	.tools/pins/bin/pip install --quiet ".[dev]"
	.tools/pins/bin/pip freeze --exclude adferry > constraints.txt

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(PIP) --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(PIP) --editable ".[dev]"
	touch $@
