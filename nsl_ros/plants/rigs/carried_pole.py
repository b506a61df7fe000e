"""A free pole on a driven carrier: a cart on a rail, or the arm of a Furuta pendulum."""

import math
from collections.abc import Sequence

from nsl_ros.plants.rigs.rig import GRAVITY, Rig


class _CarriedPole(Rig):
    """The pole is a uniform rod, and its angle is 0 hanging down."""

    carrier_inertia: float  # kg or kg m^2, without the pole
    reach: float  # metres that the hinge moves for each unit that the carrier does
    turns: bool
    pole_mass: float
    pole_length: float
    carrier_drag: float
    pole_drag: float
    step = 0.005

    def rates(self, state: Sequence[float]) -> Sequence[float]:
        _, angle, speed, spin = state
        sin, cos = math.sin(angle), math.cos(angle)
        moment = self.pole_mass * self.pole_length / 2
        m22 = self.pole_mass * self.pole_length**2 / 3
        whirl = m22 * sin if self.turns else 0.0
        m11 = self.carrier_inertia + self.pole_mass * self.reach**2 + whirl * sin
        m12 = moment * self.reach * cos
        push = (self.input[0] - self.friction * self.carrier_drag * speed) / self.mass
        force1 = push + moment * self.reach * sin * spin**2 - 2 * whirl * cos * speed * spin
        drag = self.friction * self.pole_drag * spin / self.mass
        force2 = whirl * cos * speed**2 - moment * GRAVITY * sin - drag
        determinant = m11 * m22 - m12**2
        return (
            speed,
            spin,
            (m22 * force1 - m12 * force2) / determinant,
            (m11 * force2 - m12 * force1) / determinant,
        )


class CartPoleRig(_CarriedPole):
    """The masses and length of MC-PILCO's cart-pole example, on a rail that ends."""

    name = "cartpole"
    joints: tuple[str, ...] = ("slider", "hinge")
    carrier_inertia = 0.5
    reach = 1.0
    turns = False
    pole_mass = 0.5
    pole_length = 0.5
    carrier_drag = 0.1
    pole_drag = 0.002
    end_stop = 1.0
    delay = 0.01
    encoder_step = 0.0005
    speed_noise = 0.01


class FurutaRig(_CarriedPole):
    """A desk-top rotary pendulum."""

    name = "furuta"
    joints: tuple[str, ...] = ("arm", "pendulum")
    carrier_inertia = 2.3e-4
    reach = 0.085
    turns = True
    pole_mass = 0.024
    pole_length = 0.129
    carrier_drag = 4e-4
    pole_drag = 2e-5
    end_stop = 2.0
    delay = 0.005
    encoder_step = math.tau / 2048
    speed_noise = 0.05
