"""Three machines that the planner was not developed on: `gym:benchmarks.learning.unseen:NAME-v0`.

Each has noisy sensors, units of its own, and fewer actions than ways to move.
"""

import math
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box

from benchmarks.learning.simulations import Simulation
from nsl_ros.task import Array

_GRAVITY = 9.81


class Crane(Simulation):
    """Bring a swinging load to a point in space with a trolley and a winch: ten variables.

    Readings are the trolley's place, the rope's length and its two angles, then their rates, in
    centimetres and degrees. Actions are volts. A step costs the load's distance, in metres.
    Nothing ends an episode.
    """

    dt, observed, steps = 0.1, 10, 100
    action_space = Box(-24.0, 24.0, (3,), np.float64)
    _UNITS = np.tile([100, 100, 100, 57.3, 57.3], 2)
    _TARGET = (1.0, -0.5, 1.5)

    def start(self) -> Any:
        return np.r_[
            self.np_random.uniform(-1, 1, 5) * [1, 1, 0.3, 0.2, 0.2] + [0, 0, 1, 0, 0], [0] * 5
        ]

    def observe(self) -> Array:
        return (self.x + self.np_random.normal(size=10) * np.repeat([0.003, 0.01], 5)) * self._UNITS

    def advance(self, action: Any) -> tuple[float, bool, bool]:
        place, speed = self.x[:5], self.x[5:]
        for _ in range(5):
            rope, angles = place[2], place[3:]
            drive = action / 24 * [2, 2, 1] - [1.5, 1.5, 3] * speed[:3]
            drive[:2] += 0.3 * _GRAVITY * np.sin(angles) * np.cos(angles)  # the load pulls back
            swing = (
                _GRAVITY * np.sin(angles) + drive[:2] * np.cos(angles) + 2 * speed[2] * speed[3:]
            )
            speed += self.dt / 5 * np.r_[drive, -swing / rope - 0.02 * speed[3:]]
            place += self.dt / 5 * speed
            if not 0.4 < place[2] < 2.5:
                place[2], speed[2] = np.clip(place[2], 0.4, 2.5), 0
        load = *(place[:2] + place[2] * np.sin(place[3:])), place[2] * np.cos(place[3:]).prod()
        distance = math.dist(load, self._TARGET)
        return -distance, False, distance < 0.1


class Segway(Simulation):
    """Drive a two-wheeled balancer to a line and face along it: seven variables.

    Readings are its place along and across the line in millimetres, its heading and lean in
    degrees, and three speeds. Each action is a motor's duty, from -255 to 255, and acts half a step
    late. A step pays up to 100. Leaning by 35° or straying 2 m from the line is a failure.
    """

    dt, observed, steps = 0.04, 7, 200
    action_space = Box(-255.0, 255.0, (2,), np.float64)
    _UNITS = np.array([1000, 1000, 57.3, 57.3, 1000, 57.3, 57.3])
    _NOISE = np.array([0.005, 0.005, 0.005, 0.003, 0.01, 0.02, 0.02])

    def start(self) -> Any:
        self._duty = np.zeros(2)
        return self.np_random.uniform(-1, 1, 7) * [0.5, 0.5, 0.5, 0.08, 0, 0, 0]

    def observe(self) -> Array:
        return (self.x + self._NOISE * self.np_random.normal(size=7)) * self._UNITS

    def advance(self, action: Any) -> tuple[float, bool, bool]:
        for duty in (self._duty, self._duty, action, action):
            _, _, heading, lean, speed, turning, _ = self.x
            left, right = duty / 255 + self.np_random.normal(0, 0.02, 2)
            push = 4 * (left + right) - speed - 2 * math.sin(lean)
            upset = (_GRAVITY + 0.4 * turning**2 * math.cos(lean)) * math.sin(lean)
            fall = (upset - push * math.cos(lean)) / 0.4 - 3 * (left + right)
            self.x[4:] += self.dt / 4 * np.array([push, 10 * (right - left) - 2 * turning, fall])
            along = self.x[4] * np.array([math.cos(heading), math.sin(heading)])
            self.x[:4] += self.dt / 4 * np.r_[along, self.x[5:]]
        self._duty = np.array(action)
        _, across, heading, lean, speed, *_ = self.x
        failed = abs(lean) > math.radians(35) or abs(across) > 2
        cost = 4 * across**2 + 0.5 * heading**2 + (speed - 0.5) ** 2
        return 100 / (1 + cost), failed, not failed and abs(across) < 0.1


class Drivetrain(Simulation):
    """Turn the far end of a springy shaft to a new angle and stop it there: seventeen variables.

    Eight flywheels are joined by stiffening springs, and motors drive the first and the fourth.
    Readings are encoder counts, revolutions a minute and the wanted count. Actions are amperes. A
    step costs the squared error. Twisting any spring by 0.8 rad breaks it, which costs 300.
    """

    dt, observed, steps = 0.05, 17, 100
    action_space = Box(-15.0, 15.0, (2,), np.float64)
    _UNITS = np.r_[np.full(8, 4096 / math.tau), np.full(8, 60 / math.tau), 4096 / math.tau]
    _INERTIA = np.array([1.0, 0.6, 0.8, 1.0, 0.5, 0.7, 0.6, 1.2]) / 10

    def start(self) -> Any:
        return np.r_[self.np_random.normal(0, 0.05, 8), np.zeros(8), self.np_random.uniform(-1, 1)]

    def observe(self) -> Array:
        noise = np.r_[np.zeros(8), self.np_random.normal(0, 0.02, 8), 0]
        readings = (self.x + noise) * self._UNITS
        return np.r_[readings[:8].round(), readings[8:]]

    def advance(self, action: Any) -> tuple[float, bool, bool]:
        angles, speeds = self.x[:8], self.x[8:16]
        for _ in range(10):
            twist = np.diff(angles)
            springs = 5 * twist * (1 + 2 * twist**2) + 0.03 * np.diff(speeds)
            torques = np.diff(springs, prepend=0, append=0) - 0.03 * (speeds + np.tanh(5 * speeds))
            torques[[0, 3]] += 0.2 * action
            speeds += self.dt / 10 * torques / self._INERTIA
            angles += self.dt / 10 * speeds
        error, broken = angles[-1] - self.x[16], np.abs(np.diff(angles)).max() > 0.8
        cost = error**2 + 0.02 * speeds[-1] ** 2 + 1e-4 * action @ action
        return -cost - 300 * broken, broken, not broken and abs(error) < 0.1


KINDS = (Crane, Segway, Drivetrain)

for _kind in KINDS:
    gymnasium.register(f"{_kind.__name__}-v0", _kind, max_episode_steps=_kind.steps)
