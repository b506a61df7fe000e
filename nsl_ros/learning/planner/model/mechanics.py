"""Lagrange's equations for a link that swings on a carrier: a cart's pole, an acrobot, a Furuta.

A few numbers describe every such machine, and small swings already show them. They then foretell
the motion near the top, where a general model would have to have been.

Time is counted in steps. With the carrier at p and the link at the angle q to it, the inertia is

    carrier: a0 + a1 cos q + a2 sin q + a3 cos 2q + a4 sin 2q
    coupling: b0 + b1 cos q + b2 sin q
    link: c

and the potential is a sum of the cosines and sines of q, p and p + q. Each joint has viscous and
dry friction, and the one action drives one of them.
"""

import dataclasses
from typing import Any

import numpy as np

from nsl_ros.learning.learner import Arrays
from nsl_ros.learning.planner.experience import Indices
from nsl_ros.learning.planner.saved import Reader, named
from nsl_ros.task import Array

# Where each group of constants lies among them all.
CARRIER, COUPLING, LINK = slice(0, 5), slice(5, 8), 8
WEIGHT, CARRIER_WEIGHT, FRICTION = slice(9, 11), slice(11, 15), slice(15, 19)
CONSTANTS = 19
_BATCH = 8192

Pair = tuple[Any, Any]  # of arrays: the carrier's, then the link's


class Pose:
    """The equations at some positions. They are linear in the constants."""

    def __init__(self, constants: Any, positions: Pair) -> None:
        self._constants, self._positions = constants, positions
        self._cos, self._sin = cos, sin = np.cos(positions[1]), np.sin(positions[1])
        self._cos2, self._sin2 = cos * cos - sin * sin, 2 * cos * sin
        a, b = constants[CARRIER], constants[COUPLING]
        self.carrier = a[0] + a[1] * cos + a[2] * sin + a[3] * self._cos2 + a[4] * self._sin2
        self.coupling, self.link = b[0] + b[1] * cos + b[2] * sin, constants[LINK]

    def momenta(self, speeds: Pair) -> Pair:
        p, q = speeds
        return self.carrier * p + self.coupling * q, self.coupling * p + self.link * q

    def speeds(self, momenta: Pair) -> Pair:
        (p, q), size = momenta, self.carrier * self.link - self.coupling**2
        return (self.link * p - self.coupling * q) / size, (
            self.carrier * q - self.coupling * p
        ) / size

    def forces(self, speeds: Pair, slip: Any) -> Pair:
        """Return how fast the momenta change by themselves. Dry friction is full beyond `slip`."""
        (p, q), cos, sin = speeds, self._cos, self._sin
        a, b, g, h, f = (
            self._constants[part] for part in (CARRIER, COUPLING, WEIGHT, CARRIER_WEIGHT, FRICTION)
        )
        whirl = (a[2] * cos - a[1] * sin) / 2 + a[4] * self._cos2 - a[3] * self._sin2
        on_link = p * (whirl * p + (b[2] * cos - b[1] * sin) * q) + g[0] * sin + g[1] * cos
        on_link = on_link - f[1] * q - f[3] * np.tanh(q / slip[1])
        on_carrier = -f[0] * p - f[2] * np.tanh(p / slip[0])
        if np.any(h):
            own, both = self._positions[0], self._positions[0] + self._positions[1]
            shared = h[2] * np.sin(both) + h[3] * np.cos(both)
            return on_carrier + h[0] * np.sin(own) + h[1] * np.cos(own) + shared, on_link + shared
        return on_carrier, on_link


@dataclasses.dataclass(frozen=True)
class Mechanics:
    variables: Indices  # the carrier's position and the link's, and then their speeds
    gains: Array  # from those speeds to the change of position in a step
    slip: Array
    driven: int  # 0 for the carrier, and 1 for the link
    rest: float  # the feature of the action that is no force
    constants: Array

    def change(self, points: Array, actions: Array) -> Array:
        """`actions` holds features, and repeats if it is shorter than `points`."""
        pushes = np.tile(actions[:, 0] - self.rest, len(points) // len(actions))
        if len(points) <= _BATCH:
            return self._step(points, pushes)
        # A whole grid goes several times faster in single precision, and within the cache.
        points, pushes = points.astype(np.float32), pushes.astype(np.float32)
        parts = (slice(i, i + _BATCH) for i in range(0, len(points), _BATCH))
        return np.vstack([self._step(points[part], pushes[part]) for part in parts])

    def _step(self, points: Array, push: Array) -> Array:
        """Take one Runge-Kutta step of the third order."""
        constants, slip = self.constants.tolist(), self.slip.tolist()
        start, speeds = points.T[self.variables[:2]], points.T[self.variables[2:]]
        speeds *= self.gains[:, None]
        pose = Pose(constants, (*start,))
        state = np.array([*start, *pose.momenta((*speeds,))])

        def rates(at: Array, pose: Pose | None = None) -> Array:
            pose = pose or Pose(constants, (at[0], at[1]))
            own = pose.speeds((at[2], at[3]))
            result = np.array([*own, *pose.forces(own, slip)])
            result[2 + self.driven] += push
            return result

        first = rates(state, pose)
        middle = rates(state + first / 2)
        end = state + (first + 4 * middle + rates(state - first + 2 * middle)) / 6
        end[2:] = Pose(constants, (end[0], end[1])).speeds((end[2], end[3]))
        change = np.empty(points.shape[::-1])
        change[self.variables[:2]] = end[:2] - start
        change[self.variables[2:]] = (end[2:] - speeds) / self.gains[:, None]
        return change.T

    def arrays(self) -> Arrays:
        return named(**dataclasses.asdict(self))

    @classmethod
    def read(cls, saved: Reader, variables: int) -> "Mechanics":
        order = saved.integers("variables", variables, low=0, high=3)
        if sorted(order) != [0, 1, 2, 3]:
            raise saved.refusal("variables", "does not name each of four variables")
        return cls(
            order,
            saved.floats("gains", 2),
            saved.floats("slip", 2),
            int(saved.integers("driven", low=0, high=1)),
            float(saved.floats("rest")),
            saved.floats("constants", CONSTANTS),
        )
