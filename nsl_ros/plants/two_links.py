"""The equations of two links that hang from a pivot, in a vertical plane.

The first angle is 0 hanging down, and the second is relative to the first link.
"""

import dataclasses
import functools
import math
from collections.abc import Sequence


@dataclasses.dataclass(frozen=True)
class Link:
    mass: float  # kg
    length: float  # m
    centre: float  # m, from its joint to its centre of mass
    inertia: float  # kg m^2, about its joint


@dataclasses.dataclass(frozen=True)
class TwoLinks:
    upper: Link
    lower: Link
    gravity: float
    rotors: tuple[float, float, float] = (0.0, 0.0, 0.0)  # what motors add to M11, M12 and M22

    @functools.cached_property
    def _constants(self) -> tuple[float, ...]:
        """What no state changes, since `rates` runs 16 times in each step of the acrobot."""
        upper, lower = self.upper, self.lower
        return (
            lower.mass * upper.length * lower.centre,
            upper.inertia + lower.inertia + lower.mass * upper.length**2,
            lower.inertia,
            (upper.mass * upper.centre + lower.mass * upper.length) * self.gravity,
            lower.mass * lower.centre * self.gravity,
            *self.rotors,
        )

    def rates(self, state: Sequence[float], shoulder: float, elbow: float) -> list[float]:
        """Return the time derivative of (angles, speeds) under the two joint torques."""
        angle1, angle2, speed1, speed2 = state
        coupling, inertia1, inertia2, moment1, moment2, rotor11, rotor12, rotor22 = self._constants
        inline, across = coupling * math.cos(angle2), coupling * math.sin(angle2)
        m11 = inertia1 + 2.0 * inline + rotor11
        m12 = inertia2 + inline + rotor12
        m22 = inertia2 + rotor22
        weight2 = moment2 * math.sin(angle1 + angle2)
        weight1 = moment1 * math.sin(angle1) + weight2
        force1 = shoulder + across * speed2 * (2.0 * speed1 + speed2) - weight1
        force2 = elbow - across * speed1**2 - weight2
        determinant = m11 * m22 - m12**2
        return [
            speed1,
            speed2,
            (m22 * force1 - m12 * force2) / determinant,
            (m11 * force2 - m12 * force1) / determinant,
        ]

    def tip_height(self, angle1: float, angle2: float) -> float:
        """Return how far the tip is above the pivot."""
        return -self.upper.length * math.cos(angle1) - self.lower.length * math.cos(angle1 + angle2)
