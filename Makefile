# Each target sets up the virtual environment first, and rebuilds the kernels if they changed.
PYTHON ?= python3
VENV ?= .venv
ARGS ?= --size 960x600

BIN := $(VENV)/bin
KERNELS := setup.py $(wildcard cubelet_core/raster/*.pyx cubelet_core/raster/kernels/*)

.PHONY: run test lint bench clean

run: $(VENV)/.engine
	$(BIN)/python main.py $(ARGS)

test: $(VENV)/.engine $(VENV)/.dev
	$(BIN)/python -m pytest

lint: $(VENV)/.engine $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.engine $(VENV)/.bench
	$(BIN)/python -m benchmarks $(ONLY)

clean:
	rm -rf $(VENV) build *.egg-info cubelet_core/raster/*.so

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.engine: pyproject.toml $(KERNELS) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	@touch $@

# An extra's packages alone, so that the kernels are not compiled a second time.
$(VENV)/.dev $(VENV)/.bench: $(VENV)/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -c 'import tomllib; print(*tomllib.load(open("$<", "rb"))["project"]["optional-dependencies"]["$*"], sep="\n")' > $@.txt
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --requirement $@.txt
	@touch $@
