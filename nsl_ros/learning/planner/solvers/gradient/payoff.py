"""The objective with its gradients, in units in which rewards are of about size 1."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nsl_ros.learning.planner.experience import Mask
from nsl_ros.learning.planner.model.dataset import Dataset
from nsl_ros.learning.planner.objective.known import NEVER
from nsl_ros.learning.planner.objective.objective import Objective, chances_and_pay, event_inputs
from nsl_ros.task import Array

# An end is a step, with no slope. For gradients it is blurred over this distance in features.
_BLUR = 0.05
# The square root of a squared cost is rounded off within this share of the rewards' scale.
_TIP = 0.05
# The reward is believed up to this many of its deviations above the best that was paid.
_HOPE = 1.0
# Differences in reward below this share of what an end stakes are not magnified.
_FINEST = 0.003
# The shield keeps a robot from its known limits. To the actor they are no end, whose stake would
# keep it far away, but a price. That starts this far from a limit, in features, and at the limit it
# is this many times the rewards' deviation.
_FENCE_WIDTH, _FENCE_PRICE = 0.15, 3.0
# Fines and doubt may take a value this many times the scale below the worst reward.
_FINES = 30.0
_FAILURE = 1  # its place among the kinds of end, on a robot


def favour(rewards: Array) -> Array:
    """Weigh each row, the better paid the more, so that one stray episode sets no scale."""
    weights = np.searchsorted(np.sort(rewards), rewards, side="right").astype(float) ** 3
    shares: Array = weights / weights.sum()
    return shares


class Events(NamedTuple):
    chances: Array  # rows × kinds of end
    pay: Array  # expected, beyond what each kind usually pays
    # From gradients at those two to that at the features of the arrivals and the actions.
    pull_back: Callable[[Array, Array], Array]


class Payoff:
    """A reward r counts as (r - offset) / scale.

    Each kind of end has a stake: what it is worth against going on as usual, as a reward per step.
    """

    def __init__(self, objective: Objective, data: Dataset, discount: float, stride: int) -> None:
        self._objective, self.has_events = objective, objective.has_events
        usual = np.clip(data.seen.reward, *objective.reward_range)
        weights = favour(usual)
        self.offset = float(weights @ usual)
        deviation = float(weights @ (usual - self.offset) ** 2) ** 0.5
        self._usual_pay, variation = _usual_pay(objective, data)
        stakes = (1 - discount) * self._usual_pay - self.offset
        variation *= 1 - discount
        self.flat = not np.ptp(usual) and not data.seen.ended.any()
        scale = max(deviation * bool(np.ptp(usual)), *variation, *_FINEST * np.abs(stakes), 0)
        self.scale = float(scale or abs(self.offset) or 1)
        self.breadth = max(float(usual.std()) / self.scale, 1.0)  # of all rewards, strays' too
        self.stakes: Array = stakes * _may_happen(objective)[: len(stakes)] / self.scale
        # An imagined step pays for all of its stride. No goal is worth a short cut across a limit.
        self._fence_price = stride * (_FENCE_PRICE * self.breadth + self.stakes.max(initial=0))
        self._low, self._top = objective.reward_range + np.array([0, _HOPE * usual.std()])
        # No value can lie outside these, the stakes apart.
        self.worst = (self._low - self.offset) / self.scale - _FINES
        self.best = (self._top - self.offset + 2 * variation.sum()) / self.scale

    def rewards(
        self, features: Array, actions: Array, previous: Array
    ) -> tuple[Array, list[Array]]:
        """Return the rewards, and their gradients at each of these three kinds of features."""
        objective, inputs, top = self._objective, np.hstack([features, actions]), self._top
        if objective.known and objective.knows_reward:
            rewards, gradients = objective.known.differentiate_rewards(
                np.hstack([inputs, previous])
            )
            top = np.inf
        else:
            smooth, through_smooth = objective.reward.differentiate(inputs)
            products, through_products = objective.quadratic.differentiate(inputs)
            raw, ones = smooth + products, np.ones((len(inputs), 1))
            rewards = objective.promised(raw[:, 0])
            gradients = np.hstack([through_smooth(ones) + through_products(ones), 0 * previous])
            if objective.squared:
                gradients /= 2 * np.sqrt(np.abs(raw) + (_TIP * self.scale) ** 2)
        # Below the worst reward seen, the slope still shows the way back.
        gradients *= (rewards < top)[:, None] / self.scale
        rewards = (np.clip(rewards, self._low, top) - self.offset) / self.scale
        return rewards, np.hsplit(gradients, [features.shape[1], inputs.shape[1]])

    def events(self, features: Array, actions: Array) -> Events:
        """Judge arrivals with these features, by these actions."""
        objective, width = self._objective, features.shape[1] + actions.shape[1]
        outputs, through = objective.differentiate_ends(features, actions)
        heeded, costs = np.ones(outputs.shape), []
        if objective.known and objective.known.has_limits:
            known = outputs, through
            if len(objective.ends.centres):
                known = objective.known.differentiate(np.hstack([features, actions]))
            heeded[:, _FAILURE] = outputs[:, _FAILURE] > known[0][:, _FAILURE]
            costs.append(self._fence(*known))
        outputs = np.where(heeded, outputs, NEVER)
        ends = self._events(outputs, lambda x: through(x * heeded), width, self._usual_pay)
        if len(objective.fines.centres):
            found = objective.fines.differentiate(event_inputs(objective.fines, features, actions))
            costs.append(self._events(*found, width, np.zeros(1)))

        def pull_back(at_chances: Array, at_pay: Array) -> Array:
            more = (cost.pull_back(0 * cost.chances, at_pay) for cost in costs)
            return sum(more, ends.pull_back(at_chances, at_pay))

        return Events(ends.chances, sum((cost.pay for cost in costs), ends.pay), pull_back)

    def _fence(self, outputs: Array, through: Callable[[Array], Array]) -> Events:
        """The price levels off: episodes that start too fast to stop must not drown the rest."""
        rise = through(np.tile(np.eye(outputs.shape[1])[_FAILURE], (len(outputs), 1)))
        width = np.maximum(_FENCE_WIDTH * np.linalg.norm(rise, axis=1), 1)
        depth = np.maximum(1 + outputs[:, _FAILURE] / width, 0)
        pay = -2 * self._fence_price * depth**2 / (1 + depth**2)
        slope = -4 * self._fence_price * depth / (1 + depth**2) ** 2 / width
        return Events(outputs[:, :0], pay, lambda _, at_pay: rise * (slope * at_pay)[:, None])

    def _events(
        self, outputs: Array, through: Callable[[Array], Array], width: int, usual: Array
    ) -> Events:
        chances, pay = (each[: len(usual)] for each in chances_and_pay(outputs))
        pay = (pay - usual[:, None]) / self.scale

        def pull_back(at_chances: Array, at_pay: Array) -> Array:
            total = np.zeros((len(outputs), width))
            for kind, only in enumerate(np.eye(outputs.shape[1])[: len(pay)]):
                rise = through(np.tile(only, (len(outputs), 1)))
                blur = np.maximum(_BLUR * np.linalg.norm(rise, axis=1), 1)
                slope = (1 - np.tanh(outputs[:, kind] / blur / 2) ** 2) / (4 * blur)
                slope *= at_chances[:, kind] + at_pay * pay[kind]
                total[:, : rise.shape[1]] += rise * slope[:, None]
            return total

        return Events(chances.T, (chances * pay).sum(axis=0), pull_back)


def _may_happen(objective: Objective) -> Mask:
    """Mark the kinds of end that an imagined episode can meet."""
    learned = len(objective.ends.centres) > 0
    if not objective.known:
        return np.full(2, learned)
    kinds = objective.ends.bias[:2] != NEVER if learned else np.zeros(2, dtype=bool)
    possible: Mask = kinds | np.array([objective.known.has_goal, False])
    return possible


def _usual_pay(objective: Objective, data: Dataset) -> tuple[Array, Array]:
    """Return the mean and the deviation of what each kind of end adds to the reward."""
    if not objective.has_ends:
        return np.zeros(0), np.zeros(0)
    outputs, _ = objective.differentiate_ends(data.coordinates.features(data.end), data.action)
    chances, pay = chances_and_pay(outputs)
    # An end that is known but was never met has the same weight everywhere.
    mean = np.average(pay, axis=1, weights=chances + 1e-9)
    return mean, np.average((pay - mean[:, None]) ** 2, axis=1, weights=chances + 1e-9) ** 0.5
