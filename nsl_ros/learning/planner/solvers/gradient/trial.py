"""Choosing among actors by long imagined episodes, in which the critic has no say.

Training looks only a few steps ahead and trusts the critic for the rest, so it can drift into a
slow wander or a steady offset that it does not see.
"""

import copy

import numpy as np

from nsl_ros.learning.planner.regression.perceptron import Perceptron
from nsl_ros.learning.planner.solvers.gradient.returns import Earnings
from nsl_ros.learning.planner.solvers.gradient.rollout import STEPS, Rollout, Starts
from nsl_ros.learning.planner.solvers.gradient.world import World

_ROLLOUTS = 8


def best_actor(
    world: World, actors: list[Perceptron], starts: Starts, random: np.random.Generator
) -> Perceptron:
    """All meet the same starts and the same noise. Of equals, the last wins."""

    def score(actor: Perceptron) -> float:
        """Sum the steps' pay. Each step after an end is paid that end's stake."""
        same, now = copy.deepcopy(random), starts
        total, alive = 0.0, np.ones(len(starts.points))
        for left in range(_ROLLOUTS * STEPS, 0, -STEPS):
            rollout = Rollout(world, actor, now, same)
            earned, steps_left = Earnings(world, rollout), left - np.arange(STEPS)[:, None]
            staked = (1 - world.carry) * steps_left * (earned.endings @ world.payoff.stakes)
            total += float(np.sum(alive * earned.alive[:-1] * (earned.paid + staked)))
            alive, now = alive * earned.alive[-1], rollout.end
        return total

    return max(reversed(actors), key=score)
