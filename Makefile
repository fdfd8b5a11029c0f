PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test lint bench

install: .venv/installed

demo: install
	$(BIN)/misheard demo

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses 2 --dist loadfile -ra

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# `make bench ROWS="serving arpa"` runs some of tests/bench.
bench: .venv/installed-bench
	$(BIN)/python -m tests.bench $(ROWS)

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@ .venv/installed
