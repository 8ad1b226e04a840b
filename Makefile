PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
CORE := pyproject.toml setup.py $(wildcard $(addprefix src/kfree/_core/*., pyx pxd h))

.PHONY: demo test lint clean

demo: $(VENV)/plain.stamp
	$(BIN)/kfree experiment

test: $(VENV)/test.stamp
	$(BIN)/pytest

lint: $(VENV)/test.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/cython-lint src
	$(BIN)/mypy

clean:
	rm -rf $(VENV) build $(addprefix src/kfree/_core/*., c cpp so)

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/plain.stamp: $(CORE) | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/test.stamp: $(CORE) | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[test,lint]"
	touch $@ $(VENV)/plain.stamp
