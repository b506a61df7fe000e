"""A soft start: the share of its commands' range that a robot's learner may use so far."""

import dataclasses
import math

import numpy as np

from nsl_ros.task import Action, Array, Task, Vector

FIRST_SHARE = 0.3
# A learner with no model to judge by keeps that share for a second, then reaches full power.
SOFT_SECONDS, _RAMP_SECONDS = 1.0, 4.0


def share_by_time(task: Task, steps: int) -> float:
    """Return the share that a learner with no model may use after this many steps."""
    ramp = (steps * task.period - SOFT_SECONDS) / _RAMP_SECONDS
    return min(FIRST_SHARE + (1 - FIRST_SHARE) * max(ramp, 0), 1) if task.is_robot else 1.0


def narrowed(task: Task, share: float | Vector) -> Task:
    """Return the task with each command kept near its safe value, and each position's rate cut."""
    shares = np.broadcast_to(share, len(task.action)).tolist()
    if min(shares) >= 1:
        return task
    return dataclasses.replace(task, action=tuple(map(_narrowed, task.action, shares)))


def shares_used(task: Task, actions: Array, previous: Array) -> Array:
    """Return the least share that would have allowed all the rows, for each action."""
    shares = []
    for own, now, before in zip(task.action, actions.T, previous.T, strict=True):
        rest = own.nearest(own.safe)
        room = np.where(now > rest, own.high - rest, rest - own.low)
        if own.position:
            used = np.abs(now - before) / (own.max_rate * task.period)
        else:
            used = np.abs(now - rest) / np.where(room > 0, room, np.inf)
        shares.append(used.max(initial=0))
    return np.array(shares)


def confine(task: Task, action: Vector, previous: Vector) -> Vector:
    """Return the nearest action that a task allows after `previous`, by value and by rate."""
    allowed = [own.nearest(x) for own, x in zip(task.action, action, strict=True)]
    reached = task.reachable(allowed, previous, task.period)
    # The robot itself takes a command from one listed value to the next, at its rate.
    return tuple(
        wanted if own.values else own.nearest(x)
        for own, wanted, x in zip(task.action, allowed, reached, strict=True)
    )


def _narrowed(action: Action, share: float) -> Action:
    if action.position:
        return dataclasses.replace(action, max_rate=share * action.max_rate)
    if share >= 1 or not action.ordered:
        return action
    rest = action.nearest(action.safe)
    low, high = (rest + share * (end - rest) for end in (action.low, action.high))
    if action.values:
        # The gentlest value on each side stays, or nothing would ever move.
        low = min(low, max((x for x in action.values if x < rest), default=math.inf))
        high = max(high, min((x for x in action.values if x > rest), default=-math.inf))
    values = tuple(x for x in action.values if low <= x <= high)
    return dataclasses.replace(
        action, low=min(values, default=low), high=max(values, default=high), values=values
    )
