"""What a step pays, and whether it ends the episode."""

import dataclasses
import functools

import numpy as np

from nsl_ros.learning.learner import Arrays
from nsl_ros.learning.planner.model.coordinates import Coordinates
from nsl_ros.learning.planner.regression.polynomial import Polynomial
from nsl_ros.learning.planner.regression.rbf import RbfNetwork
from nsl_ros.learning.planner.saved import Reader, named
from nsl_ros.task import Array

# A chance of ending below this is taken as none: over a long plan it would add up.
_NEGLIGIBLE = 0.005
_DROWNING = 10


@dataclasses.dataclass(frozen=True)
class Objective:
    coordinates: Coordinates
    # These two take the features of a state and an action. Their sum is the raw reward.
    reward: RbfNetwork
    quadratic: Polynomial
    squared: bool  # rewards are costs, and the raw reward is minus their square
    reward_range: Array
    # From a state's features to the log odds of each kind of end there (a goal, a failure that
    # overrides it, or both), then what each adds to the reward. Where the action causes an end, its
    # features are inputs too.
    ends: RbfNetwork
    fines: RbfNetwork  # the same, for a sudden large cost that ends nothing

    def goal_odds(self, points: Array) -> Array:
        """Return the log odds of a goal at each point, under a middling action."""
        return self.ends(self._without_action(self.ends, points))[:, 0]

    def state_rewards(self, points: Array) -> Array:
        """Return what each point pays under a middling action."""
        inputs = self._without_action(self.reward, points)
        return self.promised((self.reward(inputs) + self.quadratic(inputs))[:, 0])

    def promised(self, raw: Array) -> Array:
        """Turn raw rewards into rewards, however unlikely."""
        return np.copysign(np.sqrt(np.abs(raw)), raw) if self.squared else raw

    def rewards(self, raw: Array) -> Array:
        low, high = self.reward_range.tolist()
        rewards: Array = np.minimum(np.maximum(self.promised(raw), low), high)
        return rewards

    def ending(self, points: Array, actions: Array) -> tuple[Array, Array]:
        """Return the chance that arriving at each point ends the episode, and what arriving pays.

        `actions` holds the features of the actions that led there, repeating if it is shorter.
        """
        features = self.coordinates.features(points)
        chances, pay = chances_and_pay(self.ends(event_inputs(self.ends, features, actions)))
        expected = (chances * pay).sum(axis=0)
        if len(self.fines.centres):
            fined, fine = chances_and_pay(self.fines(event_inputs(self.fines, features, actions)))
            expected += fined[0] * fine[0]
        return chances.sum(axis=0), expected

    @functools.cached_property
    def has_events(self) -> bool:
        """Whether any end or fine is known."""
        return bool(len(self.ends.centres) or len(self.fines.centres))

    @functools.cached_property
    def baseline(self) -> float:
        """A constant in the reward that would drown the rest in single precision.

        Where nothing ends it changes no choice, so the grid's values leave it out.
        """
        middle, span = float(self.reward_range.mean()), np.ptp(self.reward_range)
        return middle if 0 < _DROWNING * span < abs(middle) and not len(self.ends.centres) else 0.0

    def arrays(self) -> Arrays:
        return named(
            reward=self.reward.arrays(),
            quadratic=self.quadratic.arrays(),
            squared=self.squared,
            reward_range=self.reward_range,
            ends=self.ends.arrays(),
            fines=self.fines.arrays(),
        )

    @classmethod
    def read(cls, saved: Reader, coordinates: Coordinates, actions: int) -> "Objective":
        features = coordinates.width
        both = features + actions
        return cls(
            coordinates,
            RbfNetwork.read(saved["reward"], [both], [1]),
            Polynomial.read(saved["quadratic"], both, 1),
            bool(saved.flags("squared")),
            saved.floats("reward_range", 2),
            RbfNetwork.read(saved["ends"], [features, both], [2, 4]),
            RbfNetwork.read(saved["fines"], [features, both], [2]),
        )

    def _without_action(self, network: RbfNetwork, points: Array) -> Array:
        features = self.coordinates.features(points)
        return np.pad(features, ((0, 0), (0, len(network.trend) - features.shape[1])))


def event_inputs(network: RbfNetwork, features: Array, actions: Array) -> Array:
    """Return the inputs of `Objective.ends` or `Objective.fines`."""
    if len(network.trend) == features.shape[1]:
        return features
    return np.hstack([features, np.tile(actions, (len(features) // len(actions), 1))])


def chances_and_pay(outputs: Array) -> tuple[Array, Array]:
    """Read the outputs of `Objective.ends` or `Objective.fines`, as two of kinds × points."""
    outputs = outputs.T
    kinds = len(outputs) // 2
    chances = (np.tanh(outputs[:kinds] / 2) + 1) / (2 - 2 * _NEGLIGIBLE)
    chances = np.maximum(chances - _NEGLIGIBLE / (1 - _NEGLIGIBLE), 0)
    if kinds > 1:
        chances[0] *= 1 - chances[1]
    return chances, outputs[kinds:]
