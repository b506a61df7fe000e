"""Larger machines of our own: `gym:benchmarks.learning.machines:NAME-v0`."""

import math
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from scipy.linalg import solve_discrete_are

from benchmarks.learning.simulations import Simulation
from nsl_ros.plants.rigs.double_pendulum import BODY
from nsl_ros.task import Array, wrap

_GRAVITY = 9.81


class Quadrotor(Simulation):
    """Fly to the origin from up to a metre away, and hover there.

    The state is the position, the roll, pitch and yaw, the velocity and the body's turning rates.
    Each action is a rotor's thrust in N; a hover takes 2.45. A step pays up to 1. Tilting by
    1.2 rad or straying 3 m along an axis is a crash.
    """

    dt, observed, steps = 0.05, 12, 100
    action_space = Box(0.0, 5.5, (4,), np.float64)
    _MASS, _ARM, _TWIST, _DRAG = 1.0, 0.17, 0.03, 0.2
    _INERTIA = np.array([0.02, 0.02, 0.035])
    _HOVER = _MASS * _GRAVITY / 4
    _COSTS, _EFFORT = np.repeat([1.0, 0.3, 0.1, 0.02], 3), 0.02
    _SUBSTEPS = 5

    def start(self) -> Any:
        return np.repeat([1.0, 0.2, 0.3, 0.2], 3) * self.np_random.uniform(-1, 1, 12)

    def advance(self, action: Any) -> tuple[float, bool, bool]:
        self.x = self._moved(self.x, action)
        cost = self._COSTS @ self.x**2 + self._EFFORT * np.sum((action - self._HOVER) ** 2)
        crashed = np.abs(self.x[3:5]).max() > 1.2 or np.abs(self.x[:3]).max() > 3
        return math.exp(-cost / 2), crashed, not crashed

    @classmethod
    def regulator(cls) -> Any:
        """Return the linear-quadratic regulator for the true equations and the true costs."""
        hover = np.r_[np.zeros(12), np.full(4, cls._HOVER)]
        slopes = [cls._moved(*np.split(hover + nudge, [12])) / 1e-6 for nudge in 1e-6 * np.eye(16)]
        a, b = np.split(np.transpose(slopes), [12], axis=1)
        effort = cls._EFFORT * np.eye(4)
        value = solve_discrete_are(a, b, np.diag(cls._COSTS), effort)
        gain = np.linalg.solve(effort + b.T @ value @ b, b.T @ value @ a)
        return lambda state: np.clip(cls._HOVER - gain @ state, 0, cls.action_space.high)

    @classmethod
    def _moved(cls, state: Array, thrusts: Array) -> Array:
        front, left, back, right = thrusts
        turning = front - left + back - right
        torque = np.array(
            [cls._ARM * (left - right), cls._ARM * (back - front), cls._TWIST * turning]
        )
        lift, step, state = sum(thrusts) / cls._MASS, cls.dt / cls._SUBSTEPS, state.copy()
        for _ in range(cls._SUBSTEPS):
            (sr, sp, sy), (cr, cp, cy) = np.sin(state[3:6]), np.cos(state[3:6])
            up = np.array([cy * sp * cr + sy * sr, sy * sp * cr - cy * sr, cp * cr])
            state[6:9] += step * (lift * up - [0, 0, _GRAVITY] - cls._DRAG * state[6:9])
            (p, q, r), (a, b, c) = state[9:], cls._INERTIA
            gyroscopic = np.array([(c - b) * q * r, (a - c) * r * p, (b - a) * p * q])
            state[9:] += step * (torque - gyroscopic) / cls._INERTIA
            p, q, r = state[9:]
            yawing = (q * sr + r * cr) / cp
            state[3:6] += step * np.array([p + yawing * sp, q * cr - r * sr, yawing])
            state[:3] += step * state[6:9]
        return state


class Pendubot(Simulation):
    """The DFKI RIC double pendulum, driven at the shoulder: swing it up and keep it there.

    It has that rig's friction, sensor noise and 6 N m, at 50 Hz. A step pays for the tip's height,
    most of all near the top, less a little for speed. An episode of 10 s succeeds if the tip stays
    above 0.45 m for the last 5.
    """

    dt, observed, steps = 0.02, 4, 500
    action_space = Box(-6.0, 6.0, (1,), np.float64)
    driven = 0
    _SUBSTEPS = 10

    def start(self) -> Any:
        self._held = 0
        return self.np_random.normal(0, 0.02, 4)

    def observe(self) -> Array:
        angles = [wrap(round(angle / 0.00038) * 0.00038) for angle in self.x[:2]]
        return np.r_[angles, self.x[2:] + self.np_random.normal(0, 0.059, 2)]

    def advance(self, action: Any) -> tuple[float, bool, bool]:
        state, step = self.x.tolist(), self.dt / self._SUBSTEPS
        for _ in range(self._SUBSTEPS):
            half = [
                x + step / 2 * v for x, v in zip(state, self._rates(state, action), strict=True)
            ]
            state = [x + step * v for x, v in zip(state, self._rates(half, action), strict=True)]
        self.x = np.array(state)
        height = BODY.tip_height(*state[:2])
        self._held = self._held + 1 if height > 0.45 else 0
        speed = 0.001 * (state[2] ** 2 + state[3] ** 2)
        return height + math.exp(10 * (height - 0.5)) - speed, False, self._held >= self.steps // 2

    def _rates(self, state: list[float], action: Any) -> list[float]:
        torques = [
            -0.001 * speed - coulomb * math.atan(100 * speed)
            for speed, coulomb in zip(state[2:], (0.16, 0.12), strict=True)
        ]
        torques[self.driven] += float(action[0])
        return BODY.rates(state, *torques)


class ElbowAcrobot(Pendubot):
    """The same rig, driven at the elbow."""

    driven = 1


for _kind in (Quadrotor, Pendubot, ElbowAcrobot):
    gymnasium.register(f"{_kind.__name__}-v0", _kind, max_episode_steps=_kind.steps)
