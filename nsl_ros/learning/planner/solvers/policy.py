"""What every solver's result offers to the learner."""

import abc
from typing import NamedTuple

import numpy as np

from nsl_ros.learning.learner import Arrays
from nsl_ros.learning.planner.actions import action_features
from nsl_ros.learning.planner.model.dynamics import Dynamics
from nsl_ros.learning.planner.objective.objective import Objective
from nsl_ros.learning.planner.saved import Reader, named
from nsl_ros.task import TERMINAL, Array, Task, Transition, Vector

_UNSURPRISING = 0.2
# Every episode explores for this many beats; after that, fewer and fewer do.
_CURIOUS_BEATS, _SEARCH_BEATS = 1000, 5000


class Outlook(NamedTuple):
    """The terms on which a policy was made."""

    discount: float
    searching: bool  # for anything that pays
    curious_share: float  # of the episodes, which should explore

    @classmethod
    def after(cls, beats: int, discount: float, searching: bool) -> "Outlook":
        patience = _SEARCH_BEATS if searching else _CURIOUS_BEATS
        return cls(discount, searching, (patience / max(beats, patience)) ** 2)

    def arrays(self) -> Arrays:
        return named(
            discount=float(self.discount),
            searching=self.searching,
            curious_share=self.curious_share,
        )

    @classmethod
    def read(cls, saved: Reader) -> "Outlook":
        discount = float(saved.floats("discount"))
        if not 0 <= discount < 1:
            raise saved.refusal("discount", "is not from 0 up to 1")
        return cls(discount, bool(saved.flags("searching")), float(saved.floats("curious_share")))


class Policy(abc.ABC):
    """Two ways to act: a greedy one that shuns what the model does not know, and a curious one."""

    def __init__(
        self, task: Task, dynamics: Dynamics, objective: Objective, outlook: Outlook
    ) -> None:
        self.task, self.dynamics, self.objective, self.outlook = task, dynamics, objective, outlook
        self.coordinates, self.delay = dynamics.coordinates, float(dynamics.delay[0])

    @property
    @abc.abstractmethod
    def needs_previous(self) -> bool:
        """Whether the action depends on the one in force."""

    def is_holding(self, state: Vector) -> bool:
        """Whether it keeps the plant still here, so that noise on its actions would show."""
        return False

    @abc.abstractmethod
    def choose(self, state: Vector, previous: Vector, curious: bool) -> Vector:
        """Return an action to learn with, as a pure function of the arguments."""

    def greedy(self, state: Vector, previous: Vector) -> Vector:
        """Return the best action known. No noise will be added, so it is worth more precision."""
        return self.choose(state, previous, curious=False)

    @abc.abstractmethod
    def values(self, states: Array) -> Array:
        """Return the greedy policy's value for each row of observations."""

    @abc.abstractmethod
    def actions(self, states: Array) -> Array:
        """Return roughly the greedy action for each row of observations, quickly."""

    def td_error(self, states: Array, step: Transition) -> float:
        """`states` holds the solvers' state before the step and after it."""
        before, after = self.values(states).tolist()
        onward = 0.0 if step.outcome in TERMINAL else self.outlook.discount * after
        return float(step.reward + onward - before)

    def expects_end(self, states: Array, step: Transition) -> bool:
        action = action_features(self.task, np.array([step.action], dtype=float))
        chance, _ = self.objective.ending(self.coordinates.of(states[1:]), action)
        return bool(chance[0] > _UNSURPRISING)
