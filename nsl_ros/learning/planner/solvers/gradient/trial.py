"""Choosing among actors by long imagined episodes, in which the critic has no say.

Training looks only a few steps ahead and trusts the critic for the rest, so it can drift into a
slow wander or a steady offset that it does not see.
"""

import copy

import numpy as np

from nsl_ros.learning.planner.regression.perceptron import Perceptron
from nsl_ros.learning.planner.solvers.gradient.returns import Returns
from nsl_ros.learning.planner.solvers.gradient.rollout import STEPS, Rollout, Starts
from nsl_ros.learning.planner.solvers.gradient.world import World

_ROLLOUTS = 8


def best_actor(
    world: World,
    actors: list[Perceptron],
    critic: Perceptron,
    starts: Starts,
    random: np.random.Generator,
) -> Perceptron:
    """All meet the same starts and the same noise. Of equals, the last wins."""

    def score(actor: Perceptron) -> float:
        same, now = copy.deepcopy(random), starts
        ended = STEPS * (1 - world.discount**world.stride) * world.payoff.stake
        total, alive = 0.0, np.ones(len(starts.points))
        for _ in range(_ROLLOUTS):
            rollout = Rollout(world, actor, now, same)
            returns = Returns(world, critic, rollout)
            total += float(np.mean(alive * returns.earned + (1 - alive) * ended))
            alive, now = alive * returns.survived, rollout.end
        return total

    return max(reversed(actors), key=score)
