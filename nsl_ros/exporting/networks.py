"""The learners' own networks as graphs."""

import functools
import math

import numpy as np

from nsl_ros.exporting.frame import Rule, Window
from nsl_ros.exporting.graph import Node, apply, if_below
from nsl_ros.learning.learner import Learner
from nsl_ros.learning.planner.regression.perceptron import Perceptron
from nsl_ros.learning.rbf import Axis
from nsl_ros.learning.sarsa import Sarsa
from nsl_ros.task import Array

# In widths of a unit. Further out the nearest unit has taken all.
_REACH = 1e3


def own_rule(learner: Learner) -> Rule | None:
    """Return the greedy action as the learner's network gives it, if it acts by one."""
    if isinstance(learner, Sarsa):
        return functools.partial(_sarsa, learner)
    return None


def perceptron(network: Perceptron, inputs: Node) -> Node:
    first, second, last, direct = network.layers
    # The scaling is affine too, so it goes into the layers that follow it.
    scaling = np.column_stack([network.scaling, np.eye(inputs.width + 1)[:, -1]])
    hidden = _respond(_respond(inputs.affine(scaling @ first)).affine(second))
    return hidden.affine(last) + inputs.affine(scaling @ direct)


def _respond(sums: Node) -> Node:
    return sums * (apply("tanh", sums) + 1)


def _sarsa(learner: Sarsa, window: Window) -> Node:
    """The units need no normalising here: a common factor changes no choice."""
    inputs = [window.states[0][i] for i in range(window.states[0].width)]
    for i, low, high in learner._angles:
        x, start = inputs[i], (low + high) / 2 - math.pi
        turned = x - apply("floor", (x - start) / math.tau) * math.tau
        inputs[i] = if_below(x, low, turned, if_below(high, x, turned, x))
    heights = functools.reduce(Node.outer, map(_heights, learner._grid._axes, inputs))
    # What all actions share would only drown their differences in float32.
    weights = learner.weights - learner.weights.mean(axis=0)
    values = heights.affine(_unbiased(weights.T)).affine(_unbiased(learner._codes.T))
    return values.choose(learner._code.choices)


def _heights(axis: Axis, x: Node) -> Node:
    """-(z - c)² is 2 c z - c², but for a term that all units share."""
    middle = axis.centres.mean()
    centres = (axis.centres - middle) / axis.sigma
    z = ((x - middle) / axis.sigma).clip(centres[0] - _REACH, centres[-1] + _REACH)
    exponents = z.affine([2 * centres, -(centres**2)])
    return apply("exp", exponents - exponents.largest())


def _unbiased(matrix: Array) -> Array:
    return np.pad(matrix, ((0, 1), (0, 0)))
