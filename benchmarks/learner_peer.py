"""MushroomRL's side of benchmarks/learner.py. It runs in the peers' own environment."""

import json
import statistics
import sys
import time

import numpy as np

STEPS = 1000
_SECONDS = 4


def median_step(step):
    """The median of the quietest round: a round of NSL is so short that one hiccup spans it."""
    medians, deadline = [], time.perf_counter() + _SECONDS
    while time.perf_counter() < deadline:
        seconds = []
        for index in range(STEPS):
            started = time.perf_counter()
            step(index)
            seconds.append(time.perf_counter() - started)
        medians.append(statistics.median(seconds))
    return min(medians)


def mean_step(step):
    """In CPU time. Replay works on every fourth step, which a median would hide."""
    started, count = time.process_time(), 0
    while time.process_time() < started + _SECONDS / 2:
        step(count % STEPS)
        count += 1
    return (time.process_time() - started) / count


METHODS = {"median": median_step, "mean": mean_step}


def mushroom(low, high, counts):
    """These centres on each variable and 3 actions, with softmax: as many weights as NSL has."""
    from mushroom_rl.algorithms.value import SARSALambdaContinuous
    from mushroom_rl.approximators.parametric import LinearApproximator
    from mushroom_rl.core import MDPInfo
    from mushroom_rl.features import Features
    from mushroom_rl.features.basis import GaussianRBF
    from mushroom_rl.policy import Boltzmann
    from mushroom_rl.utils.parameters import Parameter
    from mushroom_rl.utils.spaces import Box, Discrete

    features = Features(basis_list=GaussianRBF.generate(counts, low, high))
    agent = SARSALambdaContinuous(
        MDPInfo(Box(low, high), Discrete(3), 0.99, 700),
        Boltzmann(Parameter(1.0)),
        LinearApproximator,
        Parameter(0.01),
        0.0,
        features,
        {"input_shape": (features.size,), "output_shape": (3,), "n_actions": 3},
    )
    states = np.random.default_rng(0).uniform(low, high, (STEPS + 1, len(low)))

    def step(index):
        action = agent.draw_action(states[index])
        agent.fit([(states[index], action, -1.0, states[index + 1], False, False)])

    return step


if __name__ == "__main__":
    bounds, counts = json.loads(sys.argv[1])
    print(METHODS[sys.argv[2]](mushroom(*np.array(bounds), counts)))
