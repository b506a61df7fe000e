import json
from pathlib import Path

import numpy as np
import pytest

from nsl_ros import SavedRun
from nsl_ros.plants.mountain_car import MountainCar
from nsl_ros.plants.repeated import Repeated
from nsl_ros.task import Outcome


def test_a_step_is_several_of_the_plants_with_their_rewards_summed_until_an_end():
    held, plain = Repeated(MountainCar(), 7), MountainCar()
    state = held.reset(np.random.default_rng(3))
    assert state == plain.reset(np.random.default_rng(3))
    outcome = Outcome.RUNNING
    while not outcome:
        action, steps = (1.0 if state[1] > 0 else -1.0,), []
        while len(steps) < 7 and not (steps and steps[-1][2]):
            steps.append(plain.step(action))
        state, reward, outcome = held.step(action)
        assert (state, reward, outcome) == (steps[-1][0], sum(s[1] for s in steps), steps[-1][2])
    assert outcome is Outcome.GOAL
    assert len(steps) < 7


@pytest.mark.parametrize("task", ["acrobot", "gym:Pendulum-v1", "pendulum_robot"])
def test_a_run_counts_decisions_and_its_episodes_keep_their_time(nsl, task):
    if task.startswith("gym:"):
        pytest.importorskip("gymnasium")
    words = ("train", task, "--steps", 9, "--set", "episode_steps=10")
    assert nsl(*words, "--out", "plain")[0] == 0
    assert nsl(*words, "--out", "held", "--set", "repeat=4")[0] == 0
    held = SavedRun("held")
    assert held.task.period == 4 * SavedRun("plain").task.period
    assert [(e.steps, e.outcome) for e in held.episodes()] == [(3, Outcome.TIMEOUT)] * 3
    if task == "acrobot":
        assert held.transitions()["reward"].tolist() == [-4, -4, -2] * 3


def test_a_sweep_from_before_a_setting_existed_goes_on(nsl):
    words = ("sweep", "acrobot", "--steps", 5, "--out", "sweep")
    assert nsl(*words, "--seeds", 1)[0] == 0
    plan = json.loads(Path("sweep/sweep.json").read_text())
    del plan["shared"]["repeat"]
    Path("sweep/sweep.json").write_text(json.dumps(plan))
    code, printed = nsl(*words, "--resume", "--seeds", 2)
    assert (code, "1 of 2 runs to do" in printed) == (0, True), printed
    assert "repeat was unset" in nsl(*words, "--resume", "--set", "repeat=2")[1]
