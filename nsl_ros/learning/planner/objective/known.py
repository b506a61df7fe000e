"""The part of the objective that a robot's file states, in the planner's own variables."""

import dataclasses
from collections.abc import Callable

import numpy as np

from nsl_ros.learning.known.program import CONSTANT, INPUT, OPERATIONS, Program, Step
from nsl_ros.learning.learner import Arrays
from nsl_ros.learning.planner.experience import Indices
from nsl_ros.learning.planner.model.coordinates import Coordinates
from nsl_ros.learning.planner.model.readout import Readout
from nsl_ros.learning.planner.saved import Reader, named
from nsl_ros.task import Array

# The saved number of each kind of step. New ones go at the end.
_KINDS = (INPUT, CONSTANT, *OPERATIONS)
_MOST_ARGUMENTS = 3
# The log odds of failing fall by this much for each clearance that a limit is away.
_STEEPNESS = 4.0
NEVER = -100.0  # log odds


@dataclasses.dataclass(frozen=True)
class KnownObjective:
    """Its methods take actions as their features. A program that is not known has no outputs."""

    readout: Readout
    action_scale: Array  # the middle of each action's range, then half its width
    reward: Program
    margins: Program  # to the goal, if `has_goal`, and then to each limit
    pay: Program  # what reaching the goal and what failing add to the reward
    has_goal: bool
    clearance: Array  # for each margin: how far the model's errors may move it
    worst: float  # the reward where a formula has no answer

    @property
    def has_limits(self) -> bool:
        return len(self.margins) > self.has_goal

    def inputs(self, points: Array, actions: Array, previous: Array | None = None) -> Array:
        """Return rows for the programs. `actions` repeats if it is shorter than `points`."""
        observations = self.readout(points)
        before = actions if previous is None else previous
        both = [self._values(x) for x in (actions, before)]
        rows = np.empty((observations.shape[1] + 2 * actions.shape[1], len(points))).T
        rows[:, : observations.shape[1]] = observations
        for x, columns in zip(both, np.hsplit(rows[:, observations.shape[1] :], 2), strict=True):
            columns[:] = x if len(x) in (1, len(rows)) else np.tile(x, (len(rows) // len(x), 1))
        return rows

    def rewards(self, inputs: Array) -> Array:
        return self._finite(self.reward(inputs)[:, 0])

    def room(self, inputs: Array) -> Array:
        """Return the margin to each limit, in clearances."""
        room: Array = (self.margins(inputs) / self.clearance)[:, self.has_goal :]
        return np.fmax(room, NEVER)

    def ends(self, inputs: Array) -> Array:
        """Return rows like those of `Objective.ends`, for a goal and a failure."""
        return self._ends(inputs, self.margins(inputs))[0]

    def differentiate_rewards(self, features: Array) -> tuple[Array, Array]:
        """Return the rewards, and each one's gradient.

        A row holds the features of a state, of an action, and of the action before it.
        """
        inputs, through_inputs = self._differentiate_inputs(features)
        rewards, pull_back = self.reward.differentiate(inputs)
        return self._finite(rewards[:, 0]), through_inputs(pull_back(np.ones_like(rewards)))

    def differentiate(self, features: Array) -> tuple[Array, Callable[[Array], Array]]:
        """Return `ends` for features of states and actions, and the way back from its log odds."""
        count = self.action_scale.shape[1]
        held = np.hstack([features, features[:, -count:]])
        inputs, through_inputs = self._differentiate_inputs(held)
        margins, through_margins = self.margins.differentiate(inputs)
        outputs, nearest = self._ends(inputs, margins)

        def pull_back(gradient: Array) -> Array:
            at_margins = np.zeros_like(margins)
            if self.has_limits:
                at_margins[np.arange(len(margins)), nearest] = gradient[:, 1]
            if self.has_goal:
                at_margins[:, 0] = gradient[:, 0]
            total = through_inputs(through_margins(-_STEEPNESS * at_margins / self.clearance))
            total[:, -2 * count : -count] += total[:, -count:]
            return total[:, :-count]

        return outputs, pull_back

    def arrays(self) -> Arrays:
        return named(
            readout=self.readout.arrays(),
            action_scale=self.action_scale,
            reward=_program_arrays(self.reward),
            margins=_program_arrays(self.margins),
            pay=_program_arrays(self.pay),
            has_goal=self.has_goal,
            clearance=self.clearance,
            worst=self.worst,
        )

    @classmethod
    def read(cls, saved: Reader, coordinates: Coordinates, actions: int) -> "KnownObjective":
        readout = Readout.read(saved["readout"], coordinates, None)
        columns = len(readout.faithful) + 2 * actions
        margins = _read_program(saved["margins"], columns, None)
        return cls(
            readout,
            saved.floats("action_scale", 2, actions),
            _read_program(saved["reward"], columns, None),
            margins,
            _read_program(saved["pay"], columns, 2),
            bool(saved.flags("has_goal")),
            saved.floats("clearance", len(margins)),
            float(saved.floats("worst")),
        )

    def _ends(self, inputs: Array, margins: Array) -> tuple[Array, Indices]:
        """Also say which margin is that of the nearest limit. A limit begins a clearance early."""
        outputs, nearest = np.full((4, len(inputs)), NEVER), np.zeros(len(inputs), dtype=int)
        odds = -_STEEPNESS * (margins / self.clearance).T
        if self.has_goal:
            outputs[0] = np.fmax(odds[0], NEVER)
        if self.has_limits:
            limits = np.fmin(odds[self.has_goal :] + _STEEPNESS, -NEVER)
            outputs[1] = limits.max(axis=0)
            nearest += limits.argmax(axis=0) + self.has_goal
        outputs[2:] = self._finite(self.pay(inputs)).T
        return outputs.T, nearest

    def _differentiate_inputs(self, features: Array) -> tuple[Array, Callable[[Array], Array]]:
        width, half = self.readout.coordinates.width, np.tile(self.action_scale[1], 2)
        observations, through = self.readout.differentiate(features[:, :width])
        count, actions = observations.shape[1], np.hsplit(features[:, width:], 2)

        def pull_back(gradient: Array) -> Array:
            return np.hstack([through(gradient[:, :count]), gradient[:, count:] * half])

        return np.hstack([observations, *map(self._values, actions)]), pull_back

    def _values(self, actions: Array) -> Array:
        values: Array = self.action_scale[0] + self.action_scale[1] * actions
        return values

    def _finite(self, rewards: Array) -> Array:
        return np.where(np.isfinite(rewards), rewards, self.worst)


def _program_arrays(program: Program) -> Arrays:
    arguments = np.full((len(program.steps), _MOST_ARGUMENTS), -1)
    for row, step in zip(arguments, program.steps, strict=True):
        row[: len(step.arguments)] = step.arguments
    return named(
        kinds=np.array([_KINDS.index(step.operation) for step in program.steps], dtype=int),
        arguments=arguments,
        values=np.array([step.value for step in program.steps], dtype=float),
        outputs=np.array(program.outputs, dtype=int),
    )


def _read_program(saved: Reader, columns: int, outputs: int | None) -> Program:
    kinds = saved.integers("kinds", None, low=0, high=len(_KINDS) - 1).tolist()
    count = len(kinds)
    arguments = saved.integers("arguments", count, _MOST_ARGUMENTS, low=-1, high=count - 1)
    steps = [
        Step(_KINDS[kind], tuple(own[own >= 0].tolist()), value)
        for kind, own, value in zip(kinds, arguments, saved.floats("values", count), strict=True)
    ]
    program = Program(steps, saved.integers("outputs", outputs, low=0, high=count - 1).tolist())
    program(np.zeros((1, columns)))  # a step that does not fit raises now, and not on a robot
    return program
