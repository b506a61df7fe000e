"""Imagined episodes, and the way back through them from a gradient to the actor's weights.

Arrays go by step, then by episode.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nsl_ros.learning.planner.model.neural import Prediction
from nsl_ros.learning.planner.regression.perceptron import (
    Pass,
    Perceptron,
    Singles,
    weight_gradients,
)
from nsl_ros.learning.planner.regression.polynomial import Floats
from nsl_ros.learning.planner.solvers.gradient.policy import network_inputs
from nsl_ros.learning.planner.solvers.gradient.world import World
from nsl_ros.task import Array

STEPS = 16
# Noise on the actor's outputs, in a greedy episode and in a curious one.
_GREEDY_NOISE, _CURIOUS_NOISE = 0.1, 0.2
# The price of the square of an output beyond 1, which keeps tanh from going flat.
_SATURATION = 0.01
# An episode's gradient is cut to this many times a usual one: a few would drown the rest.
_MOST_PULL = 2.0
# Doubt widens the disturbances, but no more beyond this.
_MOST_DOUBT = 10.0


class Starts(NamedTuple):
    points: Array
    previous: Floats  # the features of the actions in force
    curious: Array  # 1 or 0


class Sensitivity(NamedTuple):
    """A loss's gradient at the arrays of a `Rollout`, leaving out what each does to later steps."""

    features: Array
    actions: Array
    leads: Array
    doubts: Array
    weights: Array  # of each step in the loss


class _Step(NamedTuple):
    actor: Pass
    prediction: Prediction
    through_squash: Callable[[Floats], tuple[Floats, Floats | float]]
    through_features: Callable[[Array], Array]  # of the point that it arrives at
    free: Array  # marks the variables that the box did not stop


class Rollout:
    def __init__(
        self, world: World, actor: Perceptron, starts: Starts, random: np.random.Generator
    ) -> None:
        self._world, self._steps = world, list[_Step]()
        (points, previous, curious), dynamics, delay = starts, world.dynamics, world.delay
        coordinates, (low, high), shape = dynamics.coordinates, world.box, (STEPS, len(points))
        servos = dynamics.servos
        shake = np.where(curious, _CURIOUS_NOISE, _GREEDY_NOISE)[:, None]
        shakes = (shake * _noise(random, *shape, world.squash.width)).astype(np.float32)
        pushes = dynamics.noise * world.stride**0.5 * _noise(random, *shape, len(coordinates))
        misreadings = world.sensor_noise * _noise(random, *shape, len(world.sensor_noise))
        features, actions = [coordinates.features(points)], [previous]
        leads = [servos.leads(points, previous)]
        for t in range(STEPS):
            read = features[t] + misreadings[t]
            choice = Pass(actor, network_inputs(read, leads[t], curious, world.remembers))
            action, through_squash = world.squash.differentiate(
                choice.outputs + shakes[t], actions[t]
            )
            felt = (1 - delay) * action + delay * actions[t] if delay else action
            prediction = dynamics.differentiate(features[t], servos.leads(points, felt))
            unsure = np.sqrt(1 + np.minimum(prediction.doubt, _MOST_DOUBT))[:, None]
            aimed = points + world.stride * prediction.change + unsure * pushes[t]
            points = np.minimum(np.maximum(aimed, low), high)
            arrival, through_features = coordinates.differentiate(points)
            features.append(arrival)
            actions.append(action)
            leads.append(servos.leads(points, action))
            free = points == aimed
            self._steps.append(_Step(choice, prediction, through_squash, through_features, free))
        # Entry t of these is the state before step t, and the action that led to it.
        self.features, self.actions = np.array(features), np.array(actions, dtype=float)
        self.leads = np.array(leads)
        self.doubts = np.array([step.prediction.doubt for step in self._steps])
        self.end = Starts(points, actions[-1], curious)

    def actor_gradients(self, direct: Sensitivity) -> list[Singles]:
        """Carry a gradient back through time, adding to `direct`, and on to the actor's layers."""
        world, (at_features, at_actions, at_leads, at_doubts, weights) = self._world, direct
        width, delay, servos = self.features.shape[2], world.delay, world.dynamics.servos
        at_point, radius = np.zeros_like(self.end.points), world.dynamics.coordinates.radius
        for t, step in reversed(list(enumerate(self._steps))):
            at_pose, at_action = servos.pull_back(at_leads[t + 1])
            at_point = (at_point + at_pose + step.through_features(at_features[t + 1])) * step.free
            at_action = at_action + at_actions[t + 1]
            restraint = _restraint(at_point * radius)
            at_point *= restraint
            at_inputs = step.prediction.pull_back(at_point * world.stride, at_doubts[t])
            at_pose, at_felt = servos.pull_back(at_inputs[:, width:])
            at_point += at_pose
            at_outputs, at_previous = step.through_squash(
                restraint * at_action + (1 - delay) * at_felt
            )
            excess = step.actor.outputs - np.minimum(np.maximum(step.actor.outputs, -1), 1)
            at_seen = step.actor.pull_back(
                at_outputs + 2 * _SATURATION * weights[t, :, None] * excess
            )
            at_features[t] += at_inputs[:, :width] + at_seen[:, :width]
            if world.remembers:
                at_actions[t] += delay * at_felt + at_previous
                at_leads[t] += at_seen[:, width:-1]
        return weight_gradients([step.actor for step in self._steps])


def _noise(random: np.random.Generator, *shape: int) -> Singles:
    """Uniform with unit variance, which is several times cheaper to draw than normal."""
    return (random.random(shape, dtype=np.float32) - 0.5) * 12**0.5


def _restraint(gradients: Array) -> Array:
    """Return the factor that cuts each row down to `_MOST_PULL` times the usual length."""
    lengths = np.sqrt(np.einsum("ij,ij->i", gradients, gradients)) + 1e-30
    usual = np.sort(lengths)[3 * len(lengths) // 4]
    factors: Array = np.minimum(_MOST_PULL * usual / lengths, 1)[:, None]
    return factors
