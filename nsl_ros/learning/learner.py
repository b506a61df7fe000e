"""What every learner offers to a run."""

import abc
import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from nsl_ros.task import Array, Transition, Vector

# Named arrays of numbers: all that a checkpoint may hold.
Arrays = Mapping[str, NDArray[Any]]
# From a state and the action in force to the next action.
Actor = Callable[[Vector, Vector], Vector]


class Recall(NamedTuple):
    """How much of its episode a policy remembers."""

    states: int = 0  # before the present one
    actions: int = 0  # before the one in force


class Model(Protocol):
    """What a learner has found out about how its plant moves."""

    @property
    def delay(self) -> float:
        """In periods."""

    @property
    def delay_is_too_long(self) -> bool: ...

    @property
    def hidden(self) -> tuple[str, ...]:
        """What the state lacks, and was found in its history, in words."""

    def forecast(self, states: Array, actions: Array, starts: NDArray[Any], steps: int) -> Array:
        """Predict open loop along one stretch of a record, as starts × steps × observations."""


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
    recall = Recall()  # if it is more than nothing, only `start` acts well
    is_guided = False  # a baseline leads it to what pays, so it need not seek the unknown
    concerns: tuple[str, ...] = ()  # what the user should know about the plant just now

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

    def start(self) -> Actor:
        """Return the greedy policy for one episode. It remembers what `recall` says.

        Before an episode, it takes the plant to have stood in its first state and action.
        """
        return self.greedy

    def watch(self, transition: Transition) -> None:  # noqa: B027
        """Take in a step that is not learned from, to keep `concerns` up to date."""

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

    def fit_model(self, transitions: Iterable[tuple[Transition, Vector]]) -> Model | None:
        """Return a model of these transitions alone, if it makes models. Nothing in it changes."""
        return None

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
