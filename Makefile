# 3.14 if the machine has it, since Ray needs it. From /, where .python-version cannot hide the others.
PYTHON ?= $(shell cd / && for name in python3.14 python3 python3.15; do \
	$$name -c 'import sys; assert sys.version_info >= (3, 14); print(sys.executable)' 2>/dev/null && break; done)
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt

# These ask the environment, so use them only once it exists.
HAS_RAY = $(shell $(BIN)/python -c 'import sys; print("yes" * (sys.version_info < (3, 15)))')
PLUGINS = $(filter-out $(if $(HAS_RAY),,plugins/qabandit-ray),$(wildcard plugins/*))
RAY_NOTICE = $(if $(HAS_RAY),,@echo 'Ray is left out: it has no build for this Python. Use 3.14 for --launcher ray.')

.PHONY: demo test lint install-check

demo: $(VENV)/.installed
	$(RAY_NOTICE)
	$(BIN)/qabandit run demo

test: $(VENV)/.developing
	$(RAY_NOTICE)
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile tests $(PLUGINS)

lint: $(VENV)/.developing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The wheel, in a new environment outside the checkout.
install-check:
	PYTHON=$(PYTHON) bash .ci/check-install

$(BIN)/python:
	$(if $(PYTHON),$(PYTHON) -m venv $(VENV),$(error qabandit needs Python 3.14 or later. Name one with PYTHON=...))

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

$(VENV)/.developing: $(VENV)/.installed $(wildcard plugins/*/pyproject.toml)
	$(INSTALL) --editable '.[dev]' $(PLUGINS:%=--editable %)
	touch $@
