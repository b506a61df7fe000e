"""Act and learn, per step: NSL beside MushroomRL's Sarsa on as many radial basis functions."""

import json
import subprocess
from pathlib import Path

import numpy as np

from benchmarks.learner_peer import STEPS, median_step
from benchmarks.learning.environment import peers_python
from nsl_ros.learning.sarsa.sarsa import Sarsa
from nsl_ros.learning.sarsa.settings import SarsaSettings
from nsl_ros.plants.acrobot import Acrobot
from nsl_ros.plants.mountain_car import MountainCar
from nsl_ros.task import Outcome, Transition


def ours(task, bounds):
    random = np.random.default_rng(0)
    learner = Sarsa(task, SarsaSettings())
    learner.begin_episode(random, learning=True)
    states = list(map(tuple, random.uniform(*bounds, (STEPS + 1, len(task.state))).tolist()))
    action = learner.act(states[0], task.rest)

    def step(index):
        nonlocal action
        before, state = states[index], states[index + 1]
        applied, action = action, learner.act(state, action)
        learner.observe(Transition(before, applied, -1.0, state, Outcome.RUNNING, applied), action)

    return median_step(step), learner.weights.size


def main():
    peer = [peers_python(), Path(__file__).with_name("learner_peer.py")]
    for task in (MountainCar.task, Acrobot.task):
        bounds = list(zip(*(variable.span for variable in task.state), strict=True))
        theirs = float(subprocess.check_output([*peer, json.dumps(bounds)]).split()[-1])
        seconds, units = ours(task, bounds)
        print(
            f"{units} units: {1e6 * seconds:.1f} µs; MushroomRL {1e6 * theirs:.0f} µs; "
            f"{theirs / seconds:.1f}x (target 25x)"
        )


if __name__ == "__main__":
    main()
