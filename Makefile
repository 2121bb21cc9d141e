PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PARALLEL ?= -n auto --maxprocesses 4
CORE := $(wildcard csrc/*.[ch] csrc/*/*.[ch] csrc/*/*/*.[ch]) cbss/_core.pyx setup.py

.PHONY: demo test firmware-test install-test lint bench clean

demo: $(VENV)/with-cli
	$(BIN)/cbss paper

test: $(VENV)/with-test
	$(BIN)/python -m pytest -q $(PARALLEL)

firmware-test: $(VENV)/with-test
	$(BIN)/python -m pytest -q $(PARALLEL) tests/firmware

install-test: $(VENV)/with-test
	$(BIN)/python -m pytest -q tests/installing $(ONLY)

lint: $(VENV)/with-test $(VENV)/with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# The peers get the best kernels that OpenBLAS has for this processor.
bench: $(VENV)/with-bench
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/python benchmarks/run.py $(ONLY)

clean:
	rm -rf $(VENV) build dist cbss/*.so *.egg-info

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/built: $(CORE) pyproject.toml | $(BIN)/python
	@echo "Compiling cbss, which takes a few minutes"
	$(BIN)/python -m pip install -q -e .
	touch $@

# pyproject.toml lists each extra; installing it by name would compile the package again.
$(VENV)/with-%: $(VENV)/built
	$(BIN)/python -c 'from importlib.metadata import requires; print(*(r.split(";")[0] \
	    for r in requires("cbss") if r.endswith("\"$*\"")), sep="\n")' > $@.txt
	$(BIN)/python -m pip install -q -r $@.txt
	touch $@
