"""The objective with its gradients, in units in which rewards are of about size 1."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nsl_ros.learning.planner.experience import Experience
from nsl_ros.learning.planner.objective.objective import Objective, chances_and_pay, event_inputs
from nsl_ros.learning.planner.regression.rbf import RbfNetwork
from nsl_ros.task import Array

# An end is a step, with no slope. For gradients it is blurred over this distance in features.
_BLUR = 0.05
# The square root of a squared cost is rounded off within this share of the rewards' scale.
_TIP = 0.05
# The reward is believed up to this many of its deviations above the best that was paid.
_HOPE = 1.0
# Differences in reward below this share of what an end stakes are not magnified.
_FINEST = 0.003


def favour(rewards: Array) -> Array:
    """Weigh each row, the better paid the more, so that one stray episode sets no scale."""
    weights = np.searchsorted(np.sort(rewards), rewards, side="right").astype(float) ** 3
    return weights / float(weights.sum())


class Events(NamedTuple):
    chance: Array
    pay: Array  # expected, beyond what an end usually pays
    # From gradients at those two to that at the features of the arrivals and the actions.
    pull_back: Callable[[Array, Array], Array]


class Payoff:
    """A reward r counts as (r - offset) / scale."""

    def __init__(self, objective: Objective, seen: Experience, discount: float) -> None:
        self._objective = objective
        usual = np.clip(seen.reward, *objective.reward_range)
        weights = favour(usual)
        self.offset = float(weights @ usual)
        deviation = float(weights @ (usual - self.offset) ** 2) ** 0.5
        # What each end was worth against going on as usual, spread over the horizon.
        lasts = seen.reward[seen.ended] if seen.ended.any() else np.full(1, self.offset)
        self._usual_pay = float(lasts.mean()) - self.offset
        stakes = (1 - discount) * (lasts - self.offset) - self.offset * seen.ended.any()
        self.flat = not np.ptp(usual) and not seen.ended.any()
        sizes = deviation, stakes.std(), _FINEST * np.abs(stakes).mean()
        self.scale = (abs(self.offset) if self.flat else float(max(sizes))) or 1.0
        self.stake = float(stakes.mean()) / self.scale
        self._low, self._top = objective.reward_range + np.array([0, _HOPE * deviation])
        # No value can be above this, the usual stake of an end apart.
        self.best = (self._top - self.offset + stakes.max() - stakes.mean()) / self.scale
        self.has_events = objective.has_events

    def rewards(self, inputs: Array) -> tuple[Array, Array]:
        """Return the rewards for features of states and actions, and each one's gradient."""
        objective, ones = self._objective, np.ones((len(inputs), 1))
        smooth, through_smooth = objective.reward.differentiate(inputs)
        products, through_products = objective.quadratic.differentiate(inputs)
        raw = (smooth + products)[:, 0]
        rewards = np.clip(objective.promised(raw), self._low, self._top)
        # Below the worst reward seen, the slope still shows the way back.
        slope = (rewards < self._top) / self.scale
        if objective.squared:
            slope /= 2 * np.sqrt(np.abs(raw) + (_TIP * self.scale) ** 2)
        gradients = (through_smooth(ones) + through_products(ones)) * slope[:, None]
        return (rewards - self.offset) / self.scale, gradients

    def events(self, features: Array, actions: Array) -> Events:
        """Judge arrivals with these features, by these actions."""
        ends = self._events(self._objective.ends, features, actions, self._usual_pay)
        if not len(self._objective.fines.centres):
            return ends
        fines = self._events(self._objective.fines, features, actions, 0.0)
        return Events(
            ends.chance,
            ends.pay + fines.pay,
            lambda at_chance, at_pay: (
                ends.pull_back(at_chance, at_pay) + fines.pull_back(0 * at_chance, at_pay)
            ),
        )

    def _events(self, network: RbfNetwork, features: Array, actions: Array, usual: float) -> Events:
        outputs, through = network.differentiate(event_inputs(network, features, actions))
        chances, pay = chances_and_pay(outputs)
        pay = (pay - usual) / self.scale

        def pull_back(at_chance: Array, at_pay: Array) -> Array:
            total = np.zeros((len(features), features.shape[1] + actions.shape[1]))
            for kind, only in enumerate(np.eye(outputs.shape[1])[: len(pay)]):
                rise = through(np.tile(only, (len(features), 1)))
                blur = np.maximum(_BLUR * np.linalg.norm(rise, axis=1), 1)
                slope = (1 - np.tanh(outputs[:, kind] / blur / 2) ** 2) / (4 * blur)
                total[:, : rise.shape[1]] += (
                    rise * (slope * (at_chance + at_pay * pay[kind]))[:, None]
                )
            return total

        return Events(chances.sum(axis=0), (chances * pay).sum(axis=0), pull_back)
