PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
READY := .venv/.installed
# Tests run side by side, so each process takes one thread.
ONE_THREAD := OMP_NUM_THREADS=1 MKL_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1

.PHONY: app install test lint test-wheel test-gpu test-slurm demos

app: $(READY)
	$(BIN)/python -m lems_app.cli app

install: $(READY)

# In the order of their names, the long files of browser tests come early, and no core waits for one at the end.
test: $(READY)
	$(ONE_THREAD) $(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder

lint: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports
	$(BIN)/mypy

# Builds the wheel, installs it outside the checkout, and uses it.
test-wheel: $(READY)
	$(ONE_THREAD) $(BIN)/python -m pytest -m wheel tests/deployment/test_wheel.py

# Trains, resumes and predicts on DEVICE, compares with the CPU, and prints the speeds.
DEVICE ?= cuda
test-gpu: $(READY)
	LEMS_TEST_DEVICE=$(DEVICE) $(BIN)/python -m pytest -m cuda tests/deployment/test_gpu.py tests/traam_core/test_model.py

# Needs root, and Debian's slurmctld, slurmd, slurm-client, munge and iproute2.
test-slurm: $(READY)
	$(ONE_THREAD) bash tests/deployment/with_slurm.sh $(BIN)/python -m pytest -m slurm tests/deployment/test_slurm.py

demos: $(READY)
	$(BIN)/python -m lems_app.demos

$(READY): requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --requirement requirements.txt
	touch $@
