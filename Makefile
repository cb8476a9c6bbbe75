PYTHON ?= python3

.PHONY: sweep test quick lint docs networks benchmark install

sweep: .venv/installed
	.venv/bin/fsr sweep

test: .venv/installed-test
	.venv/bin/pytest --numprocesses 2 --dist loadfile

quick: .venv/installed-test
	.venv/bin/pytest --numprocesses 2 --dist loadfile -m "not slow"

lint: .venv/installed-test
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	.venv/bin/lint-imports --no-cache

docs: .venv/installed-test
	.venv/bin/python docs/make_api.py > docs/api.md

# The libraries and weights without which the tests of the examples and of a pretrained network skip.
networks: .venv/installed-test-networks
	-.venv/bin/hf download --quiet timm/resnet18.a1_in1k model.safetensors

# make benchmark DATA=/faces ONLY="kernels empty"
benchmark: .venv/installed-benchmark
	.venv/bin/python -m benchmarks $(if $(DATA),--data "$(DATA)") $(ONLY)

install: .venv/installed

.venv/bin/pip:
	$(PYTHON) -m venv .venv

# Without bytecode, which pip compiles for everything but the checkout itself, Ray starts slowly.
.venv/installed: pyproject.toml | .venv/bin/pip
	.venv/bin/pip install --quiet --compile --editable .
	.venv/bin/python -m compileall -q fsr_core study dashboards
	touch $@

.venv/installed-%: pyproject.toml | .venv/bin/pip
	.venv/bin/pip install --quiet --compile --editable '.[$*]'
	.venv/bin/python -m compileall -q fsr_core study dashboards
	touch .venv/installed $@
