"""A learned policy as a plain function."""

import contextlib
import math
import os
from collections.abc import Iterator
from typing import Any

import numpy as np

from nsl_ros.errors import NslError, shown
from nsl_ros.form import Form, flatten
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
    """The greedy action for an observation, both in the plant's own form. It keeps no memory."""

    def __init__(self, checkpoint: Checkpoint, folder: object = "the run folder") -> None:
        self.task = checkpoint.task
        self.learner = make_learner(self.task, checkpoint.settings)
        with restoring(folder):
            self.learner.restore(checkpoint.latest.arrays)
        self._rest = self.task.rest

    @property
    def needs_previous_action(self) -> bool:
        """True if the plant has a delay, so that the action in force is part of its state."""
        return self.learner.needs_previous

    def __call__(self, observation: Any, previous_action: Any = None) -> Any:
        """Without `previous_action`, the plant is taken to be under no command."""
        state = _numbers("observation", observation, self.task.state_names, self.task.state_form)
        previous, form = self._rest, self.task.action_form
        if previous_action is not None:
            previous = _numbers("previous action", previous_action, self.task.action_names, form)
        action = self.learner.greedy(state, previous)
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
