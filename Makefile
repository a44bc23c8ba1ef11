PYTHON ?= $(firstword $(shell for p in python3 python3.13 python3.12 python3.11; do \
	$$p -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$p; done))
VENV ?= .venv
BIN := $(VENV)/bin
REPO ?= .
# By way of the environment, so that a path may hold spaces, quotes and dollars.
override REPO := $(value REPO)
export REPO

.PHONY: run test lint test-wheel test-agents test-forge fleet-demo soak bench

# A finish (3), a park (4) and a PAY (5) are all answers.
run: $(VENV)/.run
	@$(BIN)/sense-lab repo -until -- "$$REPO"; code=$$?; case $$code in 3|4|5) ;; *) exit $$code;; esac

# Without bytecode, every pytest that a test starts would rewrite and compile its plugins anew.
test: lint
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -q -n 4 --dist worksteal

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check -q .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

test-wheel: $(BIN)/pip
	tests/wheel.sh $(BIN)/python

test-agents: $(VENV)/.dev
	tests/agents/install.sh
	$(BIN)/pytest -q -n 2 -m agents

test-forge: $(VENV)/.dev
	tests/forge/install.sh
	$(BIN)/pytest -q -m forge

fleet-demo: $(VENV)/.dev
	$(BIN)/python examples/fleet/demo.py

soak: $(VENV)/.dev
	$(BIN)/python -m tests.soak

bench: $(VENV)/.dev
	$(BIN)/python -m benchmarks

$(BIN)/pip:
	@test -n "$(PYTHON)" || { echo "sense-lab needs Python 3.11 or later. Set PYTHON=/path/to/it." >&2; exit 1; }
	$(PYTHON) -m venv $(VENV)

$(VENV)/.run: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -qq -e .
	@touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -qq -e '.[dev,cluster,acp]'
	@touch $@ $(VENV)/.run
