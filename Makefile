PYTHON ?= python3
VENV ?= .venv
PYTHONS ?= python3.11 python3.15
BIN := $(VENV)/bin
CORE := pyproject.toml setup.py $(wildcard $(addprefix src/kfree/_core/*/*., pyx pxd h))

SANITIZED := $(CURDIR)/build/sanitized
SANITIZERS := -O1 -g1 -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
# Python is built without the sanitizer, so its runtime must be loaded first, and with it the C++
# library whose exceptions it intercepts.
RUNTIMES = $(foreach name, libasan.so libstdc++.so, $(shell $(CXX) -print-file-name=$(name)))

.PHONY: demo test lint sanitize check-install clean

demo: $(VENV)/plain.stamp
	$(BIN)/kfree experiment

test: $(VENV)/test.stamp
	$(BIN)/pytest $(TESTS)

lint: $(VENV)/test.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PATH="$(abspath $(BIN)):$$PATH" $(BIN)/cython-lint src  # it runs pycodestyle by name
	$(BIN)/mypy

# A sanitizer ends the process, so pytest must not hold back what it prints.
sanitize: $(VENV)/test.stamp
	KFREE_BOUNDSCHECK=1 KFREE_FLAGS="$(SANITIZERS) -D_GLIBCXX_ASSERTIONS" \
		$(BIN)/python setup.py --quiet build --build-base $(SANITIZED) --build-lib $(SANITIZED)/lib
	PYTHONPATH=$(SANITIZED)/lib PYTHONMALLOC=malloc LD_PRELOAD="$(RUNTIMES)" \
		ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 UBSAN_OPTIONS=print_stacktrace=1 \
		$(BIN)/pytest --capture=sys $(TESTS)

check-install:
	$(PYTHON) .ci/installs.py --pythons $(PYTHONS)

clean:
	rm -rf $(VENV) build $(foreach end, c cpp so, src/kfree/_core/*.$(end) src/kfree/_core/*/*.$(end))

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/plain.stamp: $(CORE) | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/test.stamp: $(CORE) | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[test,lint]"
	touch $@ $(VENV)/plain.stamp
