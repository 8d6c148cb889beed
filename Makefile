# Every target sets up .venv when it needs to. `make PYTHON=python3.13 test` chooses the Python for that.
PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin

.PHONY: demo test lint models bench wheel-check constraints

demo: $(VENV)/.installed
	$(BIN)/rivalbrief demo

test: lint models
	$(BIN)/pytest --numprocesses auto

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# The tests run offline, so the local models are fetched first.
models: $(VENV)/.installed-dev
	$(BIN)/python -m tests.support.fetch_models

# `make bench WORKSPACE=DIR` measures on your own articles in place of invented ones.
bench: $(VENV)/.installed-dev
	$(BIN)/python -m benchmarks.cost $(WORKSPACE)

# Builds the wheel from the source distribution, installs it outside the checkout and runs the demo there.
wheel-check: $(VENV)/.installed-dev
	set -e; scratch=$$(mktemp -d); trap 'rm -rf "$$scratch"' EXIT; \
	$(BIN)/python -m build --outdir "$$scratch" > "$$scratch/build.log" || { cat "$$scratch/build.log"; exit 1; }; \
	$(BIN)/python -m venv "$$scratch/venv"; \
	"$$scratch/venv/bin/pip" install --quiet --no-compile -c constraints.txt "$$scratch"/*.whl; \
	cd "$$scratch"; \
	venv/bin/rivalbrief demo; \
	venv/bin/rivalbrief verify demo/reports/2026-03-16; \
	venv/bin/rivalbrief init rivals --competitor Acme --templates; \
	venv/bin/rivalbrief schedule -w rivals --print cron

# Pins the newest releases that pyproject.toml allows.
constraints:
	set -e; scratch=$$(mktemp -d); trap 'rm -rf "$$scratch"' EXIT; \
	$(PYTHON) -m venv "$$scratch"; \
	"$$scratch/bin/pip" install --quiet --no-compile ".[dev]"; \
	"$$scratch/bin/pip" list --format freeze --exclude rivalbrief --exclude pip --exclude setuptools > "$$scratch/pins"; \
	{ echo "# The versions that are tested together. Written by: make constraints"; cat "$$scratch/pins"; } > constraints.txt

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("rivalbrief needs Python 3.11 or newer. Try: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing rivalbrief into $(VENV). The first time, this takes a few minutes."
	$(BIN)/pip install --quiet -c constraints.txt --editable .
	@touch $@

$(VENV)/.installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing rivalbrief and its development tools into $(VENV). The first time, this takes a few minutes."
	$(BIN)/pip install --quiet -c constraints.txt --editable ".[dev]"
	@touch $@ $(VENV)/.installed
