# Needs only Python 3.11+ and make. uv is installed into .tools and builds .venv from the lock file.
PYTHON ?= python3
UV := .tools/bin/uv
BIN := .venv/bin

.PHONY: install demo test test-quick lint

install: .venv/.synced

demo: install
	$(BIN)/arena demo

test: install
	$(BIN)/python -m compileall -q agent_sdk sample_agents server  # the tests start hundreds of commands
	$(BIN)/pytest -n 4 --dist worksteal  # more than the cores, since many tests wait for a clock

test-quick: install
	$(BIN)/pytest -n 2 --dist worksteal -m "not slow"

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet uv==0.13.15

.venv/.synced: pyproject.toml uv.lock | $(UV)
	$(UV) sync --locked --all-extras --compile-bytecode --python .tools/bin/python
	touch $@
