PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test test-slow pictures check wheels pins

# Pass options as ARGS, such as: make run ARGS="--port 8080"
run: .venv/installed
	@$(BIN)/orchive serve --sample $(ARGS)

# On every core; ARGS="-n 0" runs in one process. The tests start many processes, which should not each compile anew.
unexport PYTHONDONTWRITEBYTECODE
PYTEST := $(BIN)/pytest -n auto --maxprocesses 8 --dist loadgroup --no-loadscope-reorder
test: .venv/installed-dev
	$(PYTEST) -m "not slow" $(ARGS)

# Gestures in browsers, killed servers, upgrades from releases, and a real S3-compatible store.
test-slow: .venv/installed-dev
	$(PYTEST) -m slow $(ARGS)

# The manual's screenshots, taken while a browser follows the tutorial.
pictures: .venv/installed-dev
	ORCHIVE_TEST_PICTURES=docs/pictures $(BIN)/pytest -m slow tests/browser/test_tutorial.py

# These need Node as well.
check: .venv/installed-dev node_modules/.package-lock.json
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/django-admin makemigrations --check --dry-run --pythonpath . --settings tests.settings
	npx eslint
	npx tsc --checkJs
	npm test

# Asks PyPI whether every supported machine has wheels.
wheels: .venv/installed-dev
	$(BIN)/python .ci/wheels.py

# Run it after changing the dependencies in pyproject.toml.
COMPILE := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-annotate --custom-compile-command "make pins"
pins: | .venv/installed-dev
	$(COMPILE) pyproject.toml -o requirements.txt
	$(COMPILE) --group dev -c requirements.txt -o requirements-dev.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit("Orchive needs Python 3.11 or newer: make PYTHON=…" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv .venv || { rm -rf .venv; exit 1; }

.venv/installed: requirements.txt | $(BIN)/python
	@echo "Installing Orchive's libraries into .venv…"
	@$(BIN)/python -m pip install --quiet --no-deps -r requirements.txt -e .
	@touch $@

.venv/installed-dev: requirements-dev.txt .venv/installed
	@echo "Installing the test tools into .venv…"
	@$(BIN)/python -m pip install --quiet --no-deps -r requirements-dev.txt
	@touch $@

node_modules/.package-lock.json: package-lock.json
	npm ci
