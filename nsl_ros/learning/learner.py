"""What every learner offers to a run."""

import abc
import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nsl_ros.task import Array, Transition, Vector

# Named arrays of numbers: all that a checkpoint may hold.
Arrays = Mapping[str, NDArray[Any]]


class Learner(abc.ABC):
    """Learns to control a plant from its `Task` and its transitions.

    In an episode a run calls `begin_episode`, then `act` on every state, the last one too. After
    each `act` but the first it calls `observe` with the step that led there. Against a plant that
    does not wait, an `observe` may come late or not at all. States and rewards are always finite.

    Making one is cheap, and raises `NslError` for any task that it cannot take. That is how a
    robot is refused before it moves.
    """

    discount: float  # γ in force, whether the settings gave it or the learner chose it
    td_error = math.nan
    temperature = math.nan
    needs_previous = False  # whether `greedy` depends on the previous action

    @property
    @abc.abstractmethod
    def has_policy(self) -> bool:
        """Whether `greedy` rests on anything that was learned."""

    @abc.abstractmethod
    def begin_episode(self, random: np.random.Generator, learning: bool) -> None:
        """Take this episode's only source of randomness, so that none needs saving."""

    @abc.abstractmethod
    def act(self, state: Vector, previous: Vector) -> Vector:
        """Choose an action, exploring. `previous` is the action in force."""

    @abc.abstractmethod
    def observe(self, transition: Transition, next_action: Vector) -> None:
        """Learn from a step that was not aborted; `next_action` answers its next state."""

    @abc.abstractmethod
    def greedy(self, state: Vector, previous: Vector) -> Vector:
        """Return the best action known, as a pure function of its arguments."""

    @abc.abstractmethod
    def values(self, states: Array) -> tuple[Array, Array]:
        """Return max Q and the greedy action for each row of `states`."""

    @abc.abstractmethod
    def save(self) -> Arrays:
        """Return all that was learned, as finite arrays that will never change.

        This runs between two steps and must be quick: another thread does the writing.
        """

    @abc.abstractmethod
    def restore(self, arrays: Arrays) -> None:
        """Go on exactly from a `save`. Arrays that do not fit raise `NslError` or `KeyError`."""

    def inherit(self, arrays: Arrays) -> None:
        """Start from the `save` of another run, whose plant may have behaved differently."""
        self.restore(arrays)

    def absorb(self, transitions: Iterable[tuple[Transition, Vector]]) -> None:
        """Start from the transitions of another run, each with the action that followed it."""
        for transition, next_action in transitions:
            self.observe(transition, next_action)

    def finish(self) -> None:  # noqa: B027
        """Bring the greedy policy up to date with every transition, when the run ends."""

    def close(self) -> None:  # noqa: B027
        """Release any process or thread."""
