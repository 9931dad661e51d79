# Each target sets up .venv first. TORCH chooses a build, as in `make run TORCH=torch==2.13.0`.
PYTHON ?= python3
TORCH ?= torch
BIN := .venv/bin

.PHONY: run test check

run: .venv/installed
	$(BIN)/arithtui

test: .venv/installed
	$(BIN)/pytest -q

check: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install '$(TORCH)' --editable '.[dev]'
	touch $@
