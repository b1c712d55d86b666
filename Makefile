PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed
SMRF := $(BIN)/smrf

TABLE1 := red_near_green light_on_right red_above_green red_above_green_2d red_above_green_5d
REGRESSION := $(TABLE1)

.PHONY: demo install test lint table1 regression reference bench $(TABLE1)

demo: red_above_green_5d

install: $(INSTALLED)

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@

test: $(INSTALLED)
	$(BIN)/python -m pytest -q

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(TABLE1): $(INSTALLED)
	$(SMRF) cv configs/$@.yaml

table1: $(TABLE1)
	$(SMRF) report $(TABLE1:%=results/%) --out results/table1
	@cat results/table1/tables/summary.md

regression: $(REGRESSION)
	$(BIN)/python scripts/reference.py check $(REGRESSION)

# After a change that is meant to move the figures.
reference: $(REGRESSION)
	$(BIN)/python scripts/reference.py update $(REGRESSION)

bench: $(INSTALLED)
	$(BIN)/python -m benchmarks $(ONLY)
