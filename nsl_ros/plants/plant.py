"""What every simulated plant offers, and the integrator that they share."""

import abc
from collections.abc import Callable, Sequence

import numpy as np

from nsl_ros.errors import NslError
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

    def close(self) -> None:  # noqa: B027
        """Let go of whatever the plant holds, such as a motor. A second call does nothing."""

    def close_after(self, cause: BaseException | None) -> None:
        """Close, without letting a failure to do so hide the error that ended the work."""
        try:
            self.close()
        except NslError as error:
            if not isinstance(cause, NslError):
                raise
            raise type(cause)(f"{cause}; then {error}") from error


def runge_kutta(
    rates: Callable[[Sequence[float]], Sequence[float]], state: Sequence[float], dt: float
) -> list[float]:
    """Advance state' = rates(state) by one classical fourth-order step."""
    half, sixth = dt / 2, dt / 6
    each = range(len(state))  # indexing is quicker than a strict zip
    k1 = rates(state)
    k2 = rates([state[i] + half * k1[i] for i in each])
    k3 = rates([state[i] + half * k2[i] for i in each])
    k4 = rates([state[i] + dt * k3[i] for i in each])
    return [state[i] + sixth * (k1[i] + 2.0 * (k2[i] + k3[i]) + k4[i]) for i in each]
