"""The last check on an action: could the plant still turn back before a limit?

It imagines the action for one step, and then each of a few ways of braking. The action is changed
no more than is needed for one of them to succeed.
"""

import math

import numpy as np

from nsl_ros.learning.planner.model.dynamics import Dynamics
from nsl_ros.learning.planner.objective.known import KnownObjective
from nsl_ros.task import Array, Task, Vector

# Braking is followed for this long, in at most this many imagined steps.
_SECONDS, _FEWEST_STEPS, _MOST_STEPS = 0.5, 3, 10
# The shares of the way from the action asked for to a braking one.
_BLENDS = np.linspace(0, 1, 5)[:, None, None]


class Shield:
    def __init__(self, allowed: Task, dynamics: Dynamics, known: KnownObjective) -> None:
        """`allowed` holds the limits on actions that are in force."""
        self._dynamics, self._known = dynamics, known
        self._middle, self._half = known.action_scale
        # Under a rate limit a force takes time to reverse. A position target stops at once.
        reversal = max((a.high - a.low) / a.max_rate * (not a.position) for a in allowed.action)
        periods = max(math.ceil((_SECONDS + reversal) / allowed.period), _FEWEST_STEPS)
        self._stride = math.ceil(periods / _MOST_STEPS)
        self._steps = math.ceil(periods / self._stride)
        self._bounds = self._features([(a.low, a.high) for a in allowed.action], transposed=True)
        self._rate = np.array([a.max_rate for a in allowed.action]) * allowed.period / self._half
        self._allowed = allowed

    def __call__(self, state: Vector, previous: Vector, action: Vector) -> Vector:
        """`state` is the solvers', in the step in which the action is first felt."""
        point = self._known.readout.coordinates.of(np.array([state]))
        before, asked = self._features([previous]), self._features([action])
        # Steps run from one action's taking effect to the next's, where a limit is nearest.
        if late := self._dynamics.delay[0]:
            point = point + late * (self._dynamics.predict(point, before)[0] - point)
        if self._is_far(point, before, asked):
            return action
        brakes = self._brakes(before, asked)
        first = (1 - _BLENDS) * asked + _BLENDS * self._toward(brakes, before)
        first = first.reshape(-1, asked.shape[1])
        room = self._least_room(point, before, first, np.tile(brakes, (len(_BLENDS), 1)))
        # Among those that keep a clearance the first is the least changed. Else take the safest.
        best = int(np.minimum(room, 1).argmax())
        if best < len(brakes):
            return action
        values = (self._middle + self._half * first[best]).tolist()
        return tuple(own.nearest(x) for own, x in zip(self._allowed.action, values, strict=True))

    def _is_far(self, point: Array, before: Array, asked: Array) -> bool:
        """Whether no limit would be reached while braking is followed, at the present pace."""
        points = np.vstack([point, self._dynamics.predict(point, asked)[0]])
        now, then = self._known.room(self._known.inputs(points, np.vstack([before, asked])))
        return bool((then - self._steps * self._stride * np.maximum(now - then, 0) > 2).all())

    def _brakes(self, before: Array, asked: Array) -> Array:
        """Do nothing, go on, do the opposite, or push one variable as far as it goes."""
        previous = tuple((self._middle + self._half * before[0]).tolist())
        idle = self._features([self._allowed.idle(previous)])
        alone = np.eye(idle.shape[1], dtype=bool)
        pushes = [np.where(alone, bound, idle) for bound in self._bounds]
        opposite = np.where(asked > idle, *self._bounds)
        return np.vstack([idle, asked, opposite, *pushes])

    def _least_room(self, point: Array, before: Array, action: Array, brakes: Array) -> Array:
        """Follow each way until it turns from the nearest limit. Doubt grows with each step."""
        points, previous = point.repeat(len(action), axis=0), before.repeat(len(action), axis=0)
        least, last = np.full(len(action), np.inf), np.full(len(action), np.inf)
        closing = np.ones(len(action), dtype=bool)
        for step in range(self._steps):
            stride = self._stride if step else 1
            points = points + stride * (self._dynamics.predict(points, action)[0] - points)
            room = self._known.room(self._known.inputs(points, action, previous)).min(axis=1)
            # A limit on position feels a force late, so the first steps count whatever they do.
            closing &= (room < last) | (step < 2)
            if not closing.any():
                break
            least[closing] = np.minimum(least, room - (math.sqrt(step + 1) - 1) / 2)[closing]
            last, previous = room, action
            action = self._toward(brakes, action, self._stride)
        return least

    def _toward(self, wanted: Array, before: Array, steps: int = 1) -> Array:
        reached: Array = np.clip(wanted, before - steps * self._rate, before + steps * self._rate)
        return reached

    def _features(self, actions: object, transposed: bool = False) -> Array:
        values = np.array(actions, dtype=float)
        features: Array = ((values.T if transposed else values) - self._middle) / self._half
        return features
