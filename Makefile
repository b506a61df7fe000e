# Each target sets up what it needs in .venv, from the versions in constraints.txt.
PYTHON ?= python3
BIN := .venv/bin
DEMO := runs/demo-$(shell date +%Y%m%d-%H%M%S)

export ROS_AUTOMATIC_DISCOVERY_RANGE := LOCALHOST
ifeq ($(ROS_DISTRO),humble)
export ROS_LOCALHOST_ONLY := 1
endif

ifdef ROS_DISTRO
# A sourced ROS brings its own rclpy, and the numpy that it was built against. What is there stays.
VENV_FLAGS := --system-site-packages
ROS_EXTRA :=
UNPINNED := numpy|scipy|matplotlib|contourpy|gymnasium|mujoco.*|onnx.*|ml-dtypes
else
ROS_EXTRA := ros,
UNPINNED := ^$$
endif

.PHONY: demo demo-arm test lint bench

demo: .venv/demo.done
	$(BIN)/nsl sim mountain_car --speed max --out $(DEMO)
	$(BIN)/nsl report $(DEMO)

demo-arm: .venv/arm.done
	$(BIN)/nsl train arm_robot --out $(DEMO)
	$(BIN)/nsl evaluate $(DEMO) --episodes 50
	$(BIN)/nsl report $(DEMO)

test: .venv/all.done
	$(BIN)/pytest -q -n 4 --dist worksteal

lint: .venv/all.done
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# BENCH chooses parts, as in `make bench BENCH="loop safety"`.
bench: .venv/all.done
	$(BIN)/python -m benchmarks $(BENCH)

.venv/demo.done: EXTRAS = $(ROS_EXTRA)gym
.venv/arm.done: EXTRAS = $(ROS_EXTRA)mujoco
.venv/all.done: EXTRAS = $(ROS_EXTRA)gym,mujoco,bags,onnx,dask,test,dev
.venv/%.done: setup.py constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV_FLAGS) .venv
	touch .venv/COLCON_IGNORE
	grep -vE '^($(UNPINNED))==' constraints.txt > .venv/constraints.txt
	$(BIN)/pip list --format=freeze | sed -nE '/^($(UNPINNED))==/p' >> .venv/constraints.txt
	$(BIN)/pip install --quiet --constraint .venv/constraints.txt --editable '.[$(EXTRAS)]'
	touch $@
