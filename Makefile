PYTHON ?= python3
JOBS ?= auto
# Each live worker runs Terraform, a provider and a mock, so more of them than this rarely helps.
LIVE_JOBS ?= 2
# Chooses the values of the live edits, and the sample of them in test-live.
SEED ?= 1
# Passed on to pytest or the benchmark: make test-live ARGS='-k spent-key'
ARGS ?=

BIN := .venv/bin
READY := .venv/.installed
LIVE = TFSIFT_SEED=$(SEED) $(BIN)/pytest -n $(LIVE_JOBS) --dist loadgroup

.PHONY: help setup demo test lint live-tools test-live test-live-all test-mutations test-adopt bench snapshots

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

test-live-all: live-tools ## The same with every case on both binaries, every seeded edit, and whole provider schemas
	TFSIFT_WHOLE_PROVIDERS=1 $(LIVE) -m live $(ARGS)

test-mutations: live-tools ## Hide real edits among live noise, one at a time; SEED=N gives other values
	$(LIVE) -m live tests/live/test_mutations.py $(ARGS)

test-adopt: live-tools ## Adopt each of many drifted values alone, and judge it by a real plan
	$(LIVE) -m live tests/live/test_adopt.py $(ARGS)

bench: $(READY) ## Run the benchmarks
	$(BIN)/python -m bench $(ARGS)

snapshots: $(READY) ## Rewrite the golden files in snapshots/
	UPDATE_SNAPSHOTS=1 $(BIN)/pytest $(ARGS)

$(READY): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "tfsift needs Python 3.11 or newer: make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt -e '.[dev]'
	touch $@
