"""Act and learn, per step: NSL beside MushroomRL's Sarsa on as many radial basis functions."""

import dataclasses
import json
import subprocess
from pathlib import Path

import numpy as np

from benchmarks.learner_peer import METHODS, STEPS
from benchmarks.learning.environment import peers_python
from nsl_ros.learning.sarsa.sarsa import Sarsa
from nsl_ros.learning.sarsa.settings import SarsaSettings
from nsl_ros.plants.acrobot import Acrobot
from nsl_ros.plants.mountain_car import MountainCar
from nsl_ros.task import Outcome, Transition


def stepper(task, bounds):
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

    return learner, step


def peer_step(bounds, counts, method):
    peer = [peers_python(), Path(__file__).with_name("learner_peer.py")]
    return float(subprocess.check_output([*peer, json.dumps([bounds, counts]), method]).split()[-1])


def main():
    for task in (MountainCar.task, Acrobot.task):
        bounds = list(zip(*(variable.span for variable in task.state), strict=True))
        # Under any other name, a task gets the defaults with replay.
        for name, method, target in ((task.name, "median", 25), ("other", "mean", 5)):
            learner, step = stepper(dataclasses.replace(task, name=name), bounds)
            seconds = METHODS[method](step)
            theirs = peer_step(bounds, [x.centres for x in learner.greedy_network.inputs], method)
            print(
                f"{learner.weights.size} weights, {method}: {1e6 * seconds:.1f} µs; "
                f"MushroomRL {1e6 * theirs:.0f} µs; {theirs / seconds:.1f}x (target {target}x)"
            )


if __name__ == "__main__":
    main()
