PYTHON ?= python3
JOBS ?= auto
# Each live worker runs Terraform, a provider and a mock, so more of them than this rarely helps.
LIVE_JOBS ?= 2
# The first scenario of the simulator.
SEED ?= 1
# Passed on to pytest or the benchmark: make test-live ARGS='-k spent-key'
ARGS ?=

BIN := .venv/bin
READY := .venv/.installed
LIVE = $(BIN)/pytest -n $(LIVE_JOBS) --dist loadgroup

.PHONY: help setup demo test lint live-tools test-live test-live-all test-adopt simulate bench snapshots

help: ## List these targets
	@sed -n 's/^\([a-z-]*\):.*## /\1|/p' Makefile | awk -F'|' '{ printf "make %-15s %s\n", $$1, $$2 }'

setup: $(READY) ## Install tfsift and its development tools into .venv

demo: $(READY) ## Open the app on the bundled example
	$(BIN)/tfsift demo

test: $(READY) ## Run the tests that need no Terraform
	$(BIN)/pytest -n $(JOBS) $(ARGS)

lint: $(READY) ## Check style, types and import contracts
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

live-tools: $(READY) ## Install Terraform, OpenTofu, providers and mocks for the live tests (needs micromamba)
	$(BIN)/python -m tests.live install

test-live: live-tools ## Test against Terraform, OpenTofu and loopback mocks (needs git and openssl)
	$(LIVE) -m 'live and not exhaustive' $(ARGS)

test-live-all: live-tools ## The same with every case on both binaries, and whole provider schemas
	TFSIFT_WHOLE_PROVIDERS=1 $(LIVE) -m live $(ARGS)

test-adopt: live-tools ## Adopt each of many drifted values alone, and judge it by a real plan
	$(LIVE) -m live tests/live/test_adopt.py $(ARGS)

simulate: live-tools ## Run 5,000 offline and 200 live scenarios, and take each guard out; SEED=N starts elsewhere
	$(BIN)/python -m tests.simulator --seed $(SEED) --count 5000
	$(BIN)/python -m tests.simulator --seed $(SEED) --count 200 --live
	$(BIN)/python -m tests.simulator --seed $(SEED) --count 5000 --without-guards

bench: $(READY) ## Run the benchmarks
	$(BIN)/python -m bench $(ARGS)

snapshots: $(READY) ## Rewrite the golden files in snapshots/
	UPDATE_SNAPSHOTS=1 $(BIN)/pytest $(ARGS)

$(READY): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "tfsift needs Python 3.11 or newer: make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt -e '.[dev]'
	touch $@
