PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
PIP := -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: demo test test-unit test-slow test-docker test-fleet test-forges test-agents bench-crowd lint check-install chaos bench bench-model bench-long bench-watch bench-dashboard bench-bfcl bench-patches bench-map bench-small bench-tokens

demo: $(VENV)/.runtime  ## A mission on a sample project. Flags go in ARGS, such as ARGS="--model anthropic:NAME".
	$(BIN)/argus demo $(ARGS)

test: $(VENV)/.dev  ## Three at a time on two cores, because a mission spends part of its time waiting.
	$(BIN)/python -m pytest -q -n 3 --dist worksteal $(ARGS)

test-unit: $(VENV)/.dev  ## The rules, with no server, sandbox or worker.
	$(BIN)/python -m pytest -q -n 2 --dist worksteal tests/unit $(ARGS)

test-slow: $(VENV)/.dev  ## Other languages' test runners, the examples, the browser, crashes, upgrades and long scenarios.
	$(BIN)/python -m pytest -q -n 2 --dist worksteal -m slow $(ARGS)

test-docker: $(VENV)/.dev  ## Starts an engine of its own if none is running, which takes root.
	$(BIN)/python -m pytest -q -m docker $(ARGS)

test-fleet: $(VENV)/.dev  ## Fetches SeaweedFS and Compose from conda-forge, unless they are on PATH.
	PATH="$$($(BIN)/python .ci/tools.py weed docker-compose)$$PATH" $(BIN)/python -m pytest -q -m fleet $(ARGS)

test-forges: $(VENV)/.dev  ## Fetches Gitea from conda-forge, unless it is on PATH.
	PATH="$$($(BIN)/python .ci/tools.py gitea)$$PATH" $(BIN)/python -m pytest -q -m forge $(ARGS)

test-agents: $(VENV)/.dev  ## Fetches the agent programs from npm, at pinned versions, and points each at a loopback model.
	PATH="$$($(BIN)/python .ci/tools.py npm claude codex opencode)$$PATH" $(BIN)/python -m pytest -q -m agents $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

check-install: $(VENV)/.dev  ## The wheel, and an install from git, each run the demo from outside the checkout.
	.ci/check-install $(BIN)/python

chaos: $(VENV)/.dev
	PYTHONPATH=tests $(BIN)/python benchmarks/chaos.py $(ARGS)

bench: $(VENV)/.dev  ## Turns and start-up, beside two peers, which it installs in virtualenvs of their own.
	PYTHONPATH=tests $(BIN)/python benchmarks/turns.py $(ARGS)
	PYTHONPATH=tests $(BIN)/python benchmarks/large_repository.py
	PYTHONPATH=tests $(BIN)/python benchmarks/starts.py

bench-small: $(VENV)/.dev  ## A one-line fix: its activities, its requests, and its time against its suite's.
	PYTHONPATH=tests $(BIN)/python benchmarks/small_mission.py $(ARGS)

bench-tokens: $(VENV)/.dev  ## A mission's input against its Engineer's, on real commits. It needs what bench-patches does.
	PYTHONPATH=tests:benchmarks $(BIN)/python benchmarks/patches/tokens.py $(ARGS)

bench-model: $(VENV)/.dev  ## A small real model on nine bugs. It downloads them, llama.cpp and the model, and takes hours.
	$(BIN)/python $(PIP) gguf
	PATH="$$($(BIN)/python .ci/tools.py llama-server)$$PATH" PYTHONPATH=tests $(BIN)/python benchmarks/real_model.py $(ARGS)

bench-crowd: $(VENV)/.dev  ## 100 missions at work on one worker, and 1,000 that wait.
	PYTHONPATH=tests $(BIN)/python benchmarks/crowd.py $(ARGS)

bench-long: $(VENV)/.dev
	PYTHONPATH=tests $(BIN)/python benchmarks/long_session.py $(ARGS)

bench-watch: $(VENV)/.dev  ## Recall, false alarms and speed, beside a peer. It downloads releases from PyPI.
	$(BIN)/python benchmarks/watch.py $(ARGS)

bench-dashboard: $(VENV)/.dev  ## Pages at 10,000 missions and 10,000 turns, against a tenth of each.
	PYTHONPATH=tests $(BIN)/python benchmarks/dashboard.py $(ARGS)

bench-bfcl: $(VENV)/.dev  ## BFCL's scores, beside its official checker's. It downloads that from PyPI.
	PYTHONPATH=tests $(BIN)/python benchmarks/bfcl.py $(ARGS)

bench-patches: $(VENV)/.dev  ## Bad and honest patches to real projects, which it clones and runs. It needs node, npm, and ruby with test-unit.
	PYTHONPATH=tests $(BIN)/python benchmarks/patches/run.py $(ARGS)

bench-map: $(VENV)/.dev  ## The repository map beside Aider's, on ARGS="REPOSITORY:COMMIT...".
	PYTHONPATH=tests $(BIN)/python benchmarks/repository_map.py $(ARGS)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit("Argus needs Python 3.11 or later. Try: make PYTHON=python3.12" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.runtime: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python $(PIP) --editable .
	@touch $@

$(VENV)/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python $(PIP) --editable '.[dev]'
	@touch $@ $(VENV)/.runtime
