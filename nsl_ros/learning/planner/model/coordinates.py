"""The variables that the planner works in, found from the observations.

A pair of observations that stays on a circle becomes one angle, as does one that wraps around. A
constant is left out, and so is a copy or a weighted sum of other observations.
"""

import dataclasses
import functools
import itertools
import math
from collections.abc import Callable

import numpy as np

from nsl_ros.learning.learner import Arrays
from nsl_ros.learning.planner.experience import Indices, Mask
from nsl_ros.learning.planner.regression.polynomial import Polynomial
from nsl_ros.learning.planner.saved import Reader, named
from nsl_ros.task import Array, Task, Variable

# On a circle, x² + y² varies by less than this share of what x² and y² do.
_CIRCLE_TOLERANCE = 0.25
_STILL, _ROUNDING = 1e-30, 1e-5
# A sum of other observations is believed once there are this many states for each of its terms.
_STATES_PER_TERM = 5


def wrapped(angles: Array) -> Array:
    return (angles + math.pi) % math.tau - math.pi


@dataclasses.dataclass(frozen=True)
class Coordinates:
    """Each array has one entry for each variable."""

    column: Indices  # its observation, or its cosine's
    sine: Indices  # its sine's observation, or -1
    angle: Mask
    gain: Array  # takes an angle in other units to radians
    centre: Array  # of the data
    radius: Array  # half the range of the data
    turning: Mask  # a plain variable whose cosine and sine are features too. See `periodic`.
    # From the variables' own features to more: observations that follow from them. See `derived`.
    derived: Polynomial | None = None

    def __len__(self) -> int:
        return len(self.column)

    def of(self, observations: Array) -> Array:
        """Return one point for each row of observations."""
        points: Array = observations[:, self.column] * self.gain
        for variable, sine in enumerate(self.sine.tolist()):
            if sine >= 0:
                points[:, variable] = np.arctan2(observations[:, sine], points[:, variable])
        return points

    def difference(self, to: Array, start: Array) -> Array:
        return np.where(self.angle, wrapped(to - start), to - start)

    def features(self, points: Array) -> Array:
        """Return a model's inputs: plain variables scaled to ±1, cosines and sines, the derived."""
        gain, shift, plain = self._feature_map
        features: Array = points @ gain + shift
        np.sin(features[:, plain:], out=features[:, plain:])
        return np.hstack([features, self.derived(features)]) if self.derived else features

    def differentiate(self, points: Array) -> tuple[Array, Callable[[Array], Array]]:
        """Return the features, and a function from a gradient at them to that at the points."""
        own, through_own = self._differentiate_own(points)
        if not self.derived:
            return own, through_own
        more, through_more = self.derived.differentiate(own)
        count = own.shape[1]
        return np.concatenate([own, more], axis=1), lambda gradient: through_own(
            gradient[:, :count] + through_more(gradient[:, count:])
        )

    def _differentiate_own(self, points: Array) -> tuple[Array, Callable[[Array], Array]]:
        gain, shift, plain = self._feature_map
        features: Array = points @ gain + shift
        if plain == len(shift):
            return features, lambda gradient: gradient @ gain.T
        slopes = np.cos(features)
        slopes[:, :plain] = 1
        np.sin(features[:, plain:], out=features[:, plain:])
        return features, lambda gradient: (gradient * slopes) @ gain.T

    def arrays(self) -> Arrays:
        return named(
            column=self.column,
            sine=self.sine,
            angle=self.angle,
            gain=self.gain,
            centre=self.centre,
            radius=self.radius,
            turning=self.turning,
            derived=self.derived.arrays() if self.derived else {},
        )

    @classmethod
    def read(cls, saved: Reader, task: Task) -> "Coordinates":
        last = len(task.state) - 1
        column = saved.integers("column", None, low=0, high=last)
        count = len(column)
        if not 1 <= count <= len(task.state):
            raise saved.refusal("column", f"names {count} state variables")
        plain = cls(
            column,
            saved.integers("sine", count, low=-1, high=last),
            saved.flags("angle", count),
            saved.floats("gain", count),
            saved.floats("centre", count),
            saved.floats("radius", count),
            saved.flags("turning", count),
        )
        if not saved.has("derived"):
            return plain
        derived = Polynomial.read(saved["derived"], plain.width, None)
        return dataclasses.replace(plain, derived=derived)

    @functools.cached_property
    def width(self) -> int:
        """The number of features."""
        return len(self.owner) + (self.derived.weights.shape[1] if self.derived else 0)

    @functools.cached_property
    def owner(self) -> Indices:
        """The variable behind each feature but the derived ones."""
        return np.concatenate(
            [np.flatnonzero(~self.angle), np.flatnonzero(self.angle | self.turning).repeat(2)]
        )

    @functools.cached_property
    def _feature_map(self) -> tuple[Array, Array, int]:
        plain = int(np.sum(~self.angle))
        gain = np.eye(len(self))[:, self.owner]
        gain[:, :plain] /= self.radius[:, None]
        shift = -self.centre @ gain
        shift[plain:] = np.resize([math.pi / 2, 0], len(shift) - plain)
        return gain, shift, plain


def find_coordinates(task: Task, before: Array, after: Array) -> Coordinates:
    """`before` and `after` hold the observations at the two ends of each step."""
    observations = np.vstack([before, after])
    moving = np.flatnonzero(np.ptp(observations, axis=0) > _STILL).tolist() or [0]
    moving = _independent(np.unique(observations, axis=0), moving)
    sine_of = _circles(observations, [i for i in moving if not task.state[i].angle])
    column = np.array([i for i in moving if i not in sine_of.values()])
    sine = np.array([sine_of.get(i, -1) for i in column])
    turns = [
        math.tau if i in sine_of else _turn(task.state[i], before[:, i], after[:, i])
        for i in column
    ]
    angle = np.array(turns) > 0
    gain = np.array([math.tau / turn if turn else 1.0 for turn in turns])
    unscaled = Coordinates(
        column, sine, angle, gain, np.empty(0), np.empty(0), np.zeros_like(angle)
    )
    points = unscaled.of(observations)
    low, high = points.min(axis=0), points.max(axis=0)
    for variable in np.flatnonzero(angle):
        low[variable], high[variable] = _arc(points[:, variable])
    radius = np.where(high - low > _STILL, high - low, 2) / 2
    return dataclasses.replace(unscaled, centre=(low + high) / 2, radius=radius)


def _independent(states: Array, columns: list[int]) -> list[int]:
    """Return the columns that are no weighted sum of earlier ones."""
    centred = states - states.mean(axis=0)
    kept, basis = columns[:1], np.empty((len(states), 0))
    for column in columns[1:]:
        if basis.shape[1] < len(kept):
            basis = np.linalg.qr(centred[:, kept])[0]
        values = centred[:, column]
        rest = values - basis @ (basis.T @ values)
        # Few distinct values, as of a goal that is drawn once an episode, fit any sum.
        enough = len(np.unique(values)) >= _STATES_PER_TERM * (len(kept) + 1)
        if not enough or np.linalg.norm(rest) > _ROUNDING / 10 * np.linalg.norm(values):
            kept.append(column)
    return kept


def _turn(variable: Variable, before: Array, after: Array) -> float:
    """Return the period with which a variable wraps around, or 0 if it is not seen to."""
    if variable.angle:
        return math.tau
    moves, reach = np.abs(after - before), np.ptp([before, after])
    for turn in (math.tau, 360.0, variable.high - variable.low):
        jumps = moves > turn / 2
        if reach < 1.01 * turn and 0 < jumps.mean() < 0.5:
            # Taken the short way round, each jump must be a move like any other.
            usual = moves[~jumps].max()
            if usual < turn / 4 and turn - moves[jumps].min() <= 2 * usual:
                return turn
    return 0.0


def _circles(observations: Array, candidates: list[int]) -> dict[int, int]:
    """Map the column of each cosine to that of its sine. The rows are starts, then their ends."""
    squares = observations**2
    spread = squares.std(axis=0)
    fits = []
    for i, j in itertools.combinations(candidates, 2):
        total = squares[:, i] + squares[:, j]
        allowed = _CIRCLE_TOLERANCE * min(spread[i], spread[j], total.mean())
        # An oscillator's position and speed circle too, but their radius drifts; noise does not.
        jitter = np.subtract(*np.split(total, 2)).std()
        drifts = total.std() > max(2 * jitter, _ROUNDING * total.mean())
        if total.std() < allowed and not drifts:
            fits.append((total.std() / allowed, i, j))
    sine_of: dict[int, int] = {}
    for _, i, j in sorted(fits):
        if not {i, j} & {*sine_of, *sine_of.values()}:
            sine_of[i] = j
    return sine_of


def _arc(angles: Array) -> tuple[float, float]:
    """Return the ends of the shortest arc that holds all the angles."""
    ordered = np.sort(wrapped(angles))
    gaps = np.diff(ordered, prepend=ordered[-1] - math.tau)
    widest = np.argmax(gaps)
    return ordered[widest], ordered[widest] + math.tau - gaps[widest]
