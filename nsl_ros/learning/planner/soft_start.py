"""How much of its commands' range the planner may use on a robot: more as predictions come true."""

from typing import NamedTuple

import numpy as np

from nsl_ros.learning.envelope import FIRST_SHARE, SOFT_SECONDS, shares_used
from nsl_ros.learning.learner import Arrays
from nsl_ros.learning.planner.experience import Experience
from nsl_ros.learning.planner.saved import Reader, named
from nsl_ros.task import Task

# What a plan may use, as a multiple of the most that was tried, for each second since the last:
# with no predictions to judge, and with predictions that miss by these shares of the motion.
_UNTESTED = 2.0
_MISSES, _GROWTHS = (0.3, 1.0), (3.0, 1.3)
# If the model leaves this share of the motion unexplained, there has hardly been any.
_MERE_NOISE = 0.3


class Power(NamedTuple):
    share: float = FIRST_SHARE
    probing: bool = False  # friction has held the robot so far, so it is pushed at random

    def arrays(self) -> Arrays:
        return named(**self._asdict())

    @classmethod
    def read(cls, saved: Reader) -> "Power":
        share = float(saved.floats("share"))
        if not 0 < share <= 1:
            raise saved.refusal("share", "is not above 0 and up to 1")
        return cls(share, bool(saved.flags("probing")))


FULL_POWER = Power(1.0)


def next_power(
    task: Task, seen: Experience, last: Power, unexplained: float, miss: float | None, fresh: int
) -> Power:
    """`unexplained` is the new model's, and `miss` the last one's on the `fresh` steps, if any."""
    if not task.is_robot or last.share == 1:
        return FULL_POWER
    probing = unexplained > _MERE_NOISE
    if len(seen.state) * task.period < SOFT_SECONDS:
        return Power(last.share, probing)
    growth = _UNTESTED if miss is None else float(np.interp(miss, _MISSES, _GROWTHS))
    growth = (max(growth, _UNTESTED) if probing else growth) ** min(
        fresh * task.period / SOFT_SECONDS, 1
    )
    # A guard that brakes hard has not shown that the learner may.
    calm = ~seen.ended
    tried = shares_used(task, seen.action[calm], seen.previous[calm]).max(initial=0)
    if any(action.values for action in task.action):  # the next value may lie far beyond
        tried = max(tried, last.share)
    share = float(min(max(growth * tried, last.share), 1))
    return Power(share, probing and share < 1)
