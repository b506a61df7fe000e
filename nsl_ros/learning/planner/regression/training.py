"""Fitting a `Perceptron` to targets of about size 1."""

import numpy as np

from nsl_ros.learning.planner.regression.optimiser import Optimiser
from nsl_ros.learning.planner.regression.perceptron import Pass, Perceptron, weight_gradients
from nsl_ros.task import Array

_BATCH, _RATE = 128, 0.025
# Most of a machine's variables depend on few others, so most weights should be zero. Beyond this
# many rows the pull weakens, as a prior does.
_LASSO, _FEW_ROWS = 0.1, 600
_MOST_EPOCHS = 150
# A larger error than this pulls no harder.
_HUBER = 0.5


def train(
    network: Perceptron, inputs: Array, targets: Array, updates: int, random: np.random.Generator
) -> None:
    updates = min(updates, _MOST_EPOCHS * len(inputs) // _BATCH + 1)
    optimiser = Optimiser(
        network.layers, _RATE, updates, _LASSO * min(_FEW_ROWS / len(inputs), 1) ** 0.5
    )
    given, wanted = inputs.astype(np.float32), targets.astype(np.float32)
    for batch in random.integers(len(inputs), size=(updates, _BATCH)):
        result = Pass(network, given[batch])
        result.pull_back(np.clip(result.outputs - wanted[batch], -_HUBER, _HUBER) / _BATCH)
        optimiser.descend(weight_gradients([result]))
