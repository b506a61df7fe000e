"""How far a learner may depart from the baseline: not at all at first, and then as it earns it."""

import dataclasses
import math

import numpy as np

from nsl_ros.errors import NslError
from nsl_ros.learning.baseline.blend import FULL_SAY, NO_SAY, Gauge, margins_of
from nsl_ros.learning.baseline.formulas import Formulas
from nsl_ros.learning.baseline.settings import BaselineSettings
from nsl_ros.learning.baseline.trial import Trial
from nsl_ros.learning.learner import Arrays
from nsl_ros.task import Outcome, Task, Transition

STANDING = "baseline.standing"

# Shares of an action's range.
_FIRST, _LEAST, _LARGEST_PROBE = 0.03, 0.01, 0.1
# It is judged after each stage, which has at least this many seconds and steps.
_STAGE_SECONDS, _STAGE_STEPS = 2.0, 20
# For this many stages it is spent on probing. Then the probes halve every so many stages.
_PROBING_STAGES, _HALVING_STAGES = 5, 2
_GROWTH, _AFTER_POOR_PAY, _AFTER_TAKEOVER, _AFTER_FAILURE = 1.3, 0.85, 0.7, 0.25


@dataclasses.dataclass
class Standing:
    """All that is saved of it, in this order."""

    earned: float = 0.0  # which it stays during the trial
    stages: float = 0
    steps: float = 0  # of the open stage
    reward: float = 0.0  # likewise


class Authority:
    """`hear` every step. All that it keeps follows from those, so a run resumes exactly."""

    def __init__(self, task: Task, formulas: Formulas, settings: BaselineSettings) -> None:
        self._formulas, self._cap = formulas, settings.authority
        self._stage_steps = max(math.ceil(_STAGE_SECONDS / task.period), _STAGE_STEPS)
        self.trial, self.standing = Trial(task, settings.seconds), Standing()
        self.gauge = Gauge(*np.ones((2, len(formulas.limits))))
        self.begin_episode()

    @property
    def shares(self) -> tuple[float, float]:
        """The shares of an action's range for the learner's own wishes, and for probes."""
        whole = min(self.standing.earned, self._cap)
        probing: float = 0.5 ** max((self.standing.stages - _PROBING_STAGES) / _HALVING_STAGES, 0)
        return (1 - probing) * whole, probing * min(whole, _LARGEST_PROBE)

    @property
    def is_forfeit(self) -> bool:
        """Whether the learner has less than it began with, and so does more harm than good."""
        return self.standing.earned < min(_FIRST, self._cap)

    def begin_episode(self) -> None:
        self._has_say = False
        self.trial.begin_episode()

    def hear(self, step: Transition) -> None:
        if self.standing.earned:
            self._judge(step)
        elif self.trial.ends_with(step):
            self.standing.earned = _FIRST
            self._take_measure()

    def save(self) -> Arrays:
        return {STANDING: np.array(dataclasses.astuple(self.standing), float), **self.trial.save()}

    def restore(self, arrays: Arrays) -> None:
        self.trial.restore(arrays)
        self.standing = Standing(*arrays[STANDING].tolist())
        if not 0 <= self.standing.earned <= bool(self.trial.steps):
            raise NslError(f"the saved {STANDING} is not from 0 to 1")
        if self.standing.earned:
            self._take_measure()

    def _take_measure(self) -> None:
        self.gauge = self.trial.gauge(self._formulas)
        self._par = self.trial.worst_pay(self._stage_steps)

    def _judge(self, step: Transition) -> None:
        """An episode that starts near a limit is not the learner's doing."""
        states, actions = (step.state, step.next_state), (step.previous, step.action)
        room = self.gauge.room(*margins_of(self._formulas, np.array(states), np.array(actions)))
        standing = self.standing
        standing.steps += 1
        standing.reward += step.reward
        if self._has_say and step.outcome == Outcome.FAILURE:
            self._end_stage(_AFTER_FAILURE)
        elif self._has_say and room < NO_SAY:
            self._end_stage(_AFTER_TAKEOVER)
        elif standing.steps >= self._stage_steps:
            pays = standing.reward / standing.steps >= self._par
            self._end_stage(
                _GROWTH if pays or standing.stages < _PROBING_STAGES else _AFTER_POOR_PAY
            )
        self._has_say = room >= (NO_SAY if self._has_say else FULL_SAY)

    def _end_stage(self, factor: float) -> None:
        earned = min(max(factor * min(self.standing.earned, self._cap), _LEAST), 1.0)
        self.standing = Standing(earned, self.standing.stages + 1)
