"""What a replan is given and what it gives back, in this process or another."""

from typing import NamedTuple

from nsl_ros.learning.learner import Arrays
from nsl_ros.learning.planner.pace import steps_in_a_beat
from nsl_ros.learning.planner.settings import PlannerSettings
from nsl_ros.task import Array, Task


class Job(NamedTuple):
    task: Task
    settings: PlannerSettings
    discount: float
    memory: Array
    backlog: Array
    steps: int  # ever taken, the backlog's too
    plan: Arrays  # the last one; empty before the first
    final: bool

    @property
    def beat(self) -> int:
        """The steps in a beat; see `pace`."""
        return steps_in_a_beat(self.task)


class Result(NamedTuple):
    memory: Array  # with the backlog taken in
    plan: Arrays
    since_change: int  # the rows since the plant changed, if this replan found that it had
