"""Every learner, by its name in the settings. A new one needs a line here and nowhere else."""

from collections.abc import Callable
from typing import Protocol

from nsl_ros.learning.learner import Learner
from nsl_ros.learning.planner.settings import PlannerSettings
from nsl_ros.learning.sarsa import Sarsa
from nsl_ros.learning.sarsa_settings import SarsaSettings
from nsl_ros.task import Task


class LearnerSettings(Protocol):
    @property
    def discount(self) -> float | None: ...
    @property
    def sarsa(self) -> SarsaSettings: ...
    @property
    def planner(self) -> PlannerSettings: ...


def _planner(task: Task, settings: LearnerSettings) -> Learner:
    from nsl_ros.learning.planner.planner import Planner  # slow to import

    return Planner(task, settings.planner, settings.discount)


LEARNERS: dict[str, Callable[[Task, LearnerSettings], Learner]] = {
    "nsl": lambda task, s: Sarsa(task, s.sarsa, s.discount, action_as_input=True),
    "framling": lambda task, s: Sarsa(task, s.sarsa, s.discount, action_as_input=False),
    "planner": _planner,
}
