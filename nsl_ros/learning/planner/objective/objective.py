"""What a step pays, and whether it ends the episode."""

import dataclasses
import functools
from collections.abc import Callable

import numpy as np

from nsl_ros.learning.learner import Arrays
from nsl_ros.learning.planner.experience import Mask
from nsl_ros.learning.planner.model.coordinates import Coordinates
from nsl_ros.learning.planner.objective.known import KnownObjective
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
    # The networks hold only what this leaves out. Beside it, `ends` has both kinds.
    known: KnownObjective | None = None

    @functools.cached_property
    def knows_reward(self) -> bool:
        return bool(self.known and self.known.reward)

    def goal_odds(self, points: Array) -> Array:
        """Return the log odds of a goal at each point, under a middling action."""
        if self.known and self.known.has_goal:
            return self.known.ends(self._known_inputs(points))[:, 0]
        return self.ends(self._without_action(self.ends, points))[:, 0]

    def state_rewards(self, points: Array) -> Array:
        """Return what each point pays under a middling action."""
        if self.known and self.knows_reward:
            return self.known.rewards(self._known_inputs(points))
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
        known = self.known if self.known and self.known.margins else None
        outputs = known.ends(known.inputs(points, actions)) if known else None
        if outputs is None or len(self.ends.centres):
            learned = self.ends(event_inputs(self.ends, self.coordinates.features(points), actions))
            outputs = learned if outputs is None else _likelier(outputs, learned)[0]
        chances, pay = chances_and_pay(outputs)
        expected = (chances * pay).sum(axis=0)
        if len(self.fines.centres):
            inputs = event_inputs(self.fines, self.coordinates.features(points), actions)
            fined, fine = chances_and_pay(self.fines(inputs))
            expected += fined[0] * fine[0]
        return chances.sum(axis=0), expected

    def differentiate_ends(
        self, features: Array, actions: Array
    ) -> tuple[Array, Callable[[Array], Array]]:
        """Return outputs like those of `ends`, and the way back from a gradient at the log odds."""
        learned, through_learned = self.ends.differentiate(
            event_inputs(self.ends, features, actions)
        )
        if not (self.known and self.known.margins):
            return learned, through_learned
        known, through_known = self.known.differentiate(np.hstack([features, actions]))
        if not len(self.ends.centres):
            return known, through_known
        outputs, is_known = _likelier(known, learned)

        def pull_back(gradient: Array) -> Array:
            total, more = through_known(gradient * is_known), through_learned(gradient * ~is_known)
            total[:, : more.shape[1]] += more
            return total

        return outputs, pull_back

    @functools.cached_property
    def has_ends(self) -> bool:
        return bool(len(self.ends.centres) or (self.known and self.known.margins))

    @functools.cached_property
    def has_events(self) -> bool:
        """Whether any end or fine is known."""
        return self.has_ends or bool(len(self.fines.centres))

    @functools.cached_property
    def baseline(self) -> float:
        """A constant in the reward that would drown the rest in single precision.

        Where nothing ends it changes no choice, so the grid's values leave it out.
        """
        middle, span = float(self.reward_range.mean()), np.ptp(self.reward_range)
        return middle if 0 < _DROWNING * span < abs(middle) and not self.has_ends else 0.0

    def arrays(self) -> Arrays:
        return named(
            reward=self.reward.arrays(),
            quadratic=self.quadratic.arrays(),
            squared=self.squared,
            reward_range=self.reward_range,
            ends=self.ends.arrays(),
            fines=self.fines.arrays(),
            known=self.known.arrays() if self.known else {},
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
            KnownObjective.read(saved["known"], coordinates, actions)
            if saved.has("known")
            else None,
        )

    def _known_inputs(self, points: Array) -> Array:
        assert self.known
        return self.known.inputs(points, np.zeros_like(self.known.action_scale[:1]))

    def _without_action(self, network: RbfNetwork, points: Array) -> Array:
        features = self.coordinates.features(points)
        return np.pad(features, ((0, 0), (0, len(network.trend) - features.shape[1])))


def _likelier(known: Array, learned: Array) -> tuple[Array, Mask]:
    """Take each kind of end from whichever outputs give it the higher odds, and say which."""
    is_known = np.tile(known[:, :2] >= learned[:, :2], 2)
    return np.where(is_known, known, learned), is_known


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
