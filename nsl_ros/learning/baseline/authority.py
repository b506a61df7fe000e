"""How far a learner may depart from the baseline: not at all at first, and then as it earns it."""

import math

import numpy as np

from nsl_ros.errors import NslError
from nsl_ros.learning.baseline.blend import FULL_SAY, NO_SAY, Gauge, margins_of
from nsl_ros.learning.baseline.formulas import Formulas
from nsl_ros.learning.baseline.settings import BaselineSettings
from nsl_ros.learning.learner import Arrays
from nsl_ros.task import Outcome, Task, Transition

PREFIX = "baseline."

# Shares of an action's range.
_FIRST, _LEAST = 0.02, 0.005
# It is judged after each stage, which has at least this many seconds and steps.
_STAGE_SECONDS, _STAGE_STEPS = 2.0, 20
_GROWTH, _AFTER_CLOSE_CALL, _AFTER_FAILURE = 1.3, 0.7, 0.25
_CLOSE_CALL = NO_SAY / 2
# In an episode that goes on and on, the baseline's trial ends after this many times its seconds.
_LONGEST_TRIAL = 3
_MOST_ROWS = 2000  # of the trial, that are kept to fit the gauge to


class Authority:
    """`hear` every step. All that it keeps follows from those, so a run resumes exactly."""

    def __init__(self, task: Task, formulas: Formulas, settings: BaselineSettings) -> None:
        self._task, self._formulas, self._settings = task, formulas, settings
        self._stage_steps = max(math.ceil(_STAGE_SECONDS / task.period), _STAGE_STEPS)
        self.earned = 0.0  # which it stays during the trial, while the baseline drives alone
        self.gauge = Gauge(*np.ones((2, len(formulas.limits))))
        self._rows: list[tuple[float, ...]] = []  # of state and action in force, before and after
        self._width = 2 * (len(task.state) + len(task.action))
        # The trial's steps and their rewards, and each whole episode's return and outcome.
        self.trial_steps, self.trial_reward = 0, 0.0
        self.trial_episodes: list[tuple[float, float]] = []
        self._stage, self._least_room = 0, 1.0
        self.begin_episode()

    @property
    def share(self) -> float:
        return min(self.earned, self._settings.authority)

    def begin_episode(self) -> None:
        self._return, self._has_had_say = 0.0, False

    def hear(self, step: Transition) -> None:
        if self.earned:
            self._judge(step)
            return
        self.trial_steps += 1
        self.trial_reward += step.reward
        self._return += step.reward
        if len(self._rows) < _MOST_ROWS:
            self._rows.append(step.state + step.previous + step.next_state + step.action)
        if step.outcome:
            self.trial_episodes.append((self._return, step.outcome))
        needed = self._settings.seconds * (1 if step.outcome else _LONGEST_TRIAL)
        if self.trial_steps * self._task.period >= needed - 1e-9:
            self.gauge, self.earned = self._fit_gauge(), _FIRST

    def save(self) -> Arrays:
        parts = {
            "earned": self.earned,
            "stage": [self._stage, self._least_room],
            "trial": [self.trial_steps, self.trial_reward],
            "trial_episodes": np.reshape(self.trial_episodes, (-1, 2)),
            "rows": np.reshape(self._rows, (-1, self._width)),
        }
        return {PREFIX + name: np.array(part, dtype=float) for name, part in parts.items()}

    def restore(self, arrays: Arrays) -> None:
        rows, earned = arrays[f"{PREFIX}rows"], float(arrays[f"{PREFIX}earned"])
        if rows.shape[1:] != (self._width,) or not 0 <= earned <= bool(len(rows)):
            raise NslError("the saved record of the baseline does not fit this task")
        self.earned, self._rows = earned, list(map(tuple, rows.tolist()))
        (stage, self._least_room), (steps, self.trial_reward) = (
            arrays[PREFIX + name].tolist() for name in ("stage", "trial")
        )
        self._stage, self.trial_steps = int(stage), int(steps)
        self.trial_episodes = [(a, b) for a, b in arrays[f"{PREFIX}trial_episodes"].tolist()]
        if earned:
            self.gauge = self._fit_gauge()

    def _fit_gauge(self) -> Gauge:
        before, after = (
            margins_of(self._formulas, *np.hsplit(half, [len(self._task.state)]))
            for half in np.hsplit(np.array(self._rows), 2)
        )
        return Gauge.fit(before, after, self._task.period)

    def _judge(self, step: Transition) -> None:
        """An episode that starts near a limit is not the learner's doing."""
        states, actions = (step.state, step.next_state), (step.previous, step.action)
        before, now = margins_of(self._formulas, np.array(states), np.array(actions))
        left = self.gauge.room(before, now)
        self._has_had_say |= left >= FULL_SAY
        if self._has_had_say:
            self._least_room = min(self._least_room, left)
        self._stage += 1
        if step.outcome == Outcome.FAILURE and self._has_had_say:
            self._end_stage(_AFTER_FAILURE)
        elif self._least_room < _CLOSE_CALL:
            self._has_had_say = False  # until the baseline has recovered
            self._end_stage(_AFTER_CLOSE_CALL)
        elif self._stage >= self._stage_steps:
            self._end_stage(_GROWTH if self._least_room >= NO_SAY else 1.0)

    def _end_stage(self, factor: float) -> None:
        self.earned = min(max(factor * self.share, _LEAST), 1.0)
        self._stage, self._least_room = 0, 1.0
