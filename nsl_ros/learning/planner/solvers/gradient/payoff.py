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


class Events(NamedTuple):
    chance: Array
    pay: Array  # expected
    # From gradients at those two to that at the features of the arrivals and the actions.
    pull_back: Callable[[Array, Array], Array]


class Payoff:
    """A reward r counts as (r - offset) / scale."""

    def __init__(self, objective: Objective, seen: Experience, discount: float) -> None:
        self._objective = objective
        usual = np.clip(seen.reward, *objective.reward_range)
        self.offset = float(usual.mean())
        # What an end stakes, spread over the horizon.
        stakes = np.abs(seen.reward[seen.ended] * (1 - discount) - self.offset)
        self.flat = bool(np.ptp(usual) == 0 and not len(stakes))
        self.scale = float(max(usual.std(), stakes.mean() if len(stakes) else 0)) or 1.0
        if self.flat:
            self.scale = abs(self.offset) or 1.0
        # After an end nothing is paid, for ever.
        self.afterlife = -self.offset / self.scale / (1 - discount)
        # No value, as a mean per step, can be above this.
        last = seen.reward[seen.ended] * (1 - discount)
        self._low, top = objective.reward_range
        top = self._top = top + _HOPE * usual.std()
        self.best = (
            max(top, max(top, 0) + last.max() if len(last) else top) - self.offset
        ) / self.scale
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
        ends = self._events(self._objective.ends, features, actions)
        if not len(self._objective.fines.centres):
            return ends
        fines = self._events(self._objective.fines, features, actions)
        return Events(
            ends.chance,
            ends.pay + fines.pay,
            lambda at_chance, at_pay: (
                ends.pull_back(at_chance, at_pay) + fines.pull_back(0 * at_chance, at_pay)
            ),
        )

    def _events(self, network: RbfNetwork, features: Array, actions: Array) -> Events:
        outputs, through = network.differentiate(event_inputs(network, features, actions))
        chances, pay = chances_and_pay(outputs)
        pay = pay / self.scale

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
