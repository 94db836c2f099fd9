PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-all

demo: .venv/.example
	@$(BIN)/python examples/demo.py

test: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -n auto --dist worksteal -m "not slow"

# Stories of several runs, simulations, the browser and real models.
test-all: .venv/.dev
	$(BIN)/pytest -n auto --dist worksteal -m slow

# A stamp for each extra, so that nothing is installed twice.
.venv/.%: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt -e '.[$*]'
	@touch $@
