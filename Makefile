PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --no-deps

.PHONY: site serve test probes bench docs lock

site: .venv/runtime.stamp
	$(BIN)/kbgen build

serve: .venv/runtime.stamp
	$(BIN)/kbgen serve

test: .venv/dev.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/pytest -q -rs -n auto

probes: .venv/runtime.stamp
	$(BIN)/kbgen probe --no-save

bench: .venv/dev.stamp
	$(BIN)/python -m bench $(ARGS)

docs: .venv/runtime.stamp
	$(BIN)/python -m kbgen.cli.reference > docs/commands.md

lock: .venv/runtime.stamp
	$(BIN)/uv pip compile $(LOCK) pyproject.toml -o requirements/runtime.txt
	$(BIN)/uv pip compile $(LOCK) pyproject.toml requirements/build.in \
		-c requirements/runtime.txt --extra dev -o requirements/dev.txt
	$(BIN)/uv pip compile $(LOCK) requirements/build.in \
		-c requirements/dev.txt -o requirements/build.txt

LOCK := --quiet --universal --python-version 3.11 --no-header --no-annotate

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "kbgen needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/runtime.stamp: requirements/runtime.txt requirements/build.txt pyproject.toml | $(BIN)/python
	$(INSTALL) -r requirements/runtime.txt -r requirements/build.txt
	$(INSTALL) --no-build-isolation --editable .
	@touch $@

.venv/dev.stamp: requirements/dev.txt .venv/runtime.stamp
	$(INSTALL) -r requirements/dev.txt
	@touch $@
