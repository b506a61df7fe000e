"""Imagined episodes, and the gradient of their return at the actor's weights.

Arrays go by step, then by episode. The return is the λ-return: a mix of the sums of rewards up to
each step, each completed by the critic's value there.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nsl_ros.learning.planner.model.neural import Prediction
from nsl_ros.learning.planner.regression.perceptron import Pass, Singles, weight_gradients
from nsl_ros.learning.planner.regression.polynomial import Floats
from nsl_ros.learning.planner.solvers.gradient.policy import Networks, logistic, network_inputs
from nsl_ros.learning.planner.solvers.gradient.world import World
from nsl_ros.task import Array

STEPS = 16
_LAMBDA = 0.95
# Noise on the actor's outputs, in a greedy episode and in a curious one.
_GREEDY_NOISE, _CURIOUS_NOISE = 0.1, 0.2
# The price of the square of an output beyond 1, which keeps tanh from going flat.
_SATURATION = 0.01
# An episode's gradient is cut to this many times a usual one: a few would drown the rest.
_MOST_PULL = 2.0
# Doubt widens the disturbances, but no more beyond this.
_MOST_DOUBT = 10.0
# The price of doubt, in units of the rewards' scale, and the share that a curious episode pays.
_CAUTION, _BOLD = 0.6, 0.25
# Caution grows in step with doubt up to about here, and then ever more slowly.
_LOST = 5.0
# No value is believed to be this many times the scale below the usual reward.
_WORST = 30.0


class Starts(NamedTuple):
    points: Array
    previous: Floats  # the features of the actions in force
    curious: Array  # 1 or 0


class _Step(NamedTuple):
    actor: Pass
    prediction: Prediction
    through_squash: Callable[[Floats], Floats]
    through_features: Callable[[Array], Array]  # of the point that it arrives at
    free: Array  # marks the variables that the box did not stop


class Rollout:
    """Imagines on construction. `inputs`, `returns` and `alive` are the critic's lesson."""

    def __init__(
        self, world: World, networks: Networks, starts: Starts, random: np.random.Generator
    ) -> None:
        self._world, self._count = world, len(starts.points)
        self._delay = float(world.dynamics.delay[0]) / world.stride
        self._imagine(networks, starts, random)
        self._judge(networks, starts.curious)

    def actor_gradients(self) -> list[Singles]:
        """Return the gradient of minus the mean return."""
        width, delay, stride = self._features.shape[2], self._delay, self._world.stride
        at_features, at_actions, at_doubts = self._direct_gradients()
        radius = self._world.dynamics.coordinates.radius
        at_point = np.zeros((self._count, len(radius)))
        for t, step in reversed(list(enumerate(self._steps))):
            at_point = (at_point + step.through_features(at_features[t + 1])) * step.free
            at_point *= _restraint(at_point * radius)
            at_inputs = step.prediction.pull_back(at_point * stride, at_doubts[t])
            at_outputs = step.through_squash(at_actions[t + 1] + (1 - delay) * at_inputs[:, width:])
            outputs = step.actor.outputs
            excess = outputs - np.minimum(np.maximum(outputs, -1), 1)
            at_seen = step.actor.pull_back(
                at_outputs + 2 * _SATURATION * self._weights[t, :, None] * excess
            )
            at_features[t] += at_inputs[:, :width] + at_seen[:, :width]
            if delay:
                at_actions[t] += delay * at_inputs[:, width:] + at_seen[:, width:-1]
        return weight_gradients([step.actor for step in self._steps])

    def _imagine(self, networks: Networks, starts: Starts, random: np.random.Generator) -> None:
        world, delay, (points, previous, curious) = self._world, self._delay, starts
        dynamics, shape = world.dynamics, (STEPS, self._count)
        coordinates, (low, high) = dynamics.coordinates, world.box
        shake = np.where(curious, _CURIOUS_NOISE, _GREEDY_NOISE)[:, None]
        shakes = (shake * _noise(random, *shape, world.squash.width)).astype(np.float32)
        pushes = dynamics.noise * world.stride**0.5 * _noise(random, *shape, len(coordinates))
        misreadings = world.sensor_noise * _noise(random, *shape, len(world.sensor_noise))
        features, actions = [coordinates.features(points)], [previous]
        self._steps: list[_Step] = []
        for t in range(STEPS):
            seen = network_inputs(features[t] + misreadings[t], actions[t], curious, bool(delay))
            actor = Pass(networks.actor, seen)
            action, through_squash = world.squash.differentiate(actor.outputs + shakes[t], random)
            felt = (1 - delay) * action + delay * actions[t] if delay else action
            prediction = dynamics.differentiate(features[t], felt)
            unsure = np.sqrt(1 + np.minimum(prediction.doubt, _MOST_DOUBT))[:, None]
            aimed = points + world.stride * prediction.change + unsure * pushes[t]
            points = np.minimum(np.maximum(aimed, low), high)
            arrival, through_features = coordinates.differentiate(points)
            features.append(arrival)
            actions.append(action)
            self._steps.append(
                _Step(actor, prediction, through_squash, through_features, points == aimed)
            )
        # Entry t of these is the state before step t, and the action that led to it.
        self._features, self._actions = np.array(features), np.array(actions, dtype=float)
        self.end = Starts(points, actions[-1], curious)

    def _judge(self, networks: Networks, curious: Array) -> None:
        world, shape = self._world, (STEPS, self._count)
        payoff, features, actions = world.payoff, self._features, self._actions
        self._carry = world.discount**world.stride
        # Values are means per step, so a reward counts for its share of the horizon.
        self._share = 1 - self._carry
        inputs = network_inputs(
            _flat(features), _flat(actions), np.tile(curious, STEPS + 1), bool(self._delay)
        )
        self.inputs = inputs[: -self._count]
        self._critic = Pass(networks.critic, inputs[self._count :])
        rewards, self._reward_slopes = payoff.rewards(
            _flat(np.dstack([features[:-1], actions[1:]]))
        )
        doubt = np.array([step.prediction.doubt for step in self._steps])
        self.unknown = doubt / (1 + doubt)
        # Curiosity levels off and caution does not, so a curious episode goes just past the known.
        lure, fear = curious * world.curiosity, np.where(curious, _BOLD, 1) * _CAUTION
        novelty = doubt / (doubt + world.novel)
        self._doubt_slopes = lure * (1 - novelty) / (doubt + world.novel) - fear / (_LOST + doubt)
        paid = self._share * (
            rewards.reshape(shape) + lure * novelty - fear * np.log1p(doubt / _LOST)
        )
        hoped, odds = self._critic.outputs.T.reshape(2, *shape)
        hoped, belief = _believed(hoped, self.unknown, payoff.best + lure)
        risk = logistic(odds)
        self._critic_slopes = np.dstack([belief, payoff.stake * risk * (1 - risk)])
        self._events, self._ending = None, np.zeros(shape)
        if payoff.has_events:
            self._events = payoff.events(_flat(features[1:]), _flat(actions[1:]))
            self._ending = self._events.chance.reshape(shape)
            paid += (1 - world.discount) * self._events.pay.reshape(shape)
        # The last axis of these holds the critic's two parts: the reward, and the chance of an end.
        values, going_on = np.dstack([hoped, risk]), self._carry * (1 - self._ending[..., None])
        self.returns, onward = np.dstack([paid, self._ending]), np.empty((*shape, 2))
        later = values[-1]
        for t in reversed(range(STEPS)):
            onward[t] = (1 - _LAMBDA) * values[t] + _LAMBDA * later
            later = self.returns[t] = self.returns[t] + going_on[t] * onward[t]
        self._gain_by_ending = payoff.stake - self._carry * (onward @ [1, payoff.stake])
        survived = np.cumprod(1 - self._ending, axis=0)
        self.alive, self.survived = np.vstack([np.ones(self._count), survived[:-1]]), survived[-1]

    def _direct_gradients(self) -> tuple[Array, Array, Array]:
        """Return the loss's gradient at each state, action and doubt, leaving out later steps."""
        width, shape = self._features.shape[2], (STEPS, self._count, -1)
        fading = (self._carry * _LAMBDA) ** np.arange(STEPS)[:, None]
        self._weights = fading * self.alive / self._count  # of each step's reward
        at_returns = -self._weights / self._share
        at_values = at_returns * self._carry * (1 - self._ending)
        at_values[:-1] *= 1 - _LAMBDA
        at_features, at_actions = np.zeros_like(self._features), np.zeros_like(self._actions)
        at_inputs = self._critic.pull_back(
            _flat(at_values[..., None] * self._critic_slopes)
        ).reshape(shape)
        at_features[1:] = at_inputs[..., :width]
        if self._delay:
            at_actions[1:] = at_inputs[..., width:-1]
        at_paid = -self._weights[..., None] * self._reward_slopes.reshape(shape)
        at_features[:-1] += at_paid[..., :width]
        at_actions[1:] += at_paid[..., width:]
        if self._events:
            at_chance = at_returns * self._gain_by_ending
            at_pay = at_returns * (1 - self._world.discount)
            at_arrivals = self._events.pull_back(at_chance.ravel(), at_pay.ravel()).reshape(shape)
            at_features[1:] += at_arrivals[..., :width]
            at_actions[1:] += at_arrivals[..., width:]
        return at_features, at_actions, -self._weights * self._doubt_slopes


def _believed(values: Singles, unknown: Array, best: Array) -> tuple[Array, Array]:
    """Return the critic's values as far as they can be believed, and the slope of that.

    None is above the best possible, and the less is known of a state, the less it may beat the
    usual one. The actor would otherwise chase the critic's guesses, and so confirm them.
    """
    possible = np.clip(values, -_WORST, best)
    usual = np.sum(possible * (1 - unknown)) / (np.sum(1 - unknown) + 1e-9)
    doubted = unknown**2 * (possible > usual)
    return possible - doubted * (possible - usual), (1 - doubted) * (possible == values)


def _flat(array: Array) -> Array:
    return array.reshape(-1, array.shape[-1])


def _noise(random: np.random.Generator, *shape: int) -> Singles:
    """Uniform with unit variance, which is several times cheaper to draw than normal."""
    return (random.random(shape, dtype=np.float32) - 0.5) * 12**0.5


def _restraint(gradients: Array) -> Array:
    """Return the factor that cuts each row down to `_MOST_PULL` times the usual length."""
    lengths = np.sqrt(np.einsum("ij,ij->i", gradients, gradients)) + 1e-30
    usual = np.sort(lengths)[3 * len(lengths) // 4]
    factors: Array = np.minimum(_MOST_PULL * usual / lengths, 1)[:, None]
    return factors
