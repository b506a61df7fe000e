"""How much of its commands' range the planner may use on a robot: more as predictions come true."""

import numpy as np

from nsl_ros.learning.envelope import SOFT_SECONDS, shares_used
from nsl_ros.learning.planner.experience import Experience
from nsl_ros.task import Task

# What a plan may use, as a multiple of the most that was tried, for each second since the last:
# with no predictions to judge, and with predictions that miss by these shares of the motion.
_UNTESTED = 1.7
_MISSES, _GROWTHS = (0.3, 1.0), (2.0, 1.2)


def next_share(task: Task, seen: Experience, last: float, miss: float | None, fresh: int) -> float:
    """`miss` is that of the last plan on the `fresh` steps that it had not seen, if it has one."""
    if not task.is_robot:
        return 1.0
    if len(seen.state) * task.period < SOFT_SECONDS:
        return last
    growth = _UNTESTED if miss is None else np.interp(miss, _MISSES, _GROWTHS)
    growth **= min(fresh * task.period / SOFT_SECONDS, 1)
    # A guard that brakes hard has not shown that the learner may.
    calm = ~seen.ended
    tried = shares_used(task, seen.action[calm], seen.previous[calm]).max(initial=0)
    return float(min(max(growth * tried, last), 1))
