"""Teach a small network to act as a policy does, on the states that it reaches by itself.

This is DAgger (Ross, Gordon and Bagnell, 2011). The policy is a black box, so any learner will do.
"""

import itertools
import math
from collections.abc import Callable, Sequence

import numpy as np

from nsl_ros.exporting.closed_loop import Comparison, Trace, compare, graph_actor, play
from nsl_ros.exporting.frame import framed
from nsl_ros.exporting.graph import Graph
from nsl_ros.exporting.student import Student
from nsl_ros.learning.learner import Actor
from nsl_ros.learning.planner.actions import random_action
from nsl_ros.plants.plant import Plant
from nsl_ros.runs.policy import Policy
from nsl_ros.task import Task, Vector

# The rounds of practice before each comparison. A student that fails one practises on.
_ROUNDS = (4, 6, 10)
_ROUND_STEPS = 2000
# Most of an episode may be spent holding still, so most practice ones are cut to a share of it.
_SHARES, _LONGEST_EPISODE = (1, 0.25, 0.25, 0.5, 0.25), 500
_UPDATES = 1000
# The chances, in turn, that a practice episode's step takes a random action.
_STUMBLES = (0.0, 0.1, 0.25)


def imitate(
    policy: Policy,
    recorded: Sequence[Trace],
    plant: Plant,
    bar: float,
    progress: Callable[[Comparison], object],
) -> tuple[Graph, Comparison]:
    """Return the student, and how it did on episodes that played no part in making it."""
    random, seeds = np.random.default_rng(0), itertools.count()
    student = Student(policy, np.concatenate([trace.states for trace in recorded]), random)
    for trace in recorded:
        student.show(trace.states, trace.previous)
    graph = framed(policy, student.study(_UPDATES))
    stumbles = itertools.cycle(_STUMBLES)
    longest = min(plant.episode_steps, _LONGEST_EPISODE)
    lengths = itertools.cycle([math.ceil(share * longest) for share in _SHARES])
    for attempt, rounds in enumerate(_ROUNDS, 1):
        for left in reversed(range(rounds)):
            steps = 0
            while steps < _ROUND_STEPS:
                actor = _stumbling(policy.task, graph_actor(graph), next(stumbles), random)
                start = np.random.default_rng(next(seeds))
                trace = play(policy, plant, actor, start, next(lengths))
                student.show(trace.states, trace.previous)
                steps += len(trace.states)
            graph = framed(policy, student.study(_UPDATES * (1 if left else 3)))
        result = compare(policy, graph, plant, seeds, bar)
        # Where the plant is too noisy for a clear answer, half the allowed loss must be spare.
        is_good = result.kept >= min(bar + result.margin, (bar + 1) / 2)
        if is_good or attempt == len(_ROUNDS):
            break
        progress(result)
    return graph, result


def _stumbling(task: Task, actor: Actor, chance: float, random: np.random.Generator) -> Actor:
    """A student that never strays would never learn the way back."""

    def act(state: Vector, previous: Vector) -> Vector:
        action = actor(state, previous)
        if random.random() >= chance:
            return action
        return task.reachable(random_action(task, random), previous, task.period)

    return act
