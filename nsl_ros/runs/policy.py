"""A learned policy as a plain function."""

import contextlib
import math
import os
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from nsl_ros.errors import NslError, shown
from nsl_ros.form import Form, flatten
from nsl_ros.learning.learner import Actor
from nsl_ros.paths import user_path
from nsl_ros.runs.catalog import make_learner
from nsl_ros.runs.checkpoint import Checkpoint
from nsl_ros.task import Vector


@contextlib.contextmanager
def restoring(folder: object) -> Iterator[None]:
    """Blame the folder for arrays that a learner cannot take."""
    try:
        yield
    except (NslError, KeyError, ValueError, TypeError, IndexError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise NslError(f"the checkpoint in {folder} does not fit: {cause}") from None


class Policy:
    """The greedy action for an observation, both in the plant's own form.

    It obeys the limits on value and rate. It keeps no memory itself: `start` does.
    """

    def __init__(
        self, checkpoint: Checkpoint, folder: str | os.PathLike[str] = "the run folder"
    ) -> None:
        self.task, self.folder = checkpoint.task, folder
        self.learner = make_learner(self.task, checkpoint.settings)
        with restoring(folder):
            self.learner.restore(checkpoint.latest.arrays)
        self._rest = self.task.rest
        self._has_policy = self.learner.has_policy
        self._is_rate_limited = any(a.max_rate < math.inf for a in self.task.action)
        # True if the action in force matters: for a delay, a rate limit or a pose to hold.
        self.needs_previous_action = (
            self.learner.needs_previous
            or self._is_rate_limited
            or (not self._has_policy and any(action.position for action in self.task.action))
        )

    def __call__(self, observation: Any, previous_action: Any = None) -> Any:
        """Return the action. `previous_action` is the one in force."""
        state, remembers = self._read_state(observation), any(self.learner.recall)
        if remembers or (previous_action is None and self.needs_previous_action):
            raise NslError(
                f"this policy needs {'its recent past' if remembers else 'the previous action'}: "
                "call act = policy.start() as each episode begins, and then act(observation)"
            )
        previous = self._rest if previous_action is None else self._read_action(previous_action)
        return self._pack(self._act(self.learner.greedy, state, previous))

    def start(self, previous_action: Any = None) -> Callable[..., Any]:
        """Return a function from observation to action, for one episode.

        If something overrode its last action, give it the action in force as a second argument.

        The episode starts from `previous_action`, or else at rest: under the safe command, or
        with position targets at the pose in its first observation.
        """
        previous = None if previous_action is None else self._read_action(previous_action)
        poses = self.pose_columns() if previous is None else {}
        greedy = self.learner.start()

        def act(observation: Any, in_force: Any = None) -> Any:
            nonlocal previous
            state = self._read_state(observation)
            if in_force is not None:
                previous = self._read_action(in_force)
            elif previous is None:
                previous = self.task.at_rest({name: state[i] for name, i in poses.items()})
            previous = self._act(greedy, state, previous)
            return self._pack(previous)

        return act

    def pose_columns(self) -> dict[str, int]:
        """Return where an observation shows each position that an action commands, unchanged."""
        task = self.task
        # Wrapping may have taken whole turns off an angle that can leave ±π.
        may_turn = any(a.position and max(-a.low, a.high) >= math.pi for a in task.action)
        columns = {
            task.formulas.get(f"state.{variable.name}", variable.name): index
            for index, variable in enumerate(task.state)
            if not (variable.angle and may_turn)
        }
        for action in task.action:
            if action.position and action.position not in columns:
                raise NslError(
                    f"an observation does not show {action.position}, from which {action.name} "
                    "must start: give the measured pose, as in policy.start(pose)"
                )
        return columns

    def _act(self, greedy: Actor, state: Vector, previous: Vector) -> Vector:
        task = self.task
        action = greedy(state, previous) if self._has_policy else task.idle(previous)
        if not self._is_rate_limited:
            return action
        reached = task.reachable(action, previous, task.period)
        for own, old in zip(task.action, previous, strict=True):
            if own.position and not own.can_start_from(old, task.period):
                raise NslError(
                    f"{own.name} is at {old:g}, outside {own.low:g} to {own.high:g}, so any "
                    "target would be a jump; move the joint back first"
                )
        return tuple(a.in_force(x) for a, x in zip(task.action, reached, strict=True))

    def _read_state(self, value: Any) -> Vector:
        return _numbers("observation", value, self.task.state_names, self.task.state_form)

    def _read_action(self, value: Any) -> Vector:
        return _numbers("previous action", value, self.task.action_names, self.task.action_form)

    def _pack(self, action: Vector) -> Any:
        form = self.task.action_form
        return form.pack(action) if form else np.array(action)


def load_policy(folder: str | os.PathLike[str]) -> Policy:
    """Return the greedy policy of the run in a folder."""
    return Policy(Checkpoint.load(user_path(folder)), folder)


def _numbers(what: str, value: Any, names: tuple[str, ...], form: Form | None) -> Vector:
    try:
        numbers = flatten(value, form)
    except (TypeError, ValueError):
        numbers = ()
    if len(numbers) != len(names) or not math.isfinite(sum(numbers)):
        raise NslError(
            f"the {what} must be a finite number for each of {', '.join(names)}, not {shown(value)}"
        )
    return numbers
