"""Tasks of our own, as Gymnasium environments: `gym:benchmarks.learning.simulations:NAME-v0`."""

import math
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete

from nsl_ros.task import Array


class Simulation(gymnasium.Env[Any, Any]):
    """Observations declare no bounds."""

    dt: float
    observed: int
    steps: int
    x: Array

    def __init__(self) -> None:
        self.observation_space = Box(-np.inf, np.inf, (self.observed,), np.float64)

    def start(self) -> Any:
        raise NotImplementedError

    def advance(self, action: Any) -> tuple[float, bool, bool]:
        """Move `x`; return the reward, whether the episode ends, and whether all is well."""
        raise NotImplementedError

    def observe(self) -> Array:
        return self.x.copy()

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Array, Any]:
        super().reset(seed=seed)
        self.x = np.array(self.start(), dtype=float)
        return self.observe(), {}

    def step(self, action: Any) -> tuple[Array, float, bool, bool, Any]:
        reward, ended, success = self.advance(action)
        return self.observe(), float(reward), bool(ended), False, {"is_success": bool(success)}


class PointMass(Simulation):
    """Six variables and three forces: come within 0.15 of a point, paying for the distance."""

    dt, observed, steps = 0.1, 6, 100
    action_space = Box(-1.0, 1.0, (3,))

    def start(self) -> Any:
        return [*self.np_random.uniform(-1, 1, 3), 0, 0, 0]

    def advance(self, action: Any) -> tuple[float, bool, bool]:
        self.x[3:] += self.dt * (2 * action - 0.5 * self.x[3:])
        self.x[:3] += self.dt * self.x[3:]
        distance = math.dist(self.x[:3], (0.5, -0.3, 0.4))
        arrived = distance < 0.15
        return 10.0 if arrived else -distance, arrived, arrived


class BallAndBeam(Simulation):
    """Hold a ball 150 mm off-centre on a beam driven by its angular acceleration.

    Readings are noisy, in millimetres and degrees. Losing the ball or tilting by 30° ends it.
    """

    dt, observed, steps = 0.05, 4, 200
    action_space = Box(-4.0, 4.0, (1,))

    def start(self) -> Any:
        return [self.np_random.uniform(-0.35, 0.35), 0, self.np_random.uniform(-0.05, 0.05), 0]

    def observe(self) -> Array:
        units = np.array([1000, 1000, 180 / math.pi, 180 / math.pi])
        return self.x * units + self.np_random.normal(0, [1, 5, 0.1, 0.5])

    def advance(self, action: Any) -> tuple[float, bool, bool]:
        place, _, tilt, rate = self.x
        self.x[1] += self.dt * 5 / 7 * (place * rate**2 - 9.81 * math.sin(tilt))
        self.x[3] += self.dt * action[0]
        self.x[::2] += self.dt * self.x[1::2]
        lost = abs(self.x[0]) > 0.5 or abs(self.x[2]) > math.radians(30)
        miss = abs(self.x[0] - 0.15)
        return 0.0 if lost else 1000 * math.exp(-miss / 0.1), lost, miss < 0.02 and not lost


class Ferry(Simulation):
    """Cross a gusty river to a jetty that only its reward reveals, by throttle and rudder.

    The heading comes as a sine and a cosine. Touching a bank or leaving the reach is a failure.
    """

    dt, observed, steps = 2.0, 4, 120
    action_space = Box(np.float32([0, -1]), np.float32([1, 1]))

    def start(self) -> Any:
        return [10, self.np_random.uniform(-10, 10), self.np_random.uniform(-0.5, 0.5)]

    def observe(self) -> Array:
        return np.array([*self.x[:2], math.sin(self.x[2]), math.cos(self.x[2])])

    def advance(self, action: Any) -> tuple[float, bool, bool]:
        across, _, heading = self.x
        speed, current = 2.0 * action[0], math.sin(math.pi * across / 100)
        motion = [speed * math.cos(heading), speed * math.sin(heading) - current, 0.2 * action[1]]
        self.x += self.dt * np.array(motion) + self.np_random.normal(0, [0.3, 0.3, 0.02])
        docked = math.dist(self.x[:2], (90, 20)) < 10
        aground = not (0 < self.x[0] < 100 and abs(self.x[1]) < 60)
        reward = 1.0 if docked else -1.0 if aground else -0.002 * action[0]
        return reward, docked or aground, docked


class Boiler(Simulation):
    """Keep a tank's level and temperature in a band by one of five unordered commands.

    The reward is 0.01 inside the band and nothing outside. The heater takes time to warm up.
    """

    dt, observed, steps = 10.0, 3, 150
    action_space = Discrete(5, start=1)
    DRAIN, HEAT, IDLE, FILL, FILL_AND_HEAT = range(1, 6)

    def start(self) -> Any:
        return [self.np_random.uniform(0.3, 0.6), 290, 290]

    def advance(self, action: Any) -> tuple[float, bool, bool]:
        level, water, heater = self.x
        inflow = 0.06 * (action in (self.FILL, self.FILL_AND_HEAT))
        outflow = (0.08 if action == self.DRAIN else 0.015) * math.sqrt(level)
        power, flux = 15 * (action in (self.HEAT, self.FILL_AND_HEAT)), 0.3 * (heater - water)
        warming = (0.15 * flux + inflow * (285 - water)) / level - 0.01 * (water - 290)
        self.x += [inflow - outflow, warming + self.np_random.normal(0, 0.1), power - flux]
        self.x[0] = min(max(self.x[0], 0.2), 1.5)
        inside = abs(self.x[0] - 1.0) < 0.15 and abs(self.x[1] - 325) < 5
        return 0.01 * inside, False, inside


FRESH = (BallAndBeam, Ferry, Boiler)


def name_of(kind: type) -> str:
    return f"{kind.__module__}:{kind.__name__}-v0"


for _kind in (PointMass, *FRESH):
    gymnasium.register(f"{_kind.__name__}-v0", _kind, max_episode_steps=_kind.steps)
