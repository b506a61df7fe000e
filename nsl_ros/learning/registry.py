"""Every learner, by its name in the settings. A new one needs a line here and nowhere else."""

import functools
from collections.abc import Callable, Mapping
from typing import Protocol

from nsl_ros.learning.learner import Learner
from nsl_ros.learning.planner.settings import PlannerSettings
from nsl_ros.learning.sarsa.sarsa import Sarsa
from nsl_ros.learning.sarsa.settings import SarsaSettings
from nsl_ros.task import Task


class LearnerSettings(Protocol):
    @property
    def discount(self) -> float | None: ...
    @property
    def bounds(self) -> Mapping[str, object]: ...
    @property
    def sarsa(self) -> SarsaSettings: ...
    @property
    def planner(self) -> PlannerSettings: ...


def _sarsa(task: Task, settings: LearnerSettings, action_as_input: bool) -> Learner:
    return Sarsa(task, settings.sarsa, settings.discount, action_as_input, fixed=settings.bounds)


def _planner(task: Task, settings: LearnerSettings) -> Learner:
    from nsl_ros.learning.planner.planner import Planner  # slow to import

    return Planner(task, settings.planner, settings.discount)


LEARNERS: dict[str, Callable[[Task, LearnerSettings], Learner]] = {
    "nsl": functools.partial(_sarsa, action_as_input=True),
    "framling": functools.partial(_sarsa, action_as_input=False),
    "planner": _planner,
}
