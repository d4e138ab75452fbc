PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint schema

demo: $(VENV)/.base
	$(BIN)/weldlens demo

test: lint
	OMP_NUM_THREADS=1 $(BIN)/pytest -q --numprocesses 2 --dist loadfile

lint: $(VENV)/.dev node_modules/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run --silent lint

schema: $(VENV)/.base
	$(BIN)/python -c "import msgspec; from weldlens.core import results, serialising; \
	print(serialising.to_json(msgspec.json.schema(results.InspectResult), indent=2))" > docs/results.schema.json

$(VENV)/.base: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q -e .
	touch $@

$(VENV)/.dev: $(VENV)/.base
	$(BIN)/pip install -q -e ".[train,cluster,dev]"
	touch $@

# These tools only check the pages, which run as they are written.
node_modules/.installed: package.json package-lock.json
	npm ci --include=dev --ignore-scripts
	touch $@
