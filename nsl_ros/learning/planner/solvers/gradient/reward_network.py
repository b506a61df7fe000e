"""A neural network for a reward that the objective's few smooth units cannot follow."""

import numpy as np

from nsl_ros.learning.planner.model.dataset import FEWEST_ROWS, Dataset
from nsl_ros.learning.planner.objective.objective import Objective
from nsl_ros.learning.planner.regression.perceptron import Perceptron
from nsl_ros.learning.planner.regression.training import train
from nsl_ros.task import Array

_WIDTH, _UPDATES = 48, 800
# The objective is kept if it errs by less than this share of the rewards' scale.
_CLOSE = 0.05
# One row in this many is not trained on. On those, the network must cut the error to this share.
_HELD_OUT, _BETTER = 8, 0.8


def fit_reward_network(
    objective: Objective, data: Dataset, offset: float, scale: float, random: np.random.Generator
) -> Perceptron | None:
    """Return a network of the features that `Payoff.rewards` takes, if it does better.

    Its output is (reward - offset) / scale.
    """
    rows = np.flatnonzero(~data.seen.ended & (data.seen.reward >= objective.reward_range[0]))
    if objective.knows_reward or len(rows) < _HELD_OUT * FEWEST_ROWS:
        return None
    before, after = (data.coordinates.features(at[rows]) for at in (data.start, data.end))
    actions, targets = data.action[rows], (data.seen.reward[rows] - offset) / scale
    held = np.arange(len(rows)) % _HELD_OUT == 0

    def error(features: Array) -> float:
        inputs = np.hstack([features, actions])[held]
        rewards = objective.rewards((objective.reward(inputs) + objective.quadratic(inputs))[:, 0])
        return float(np.std((rewards - offset) / scale - targets[held]))

    to_beat = min(error(before), error(after))
    if to_beat <= _CLOSE:
        return None
    inputs = np.hstack([before, actions, data.previous[rows], after])
    network = Perceptron.untrained(inputs, _WIDTH, 1, random)
    train(network, inputs[~held], targets[~held, None], _UPDATES, random)
    is_better = np.std(network(inputs[held])[:, 0] - targets[held]) < _BETTER * to_beat
    return network if is_better else None
