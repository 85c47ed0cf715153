PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --editable

.PHONY: demo test

demo: .venv/installed
	$(BIN)/bev-plugins demo

test: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: setup.py requirements.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

.venv/installed-dev: setup.py requirements.txt | $(BIN)/python
	$(INSTALL) '.[dev]'
	touch $@ .venv/installed
