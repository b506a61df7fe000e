"""How much of its commands' range the planner may use on a robot: more as predictions come true."""

from typing import NamedTuple

import numpy as np

from nsl_ros.learning.envelope import FIRST_SHARE, SOFT_SECONDS, shares_used
from nsl_ros.learning.learner import Arrays
from nsl_ros.learning.planner.experience import Experience
from nsl_ros.learning.planner.saved import Reader, named
from nsl_ros.task import Task, Vector

# What a plan may use, as a multiple of the most that was tried, for each second since the last:
# with no predictions to judge, and with predictions that miss by these shares of the motion.
_UNTESTED = 2.0
_MISSES, _GROWTHS = (0.3, 1.0), (3.0, 1.3)
# If the model leaves this share of the motion unexplained, there has hardly been any.
_MERE_NOISE = 0.3
_NEXT_TO_NOTHING = 1e-3  # a range cannot be empty


class Power(NamedTuple):
    share: float = FIRST_SHARE
    probing: bool = False  # friction has held the robot so far, so it is pushed at random
    caps: Vector = ()  # on each command's share, where a recording tried little of it

    @property
    def shares(self) -> float | Vector:
        return tuple(min(self.share, cap) for cap in self.caps) or self.share

    def arrays(self) -> Arrays:
        recorded = {"caps": np.array(self.caps)} if self.caps else {}
        return named(share=self.share, probing=self.probing, recorded=recorded)

    @classmethod
    def read(cls, saved: Reader, task: Task) -> "Power":
        share, caps = float(saved.floats("share")), ()
        if saved.has("recorded"):
            caps = tuple(saved.floats("recorded.caps", len(task.action)).tolist())
        if not all(0 < own <= 1 for own in (share, *caps)):
            raise saved.refusal("share", "or a cap on it is not above 0 and up to 1")
        return cls(share, bool(saved.flags("probing")), caps)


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


def next_caps(task: Task, seen: Experience, last: Power | None, steps: int) -> Vector:
    """A recording vouches for each command only as far as it went. New `steps` lift that."""
    if steps:
        caps = [max(_UNTESTED * cap, FIRST_SHARE) for cap in last.caps] if last else []
    elif last or not task.is_robot:
        return last.caps if last else ()
    else:
        varied = np.ptp(seen.action, axis=0) > [1e-6 * (a.high - a.low) for a in task.action]
        tried = shares_used(task, seen.action, seen.previous) * varied
        caps = np.maximum(_UNTESTED * tried, _NEXT_TO_NOTHING).tolist()
    return tuple(min(cap, 1.0) for cap in caps) if min(caps, default=1) < 1 else ()
