"""A real two-link rig, as an acrobot and, with its links fixed in line, as a pendulum.

The figures are those that the DFKI RIC Underactuated Robotics Lab identified for its double
pendulum (model C.1 of dfki-ric-underactuated-lab/double_pendulum).
"""

import math
from collections.abc import Sequence

from nsl_ros.plants.rigs.rig import GRAVITY, Rig
from nsl_ros.plants.two_links import Link, TwoLinks

_ROTOR = 6.287e-5  # kg m^2
_GEAR = 6
BODY = TwoLinks(
    upper=Link(mass=0.52346, length=0.2, centre=0.2, inertia=0.031887),
    lower=Link(mass=0.62557, length=0.3, centre=0.25569, inertia=0.05087),
    gravity=GRAVITY,
    rotors=((_GEAR**2 + 1) * _ROTOR, -_GEAR * _ROTOR, _GEAR**2 * _ROTOR),
)
_VISCOUS = 0.001
_SHOULDER_COULOMB = 0.16
_ELBOW_COULOMB = 0.12
_PENDULUM_INERTIA = 0.165  # kg m^2
_PENDULUM_WEIGHT = 2.98  # N m


class _DoublePendulum(Rig):
    encoder_step = 0.00038
    speed_noise = 0.059

    def _net(self, torque: float, speed: float, coulomb: float) -> float:
        """A motor's torque less friction, per unit of the mass scale."""
        drag = _VISCOUS * speed + coulomb * math.atan(100 * speed)
        return (torque - self.friction * drag) / self.mass


class PendulumRig(_DoublePendulum):
    name = "pendulum"
    joints: tuple[str, ...] = ("pendulum",)
    delay = 0.02
    step = 0.01

    def rates(self, state: Sequence[float]) -> Sequence[float]:
        angle, speed = state
        torque = self._net(self.input[0], speed, _SHOULDER_COULOMB)
        return speed, (torque - _PENDULUM_WEIGHT * math.sin(angle)) / _PENDULUM_INERTIA


class AcrobotRig(_DoublePendulum):
    name = "acrobot"
    joints: tuple[str, ...] = ("shoulder", "elbow")
    driven = (1,)
    delay = 0.01
    step = 0.002
    shoulder_torque = 0.0  # the real rig has a motor there too, which recordings make use of

    def rates(self, state: Sequence[float]) -> Sequence[float]:
        shoulder = self._net(self.shoulder_torque, state[2], _SHOULDER_COULOMB)
        return BODY.rates(state, shoulder, self._net(self.input[0], state[3], _ELBOW_COULOMB))
