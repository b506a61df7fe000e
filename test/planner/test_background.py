"""Planning in another process, for a plant that does not wait."""

import os
import signal
import sys
from pathlib import Path

import numpy as np
import pytest
from planner.lab import Chain, Puck, new_planner, teach, trial, wander
from support import wait_for

from nsl_ros.errors import NslError
from nsl_ros.learning.planner import background
from nsl_ros.task import Transition


@pytest.fixture
def planner():
    planner = new_planner(Puck(), lock_step=False)
    yield planner
    planner.close()


def worker(planner):
    return wait_for(lambda: planner._background.pid, "the worker")


def caught_up(planner):
    wait_for(lambda: not len(planner.save()["backlog"]), "a plan from every row")
    return planner


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def test_the_worker_is_nicer_than_its_parent(planner):
    if os.nice(0) == 19:
        pytest.skip("nothing is nicer than this process")
    caught_up(teach(planner, Puck(), [0]))
    assert os.getpriority(os.PRIO_PROCESS, worker(planner)) > os.nice(0)


def test_it_plans_while_no_calls_arrive_and_outlives_ctrl_c_and_its_own_death(planner):
    plant = Puck()
    caught_up(teach(planner, plant, [0]))
    first = worker(planner)
    os.kill(first, signal.SIGINT)
    for number in (1, 2, 3):
        caught_up(teach(planner, plant, [number]))
    assert worker(planner) == first

    os.kill(first, signal.SIGKILL)
    assert trial(planner, plant)[-1].next_state[0] == pytest.approx(0.5, abs=0.05)
    assert len(caught_up(teach(planner, plant, [4])).save()["memory"]) == 200
    second = worker(planner)
    planner.close()
    assert second != first
    assert not is_running(second)


def test_the_gradient_solver_goes_on_from_its_last_plan_in_the_worker():
    plant = Chain()
    planner = new_planner(plant, lock_step=False, effort=1.0)
    try:
        for number in range(4):
            caught_up(teach(planner, plant, [number]))
    finally:
        planner.close()
    trial(planner, plant)
    assert plant.x[-1] == pytest.approx(0.3, abs=0.06)


def test_a_frozen_worker_delays_nothing_and_loses_no_rows(planner):
    planner.begin_episode(np.random.default_rng(0), learning=True)
    os.kill(worker(planner), signal.SIGSTOP)
    # More than a pipe holds.
    for pair in wander(Puck(), 40):
        planner.observe(*pair)
    assert len(planner.save()["backlog"]) == 1600
    planner.finish()
    assert planner.greedy((-0.5, 0.0), (0.0,)) == (1.0,)


def test_the_worker_ends_with_a_killed_parent(start):
    code = f"""
import sys, time
sys.path[:] = {sys.path!r}
from planner.lab import Puck, new_planner, teach
planner = teach(new_planner(Puck(), lock_step=False), Puck(), [0])
while len(planner.save()["backlog"]):
    time.sleep(0.01)
print("planned", flush=True)
time.sleep(600)
"""
    parent = start(sys.executable, "-c", code)
    parent.expect("planned")
    assert len(parent.members()) == 2
    parent.signal(signal.SIGKILL)
    wait_for(lambda: not parent.members(), "the worker to end")
    assert parent.output == "planned\n"


def raises_in_the_end(planner, message):
    wait_for(lambda: planner._background.error, "the error")
    with pytest.raises(NslError, match=message):
        planner.begin_episode(np.random.default_rng(0), learning=True)


def test_a_refusal_in_the_worker_reaches_the_run():
    plant = Puck()
    planner = new_planner(plant, lock_step=False)
    for state in map(tuple, np.random.default_rng(0).normal(size=(30, 2))):
        planner.observe(Transition(state, (0,), 1e35, state, 0, (0,)), (0,))
    raises_in_the_end(planner, r"a state or reward reached 1e\+35")
    planner.close()


def test_a_worker_that_cannot_start_is_reported(planner, monkeypatch):
    monkeypatch.setattr(sys, "executable", "no_such_python")
    monkeypatch.setattr(background, "_RESTART_PAUSE", 0)
    with pytest.raises(NslError, match=r"the planning process keeps dying: .*no_such_python"):
        wait_for(lambda: planner.begin_episode(np.random.default_rng(0), learning=True))
