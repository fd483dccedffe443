# Each target sets up the virtual environment first, and rebuilds the kernels if they changed.
PYTHON ?= python3
VENV ?= .venv
PYTHONS ?= python3.11 python3.13
ARGS ?= --size 960x600

BIN := $(VENV)/bin
PACKAGES := cubelet scenes systems components ecs cubelet_core
SANITIZED := build/sanitized
KERNELS := setup.py cubelet_core/raster/layouts.py $(wildcard cubelet_core/*.pyx cubelet_core/*/*.pyx cubelet_core/*/*/*.pyx cubelet_core/*/*.pxi cubelet_core/*/kernels/*)

.PHONY: run test test-arm test-frozen test-gpu test-installs test-lowest test-sanitized test-wasm test-windows web wheels lint bench clean

run: $(VENV)/.engine
	$(BIN)/python main.py $(ARGS)

test: $(VENV)/.engine $(VENV)/.dev
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 8 --dist worksteal $(TESTS)

# The tests that touch each library, on the lowest version of it that pyproject.toml allows.
test-lowest: $(VENV)/.engine
	$(BIN)/python -m tests.platforms.lowest $(TESTS)

# Freezes a small game with PyInstaller and plays it. That takes a minute, so `make test` skips it.
test-frozen: $(VENV)/.engine $(VENV)/.dev $(VENV)/.freeze
	CUBELET_FREEZE=1 $(BIN)/python -m pytest tests/shipping

# Needs an adapter, real or software (see docs/gpu.md). `make test` skips these tests without one.
test-gpu: $(VENV)/.engine $(VENV)/.dev $(VENV)/.gpu
	CUBELET_REQUIRE_GPU=1 $(BIN)/python -m pytest tests/gpu

# The kernels' tests on a separate build with AddressSanitizer and bounds checks. Needs Linux and GCC.
test-sanitized: $(VENV)/.engine $(VENV)/.dev
	rm -rf $(SANITIZED) && mkdir -p $(SANITIZED)/source
	tar c --exclude='*.so' setup.py pyproject.toml README.md LICENSE $(PACKAGES) | tar x -C $(SANITIZED)/source
	CFLAGS='-fsanitize=address,bounds -fno-sanitize-recover=all' LDFLAGS=-fsanitize=address,bounds \
		$(BIN)/python -m pip install --quiet --disable-pip-version-check --no-deps --target $(SANITIZED)/lib $(SANITIZED)/source
	LD_PRELOAD=$$(gcc -print-file-name=libasan.so) ASAN_OPTIONS=detect_leaks=0 \
		$(BIN)/pytest --capture=sys -o 'pythonpath=$(SANITIZED)/lib .' tests/raster tests/pictures tests/animation tests/navigation/test_paths.py tests/physics/test_patches.py tests/systems/test_transform.py tests/systems/test_bounds.py

# The engine's tests under Pyodide, the JavaScript module's, and exported sites in Chromium.
test-wasm: web $(VENV)/.dev $(VENV)/.browser
	cd web && npm test
	CUBELET_REQUIRE_BROWSER=1 $(BIN)/python -m pytest tests/browser

# Cross-builds the wheel for Windows, and tests it under Wine. Needs wine, micromamba, xvfb-run and xdotool.
test-windows: $(VENV)/.engine $(VENV)/.dev $(VENV)/.web
	xvfb-run --auto-servernum $(BIN)/python -m tests.platforms.windows $(TESTS)

# Cross-builds the wheel for ARM, checks its instructions, and tests it in an emulator. Needs qemu-user, libc6-arm64-cross and micromamba.
test-arm: $(VENV)/.engine $(VENV)/.dev $(VENV)/.web
	$(BIN)/python -m tests.platforms.arm $(TESTS)

# Installs what `make wheels` made, and this repository by its git URL, with each Python in PYTHONS.
test-installs: wheels
	$(BIN)/python -m tests.platforms.installs $(PYTHONS)

# The source distribution and the wheels for Linux x86-64, Linux ARM and Windows, in dist/.
wheels: web $(VENV)/.release
	$(BIN)/python -m tests.platforms.wheels

# The runtime that `cubelet export` copies into sites, and the JavaScript module. Needs Node 20.
web: $(VENV)/.engine $(VENV)/.web web/node_modules/.installed web/wheels/.downloaded
	$(BIN)/python web/build_runtime.py
	$(BIN)/python web/bundle.py

lint: $(VENV)/.engine $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.engine $(VENV)/.bench
	$(BIN)/python -m benchmarks $(ONLY)

clean:
	rm -rf $(VENV) web/node_modules web/wheels web/dist cubelet/export/runtime build dist *.egg-info cubelet_core/*.so cubelet_core/*/*.so cubelet_core/*/*/*.so

web/node_modules/.installed: web/package.json
	cd web && npm install --no-audit --no-fund
	@touch $@

# The platform and the Python version are those of the Pyodide in package.json.
WASM_WHEELS := $(BIN)/python -m pip download --quiet --disable-pip-version-check --only-binary=:all: \
	--platform pyemscripten_2026_0_wasm32 --python-version 3.14
web/wheels/.downloaded: web/package.json web/requirements.txt | $(BIN)/python
	rm -rf $(@D)
	$(WASM_WHEELS) --dest $(@D)/engine --requirement web/requirements.txt
	$(WASM_WHEELS) --dest $(@D)/test pytest hypothesis
	@touch $@

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.engine: pyproject.toml $(KERNELS) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	@touch $@

# An extra's packages alone, so that the kernels are not compiled a second time.
$(addprefix $(VENV)/.,bench browser dev freeze gpu network release web): $(VENV)/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -c 'import tomllib; print(*tomllib.load(open("$<", "rb"))["project"]["optional-dependencies"]["$*"], sep="\n")' > $@.txt
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --requirement $@.txt
	@touch $@
