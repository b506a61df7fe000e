"""What every simulated plant offers, and the integrator that they share."""

import abc
from collections.abc import Callable, Sequence

import numpy as np

from nsl_ros.task import Outcome, Task, Vector


class Plant(abc.ABC):
    """A simulation. All its randomness comes from the generator given to `reset`."""

    task: Task
    episode_steps: int  # the time limit, unless a setting gives another
    applied: Vector = ()  # what the last step really applied, if it may differ from the action
    signals: Vector = ()  # the raw signals behind the current state, if the task names any

    @abc.abstractmethod
    def reset(self, random: np.random.Generator) -> Vector:
        """Start an episode and return its first state."""

    @abc.abstractmethod
    def step(self, action: Vector) -> tuple[Vector, float, Outcome]:
        """Apply an action for one period; return the new state, the reward and the outcome."""


def runge_kutta(
    rates: Callable[[Sequence[float]], Sequence[float]], state: Sequence[float], dt: float
) -> list[float]:
    """Advance state' = rates(state) by one classical fourth-order step."""
    half = dt / 2
    k1 = rates(state)
    k2 = rates([x + half * k for x, k in zip(state, k1, strict=True)])
    k3 = rates([x + half * k for x, k in zip(state, k2, strict=True)])
    k4 = rates([x + dt * k for x, k in zip(state, k3, strict=True)])
    return [
        x + dt / 6 * (a + 2 * (b + c) + d)
        for x, a, b, c, d in zip(state, k1, k2, k3, k4, strict=True)
    ]
