"""What the planner believes about the plant: motion, reward, limits, ends and delay."""

import dataclasses
import functools

import numpy as np

from nsl_ros.learning.planner.coordinates import Coordinates
from nsl_ros.learning.planner.memory import Mask
from nsl_ros.learning.planner.network import Network
from nsl_ros.task import Array

# A chance of ending below this is taken as none: over a long plan it would add up.
_NEGLIGIBLE = 0.005
_DROWNING = 10


@dataclasses.dataclass(frozen=True)
class Model:
    coordinates: Coordinates
    # From the features of a state and an action to each variable's change, then the reward.
    motion: Network
    # From a state's features to the log odds of each kind of end there (a goal, a failure that
    # overrides it, or both), then what each adds to the reward. Where the action causes an end, its
    # features are inputs too.
    ends: Network
    fines: Network  # the same, for a sudden large cost that ends nothing
    limits: Array  # low and high × variables: where the plant clips, else the largest float
    stops: Mask  # low and high × variables × variables: reaching this limit zeroes that variable
    reward_range: Array
    squared: Mask  # rewards are costs, and the network gives minus their square
    noise: Array  # the standard deviation of each variable's random disturbance in a step
    delay: Array  # in periods, of this run and of the one that it inherited from

    def predict(self, points: Array, options: Network) -> tuple[Array, Array]:
        """Try each action at each point; return the arrivals, and the rewards as points × actions.

        `options` is `motion.given` the features of those actions.
        """
        count, variables = points.shape
        outputs = options(self.coordinates.features(points)).reshape(count, -1, variables + 1)
        arrivals = self.confine((points[:, None] + outputs[..., :-1]).reshape(-1, variables))
        return arrivals, self.rewards(outputs[..., -1])

    def goal_odds(self, points: Array) -> Array:
        """Return the log odds of a goal at each point, under a middling action."""
        return _without_action(self.ends, self.coordinates.features(points))[:, 0]

    def state_rewards(self, points: Array) -> Array:
        """Return what each point pays under a middling action."""
        return self.promised(_without_action(self.motion, self.coordinates.features(points))[:, -1])

    def confine(self, points: Array) -> Array:
        """Apply the limits to points, in place."""
        for side, variable, stopped in self._walls:
            limit, values = self.limits[side, variable], points[:, variable]
            hit = values >= limit if side else values <= limit
            values[hit] = limit
            for other in stopped:
                points[hit, other] = 0.0
        return points

    def promised(self, predicted: Array) -> Array:
        """Turn the network's last output into rewards, however unlikely."""
        return np.copysign(np.sqrt(np.abs(predicted)), predicted) if self.squared else predicted

    def rewards(self, predicted: Array) -> Array:
        low, high = self.reward_range.tolist()
        rewards: Array = np.minimum(np.maximum(self.promised(predicted), low), high)
        return rewards

    def observed(self, points: Array, arrivals: Array) -> Array:
        """Return where the plant is judged on its way from each point to each of its arrivals.

        A plan's steps run from one action's taking effect to the next's: later than the plant's
        steps by the delay.
        """
        if not self.delay[0]:
            return arrivals
        moves = arrivals.reshape(len(points), -1, points.shape[1]) - points[:, None]
        judged: Array = arrivals - self.delay[0] * moves.reshape(arrivals.shape)
        return judged

    def ending(self, points: Array, actions: Array) -> tuple[Array, Array]:
        """Return the chance that arriving at each point ends the episode, and what arriving pays.

        `actions` holds the features of the actions that led there, repeating if it is shorter.
        """
        features = self.coordinates.features(points)
        chances, pay = chances_and_pay(self.ends, features, actions)
        expected = (chances * pay).sum(axis=0)
        if len(self.fines.centres):
            fined, fine = chances_and_pay(self.fines, features, actions)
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

    @functools.cached_property
    def _walls(self) -> list[tuple[int, int, list[int]]]:
        known = np.argwhere(np.abs(self.limits) < np.finfo(float).max).tolist()
        return [(side, i, np.flatnonzero(self.stops[side, i]).tolist()) for side, i in known]


def chances_and_pay(network: Network, features: Array, actions: Array) -> tuple[Array, Array]:
    """Evaluate `Model.ends` or `Model.fines`; both results are kinds × points."""
    if len(network.trend) > features.shape[1]:
        features = np.hstack([features, np.tile(actions, (len(features) // len(actions), 1))])
    outputs = network(features).T
    kinds = len(outputs) // 2
    chances = (np.tanh(outputs[:kinds] / 2) + 1) / (2 - 2 * _NEGLIGIBLE)
    chances = np.maximum(chances - _NEGLIGIBLE / (1 - _NEGLIGIBLE), 0)
    if kinds > 1:
        chances[0] *= 1 - chances[1]
    return chances, outputs[kinds:]


def _without_action(network: Network, features: Array) -> Array:
    return network(np.pad(features, ((0, 0), (0, len(network.trend) - features.shape[1]))))
