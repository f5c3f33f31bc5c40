PYTHON ?= python3
BIN := .venv/bin
SUDO := $(shell [ "$$(id -u)" = 0 ] || echo sudo)
# $(call need,PACKAGE,PROGRAMS): install the package unless one of the programs is there.
need = @PATH="$$PATH:/usr/sbin"; for program in $(2); do command -v $$program >/dev/null && exit; done; \
	{ command -v apt-get >/dev/null && $(SUDO) apt-get update -q && $(SUDO) apt-get install -qy $(1); } \
	|| echo "Could not install $(1). Its tests are skipped, and fail in CI."

.PHONY: demo test lint programs reference

demo: .venv/core-installed
	$(BIN)/unshaken demo

test: lint programs
	$(BIN)/pytest

lint: .venv/all-installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

programs:
	$(call need,chromium,$${CHROMIUM:-chromium} chromium-browser google-chrome)
	$(call need,mosquitto,mosquitto)

reference: .venv/all-installed
	$(BIN)/python -m tests.docs.reference

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/core-installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/all-installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[formats,m4a,paper,vision,web,live,fleet,dev]"
	touch $@ .venv/core-installed
