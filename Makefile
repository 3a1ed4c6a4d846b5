PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
# An editable install links each file, so a new file needs a new install.
SOURCES := $(shell find src/hf_wordpair modeling tokenization -type f -not -path '*/__pycache__/*' | sort)
STAMP := .venv/.installed-$(shell echo $(SOURCES) | cksum | cut -d ' ' -f 1)
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt --config-settings editable_mode=strict --editable

.PHONY: demo test test-slow lint

demo: $(STAMP)
	$(BIN)/python examples/quickstart.py

test: $(STAMP)-dev
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

test-slow: $(STAMP)-dev
	$(BIN)/pytest -m slow

lint: $(STAMP)-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy -p hf_wordpair

$(BIN)/pip:
	$(PYTHON) -m venv .venv

$(STAMP): pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) '.[documents]'
	rm -f .venv/.installed-*
	touch $@

$(STAMP)-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) '.[dev,documents,export,plots,serve,spacy]'
	rm -f .venv/.installed-*
	touch $(STAMP) $@
