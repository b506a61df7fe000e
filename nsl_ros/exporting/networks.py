"""The learners' own networks as graphs."""

import functools
import math

import numpy as np

from nsl_ros.exporting.frame import Rule, Window
from nsl_ros.exporting.graph import Node, apply, atan2, if_below, join, wrapped
from nsl_ros.exporting.parts import parts_of
from nsl_ros.learning.planner.actions import is_unordered
from nsl_ros.learning.planner.model.coordinates import Coordinates
from nsl_ros.learning.planner.plan import Plan
from nsl_ros.learning.planner.regression.perceptron import Perceptron
from nsl_ros.learning.planner.solvers.gradient.policy import NetworkPolicy
from nsl_ros.learning.sarsa.inputs import Input
from nsl_ros.learning.sarsa.rbf import Axis
from nsl_ros.learning.sarsa.sarsa import Sarsa
from nsl_ros.runs.policy import Policy
from nsl_ros.task import Array, Task

# Inputs span a few units. A wild one is cut to this, as the learners cut it.
_FAR = 1e3


def own_rule(policy: Policy) -> Rule | None:
    """Return the greedy action as the learner's network gives it, if it acts by that alone."""
    learner, baseline, plan = parts_of(policy)
    if baseline and not baseline.share:
        return lambda window: window.actions[0]  # it has no say
    if isinstance(learner, Sarsa):
        return functools.partial(_sarsa, learner)
    return actor_rule(plan) if plan and not (plan.shield or plan.history.lag[0]) else None


def actor_rule(plan: Plan | None) -> Rule | None:
    """Return what the gradient solver's network asks for, before any shield or look ahead."""
    if plan and isinstance(plan.policy, NetworkPolicy):
        return functools.partial(_actor, plan.policy, plan.history.hidden)
    return None


def perceptron(network: Perceptron, inputs: Node) -> Node:
    first, second, last, direct = network.layers
    # The scaling is affine too, so it goes into the layers that follow it.
    scaling = np.column_stack([network.scaling, np.eye(inputs.width + 1)[:, -1]])
    hidden = _respond(_respond(inputs.affine(scaling @ first)).affine(second))
    return hidden.affine(last) + inputs.affine(scaling @ direct)


def _respond(sums: Node) -> Node:
    return sums * (apply("tanh", sums) + 1)


def _actor(policy: NetworkPolicy, hidden: Coordinates | None, window: Window) -> Node:
    task, state = policy.task, window.states[0]
    if hidden:
        change = _points(hidden, state) - _points(hidden, window.states[1])
        state = join([state, if_below(hidden.angle, 0.5, change, wrapped(change))])
    points = _points(policy.coordinates, state)
    inputs = [_features(policy.coordinates, points)]
    if policy.needs_previous:
        servos = policy.dynamics.servos
        leads = _action_features(task, window.actions[0]) - points.affine(servos.poses)
        turned = wrapped(leads, np.where(servos.turns, servos.turns, 1))
        inputs.append(if_below(0, servos.turns, turned, leads) * servos.gains)
    never_curious = state[0] * 0
    outputs = perceptron(policy.networks.actor, join([*inputs, never_curious]).clip(-_FAR, _FAR))
    parts, first = [], 0
    for i, action in enumerate(task.action):
        half, step = (action.high - action.low) / 2, policy.networks.steps[first]
        if is_unordered(action):
            parts.append(outputs[first : first + len(action.values)].choose(action.values))
        else:
            origin = window.actions[0][i] if step else action.low + half
            parts.append(apply("tanh", outputs[first]) * (half * (step or 1)) + origin)
        first += len(action.values) if is_unordered(action) else 1
    return join(parts)


def _points(coordinates: Coordinates, state: Node) -> Node:
    points = state[coordinates.column] * coordinates.gain
    if (coordinates.sine < 0).all():
        return points
    return if_below(coordinates.sine, 0, points, atan2(state[coordinates.sine], points))


def _features(coordinates: Coordinates, points: Node) -> Node:
    plain, waves = ~coordinates.angle, coordinates.owner[np.sum(~coordinates.angle) :]
    scaled = (points - coordinates.centre) / coordinates.radius
    parts = [scaled[plain]]
    if len(waves):
        parts.append(apply("sin", points[waves] + np.resize([math.pi / 2, 0], len(waves))))
    features = join(parts)
    if not (derived := coordinates.derived):
        return features
    factors = join([points[0] * 0 + 1, features])
    terms = factors[derived.pairs[:, 0]] * factors[derived.pairs[:, 1]]
    return join([features, terms.affine(_unbiased(derived.weights))])


def _action_features(task: Task, actions: Node) -> Node:
    parts = []
    for i, action in enumerate(task.action):
        half = (action.high - action.low) / 2
        if is_unordered(action):
            nearness = apply("abs", actions[i] - action.values) * -1
            parts.append(nearness.choose(np.eye(len(action.values))))
        else:
            parts.append((actions[i] - (action.low + half)) / (half or 1))
    return join(parts)


def _sarsa(learner: Sarsa, window: Window) -> Node:
    """The units need no normalising here: a common factor changes no choice."""
    network = learner.greedy_network
    inputs = [_read(one, window.states[0]) for one in network.inputs]
    heights = functools.reduce(Node.outer, map(_heights, network.grid.axes, inputs))
    # What all actions share would only drown their differences in float32.
    weights = network.weights - network.weights.mean(axis=0)
    values = heights.affine(_unbiased(weights.T)).affine(_unbiased(network.code.of_choices.T))
    return values.choose(network.code.choices)


def _read(one: Input, state: Node) -> Node:
    x = state[one.column]
    if one.scale:  # asinh, of the size alone so that nothing cancels
        z = ((x - one.focus) / one.scale).clip(-_FAR, _FAR)
        size = apply("log", apply("abs", z) + apply("sqrt", z * z + 1))
        return if_below(z, 0, size * -1, size)
    if one.sine >= 0:
        x = atan2((state[one.sine] - one.sine_middle) * one.aspect, x - one.cosine_middle)
    if not one.angle:
        return x
    start = (one.low + one.high) / 2 - math.pi
    turned = x - apply("floor", (x - start) / math.tau) * math.tau
    return if_below(x, one.low, turned, if_below(one.high, x, turned, x))


def _heights(axis: Axis, x: Node) -> Node:
    """-(z - c)² is 2 c z - c², but for a term that all units share."""
    if axis.turn:
        z = wrapped(x - axis.centres, axis.turn) / axis.sigma
        squares = z * z * -1
        return apply("exp", squares - squares.largest())
    middle = axis.centres.mean()
    centres = (axis.centres - middle) / axis.sigma
    z = ((x - middle) / axis.sigma).clip(centres[0] - _FAR, centres[-1] + _FAR)
    exponents = z.affine([2 * centres, -(centres**2)])
    return apply("exp", exponents - exponents.largest())


def _unbiased(matrix: Array) -> Array:
    return np.pad(matrix, ((0, 1), (0, 0)))
