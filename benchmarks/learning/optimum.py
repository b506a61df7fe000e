"""The best possible returns, by undiscounted value iteration on the true equations.

This shares no code with the planner. Each figure is the return of a real policy in the real
environment, from the starts that the learners are scored on.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix

from benchmarks.learning.scoring import score
from nsl_ros.task import Array

# Positions, speeds and actions in; positions, speeds, rewards and whether the episode goes on out.
Step = Callable[[Any, Any, Any], tuple[Array, Array, Array, Array]]


def _mountain_car(x: Array, v: Array, action: Array) -> tuple[Array, Array, Array, Array]:
    v = np.clip(v + (action - 1) * 0.001 - 0.0025 * np.cos(3 * x), -0.07, 0.07)
    x = np.clip(x + v, -1.2, 0.6)
    v = np.where(x == -1.2, np.maximum(v, 0), v)
    return x, v, -np.ones_like(x), 1.0 - ((x >= 0.5) & (v >= 0))


def _pendulum(angle: Array, speed: Array, torque: Array) -> tuple[Array, Array, Array, Array]:
    cost = angle**2 + 0.1 * speed**2 + 0.001 * torque**2
    speed = np.clip(speed + (15 * np.sin(angle) + 3 * torque) * 0.05, -8, 8)
    angle = (angle + 0.05 * speed + np.pi) % (2 * np.pi) - np.pi
    return angle, speed, -cost, np.ones_like(cost)


class _Solution:
    def __init__(self, step: Step, axes: tuple[Array, Array], actions: Array, sweeps: int) -> None:
        self._step, self._axes = step, axes
        x, v = (column.ravel() for column in np.meshgrid(*axes, indexing="ij"))
        backups = [self._backup(x, v, np.full(len(x), action)) for action in actions]
        self._values = np.zeros(len(x))
        for _ in range(sweeps):
            self._values = np.max([paid + moves @ self._values for paid, moves in backups], axis=0)

    def best(self, x: float, v: float, actions: Array) -> Any:
        paid, moves = self._backup(np.full(len(actions), x), np.full(len(actions), v), actions)
        return actions[np.argmax(paid + moves @ self._values)]

    def _backup(self, x: Array, v: Array, action: Array) -> tuple[Array, Any]:
        """Return the rewards, and the bilinear weights of the states reached."""
        x, v, paid, going = self._step(x, v, action)
        (i, a), (j, b) = (
            np.divmod(np.interp(values, axis, np.arange(len(axis))) * (1 - 1e-12), 1)
            for values, axis in zip((x, v), self._axes, strict=True)
        )
        width = len(self._axes[1])
        nodes = (i * width + j).astype(int)[:, None] + [0, 1, width, width + 1]
        weights = np.column_stack([(1 - a) * (1 - b), (1 - a) * b, a * (1 - b), a * b])
        parts = (weights * going[:, None]).ravel(), nodes.ravel(), 4 * np.arange(len(x) + 1)
        return paid, csr_matrix(parts, (len(x), len(self._axes[0]) * width))


@functools.cache
def _policy(name: str) -> Callable[[Any], Any]:
    if name == "MountainCar-v0":
        axes = np.linspace(-1.2, 0.6, 1001), np.linspace(-0.07, 0.07, 1001)
        car = _Solution(_mountain_car, axes, np.arange(3), 200)
        return lambda seen: car.best(seen[0], seen[1], np.arange(3))
    axes = np.linspace(-np.pi, np.pi, 501), np.linspace(-8, 8, 501)
    pendulum = _Solution(_pendulum, axes, np.linspace(-2, 2, 17), 200)
    torques = np.linspace(-2, 2, 201)
    return lambda seen: [pendulum.best(np.arctan2(seen[1], seen[0]), seen[2], torques)]


@functools.cache
def optimum(name: str, starts: int) -> float:
    """For MountainCar-v0 or Pendulum-v1."""
    return score(_policy(name), name, starts).mean_return
