PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed
SMRF := $(BIN)/smrf
INSTALLED_CLUS := $(VENV)/clus/clus.jar

# Once `make clus` has run, tests and benchmarks compare with Clus.
export CLUS_JAR ?= $(abspath $(wildcard $(INSTALLED_CLUS)))

TABLE1 := red_near_green light_on_right red_above_green red_above_green_2d red_above_green_5d
STUDIES := saturation_regression saturation_classification hierarchical feature_ranking beam_search \
	readable_models readable_labels vegetation ensemble_scale eisen_time_course unlabelled_rows public_graphs \
	concept_learning intervals decisions
MOTION := red_approaches_green_flees red_moves_before_green red_faces_green red_aligned_with_green
REGRESSION := $(TABLE1) $(MOTION) saturation_demo

.PHONY: demo install clus test lint table1 regression reference bench reproduce saturation-demo generated check-install \
	$(REGRESSION) $(STUDIES)

demo: red_above_green_5d

install: $(INSTALLED)

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@

clus: $(INSTALLED_CLUS)

$(INSTALLED_CLUS): scripts/install_clus.py | $(INSTALLED)
	$(BIN)/python scripts/install_clus.py $@

test: $(INSTALLED)
	$(BIN)/python -m pytest -q --numprocesses=auto --maxprocesses=4 --dist=worksteal

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(TABLE1) $(MOTION): $(INSTALLED)
	$(SMRF) cv configs/$@.yaml

$(STUDIES) saturation_demo: $(INSTALLED)
	$(SMRF) cv configs/$@.yaml
	$(SMRF) report results/$@

saturation-demo: saturation_demo

reproduce: table1 $(STUDIES)

table1: $(TABLE1)
	$(SMRF) report $(TABLE1:%=results/%) --out results/table1
	@cat results/table1/tables/summary.md

regression: $(REGRESSION)
	$(BIN)/python scripts/reference.py check $(REGRESSION)

# After a change that is meant to move the figures.
reference: $(REGRESSION) $(STUDIES)
	$(BIN)/python scripts/reference.py update $^

bench: $(INSTALLED)
	$(BIN)/python -m pip install --quiet --editable ".[bench]"
	$(BIN)/python -m benchmarks $(ONLY)

generated: $(INSTALLED)
	$(BIN)/python scripts/generate.py
	$(BIN)/python scripts/usual_kernels.py

check-install: $(INSTALLED)
	scripts/check_install.sh $(abspath $(BIN)/python)
