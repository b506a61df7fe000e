"""Tasks that had no part in choosing NSL's defaults. Each has a simple rule to compare with."""

import math
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete

from benchmarks.learning.simulations import Simulation


class PogoStick(Simulation):
    """Bounce to a height of 1 m, on a leg that can push only while it touches the ground."""

    dt, observed, steps = 0.02, 2, 300
    action_space = Discrete(2)
    LEG, SUBSTEPS = 0.3, 4

    def start(self) -> Any:
        return [self.np_random.uniform(0.35, 0.6), 0]

    def advance(self, action: Any) -> tuple[float, bool, bool]:
        for _ in range(self.SUBSTEPS):
            height, speed = self.x
            leg = (400 * (self.LEG - height) - 3 * speed + 30 * action) * (height < self.LEG)
            self.x[1] += self.dt / self.SUBSTEPS * (leg - 9.81)
            self.x[0] += self.dt / self.SUBSTEPS * self.x[1]
        miss = abs(self.x[0] + self.x[1] ** 2 / (2 * 9.81) - 1)
        return -miss, False, miss < 0.1

    @staticmethod
    def by_hand(x: Any) -> Any:
        return int(x[1] > 0 and x[0] + x[1] ** 2 / (2 * 9.81) < 1)


class StickySlide(Simulation):
    """Park a block within 3 cm of a mark, against dry friction that takes 40% of the force."""

    dt, observed, steps = 0.05, 2, 100
    action_space = Box(-5.0, 5.0, (1,))

    def start(self) -> Any:
        return [self.np_random.uniform(-0.8, 0.8), 0]

    def advance(self, action: Any) -> tuple[float, bool, bool]:
        speed = self.x[1] + self.dt * action[0]
        self.x[1] = math.copysign(max(abs(speed) - 2 * self.dt, 0), speed)
        self.x[0] += self.dt * self.x[1]
        if abs(self.x[0]) > 1:
            self.x[:] = math.copysign(1, self.x[0]), 0
        parked = abs(self.x[0]) < 0.03
        return 100 + 10 * parked - 10 * abs(self.x[0]), False, parked

    @staticmethod
    def by_hand(x: Any) -> Any:
        return np.array([-5 * np.sign(x[0] + 0.1 * x[1])])


class HoleInTheTable(Simulation):
    """Push a puck round a hole to the far corner of a table. Only the ends pay."""

    dt, observed, steps = 0.1, 2, 150
    action_space = Box(-1.0, 1.0, (2,))

    def start(self) -> Any:
        return self.np_random.uniform(0, 0.2, 2)

    def advance(self, action: Any) -> tuple[float, bool, bool]:
        self.x = np.clip(self.x + 0.05 * action + self.np_random.normal(0, 0.01, 2), 0, 1)
        arrived, fell = self.x.min() > 0.85, math.dist(self.x, (0.5, 0.5)) < 0.2
        return float(arrived) - float(fell), arrived or fell, arrived

    @staticmethod
    def by_hand(x: Any) -> Any:
        return np.array([1.0, float(x[0] > 0.85)])


TASKS = (PogoStick, StickySlide, HoleInTheTable)

for _kind in TASKS:
    gymnasium.register(f"{_kind.__name__}-v0", _kind, max_episode_steps=_kind.steps)
