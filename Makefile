PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint requirements.lock

.PHONY: demo test lint install lock migration

demo: install
	$(BIN)/dga demo

# A third worker uses the time that the daemon's tests spend waiting.
test: .venv/.dev
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 3 --dist loadfile --no-loadscope-reorder

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/.installed

.venv/.installed: pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(INSTALL) --editable .
	touch $@

.venv/.dev: .venv/.installed
	$(INSTALL) --editable '.[dev]'
	touch $@

migration: .venv/.dev
	PYTHONPATH=. $(BIN)/python tools/new_migration.py "$(NAME)"

# Pins the newest versions that pyproject.toml allows.
lock:
	$(PYTHON) -m venv --clear .venv-lock
	.venv-lock/bin/pip install --quiet --editable '.[dev]'
	.venv-lock/bin/pip freeze --exclude-editable | sed 's/+cpu$$//; s/^xgboost-cpu\(.*\)/xgboost\1\n&/' > requirements.lock
	rm -r .venv-lock
