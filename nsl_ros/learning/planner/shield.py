"""The last check on an action: could the plant still turn back before a limit?

It imagines the action for one step, and then each of a few ways of braking. The action is changed
no more than is needed for one of them to succeed. *Room* is a margin, counted in clearances.
"""

import math

import numpy as np

from nsl_ros.learning.known.program import Program
from nsl_ros.learning.known.terms import known_terms
from nsl_ros.learning.planner.actions import action_features, feature_count
from nsl_ros.learning.planner.objective.known import KnownObjective
from nsl_ros.learning.planner.predictor import Predictor
from nsl_ros.task import Array, Task, Vector

# Braking is followed for this long, in at most this many imagined steps.
_SECONDS, _FEWEST_STEPS, _MOST_STEPS = 0.5, 3, 10
# The shares of the way from the action asked for to a braking one.
_BLENDS = np.linspace(0, 1, 5)[:, None, None]
# If all the ways differ by less room than this, that may be the model's error.
_TELLING = 0.3
_NO_ANSWER = -100.0  # the room where a formula has none
_LEAST_CLEARANCE = 0.02  # of the usual margin


def make_shield(
    allowed: Task, predictor: Predictor, known: KnownObjective | None, drift: Array
) -> "Shield | None":
    """The limits are those of the file in force, which a frozen policy may not have learned on."""
    if not allowed.formulas or feature_count(allowed) != len(allowed.action):
        return None
    hidden = np.flatnonzero(~predictor.readout.faithful[: len(allowed.state)]).tolist()
    terms = known_terms(allowed, hidden=hidden)
    if not terms.limits:
        return None
    if known and known.margins.steps == Program.joined([terms.goal, terms.limits]).steps:
        return Shield(allowed, predictor, terms.limits, known.clearance[known.has_goal :])
    coordinates = predictor.dynamics.coordinates
    places = coordinates.centre + np.array([[-0.5], [0.5]]) * coordinates.radius
    points = (places[:, None] + np.vstack([0 * drift, np.diag(drift)])).reshape(-1, len(drift))
    observations = predictor.readout(points)[:, : len(allowed.state)]
    rows = np.hstack([observations, np.tile(2 * allowed.rest, (len(points), 1))])
    margins = np.nan_to_num(terms.limits(rows)).reshape(2, len(drift) + 1, -1)
    errors = np.linalg.norm(margins[:, 1:] - margins[:, :1], axis=1)
    clearance = np.maximum(errors, _LEAST_CLEARANCE * np.abs(margins[:, 0])).max(axis=0)
    return Shield(allowed, predictor, terms.limits, clearance + 1e-12)


class Shield:
    def __init__(
        self, allowed: Task, predictor: Predictor, limits: Program, clearance: Array
    ) -> None:
        """`allowed` holds the bounds on actions that are in force."""
        self._allowed, self._predictor = allowed, predictor
        self._limits, self._clearance = limits, clearance
        # Under a rate limit a force takes time to reverse. A position target stops at once.
        reversal = max((a.high - a.low) / a.max_rate * (not a.position) for a in allowed.action)
        periods = max(math.ceil((_SECONDS + reversal) / allowed.period), _FEWEST_STEPS)
        self._stride = math.ceil(periods / _MOST_STEPS)
        self._steps = math.ceil(periods / self._stride)
        self._bounds = np.array([(a.low, a.high) for a in allowed.action]).T
        self._rate = np.array([a.max_rate for a in allowed.action]) * allowed.period
        self._listed = [i for i, action in enumerate(allowed.action) if action.values]

    def __call__(self, state: Vector, previous: Vector, action: Vector) -> Vector:
        """`state` is the solvers', in the step in which the action is first felt."""
        dynamics, observed = self._predictor.dynamics, np.array([state])
        point = dynamics.coordinates.of(observed)
        # What the model takes for a constant counts as it is now.
        offset = observed - self._predictor.readout(point)
        before, asked = np.array([previous]), np.array([action])
        # Steps run from one action's taking effect to the next's, where a limit is nearest.
        if late := dynamics.delay[0]:
            point = point + late * (self._step(point, before) - point)
        if self._is_far(point, offset, before, self._toward(asked, before)):
            return action
        brakes = np.vstack([self._allowed.idle(previous), asked])
        brakes = np.vstack([brakes, *self._pushes(brakes[:1], asked)])
        tried = self._blends(before, asked, brakes)
        room = self._least_room(point, offset, before, tried, np.tile(brakes, (len(_BLENDS), 1)))
        # A limit that no action moves, as on a temperature, must not decide among them.
        room = room[:, np.ptp(room, axis=0) > _TELLING].min(axis=1, initial=np.inf)
        # Of those that keep a clearance, the first is the least changed. Else take the safest.
        best = int(np.minimum(room, 1).argmax())
        return action if best < len(brakes) else tuple(tried[best].tolist())

    def _is_far(self, point: Array, offset: Array, before: Array, asked: Array) -> bool:
        """Whether no limit would be reached while braking is followed, at the present pace."""
        points, actions = np.vstack([point, self._step(point, asked)]), np.vstack([before, asked])
        now, then = self._room(points, offset, actions, actions)
        return bool((then - self._steps * self._stride * np.maximum(now - then, 0) > 2).all())

    def _pushes(self, idle: Array, asked: Array) -> list[Array]:
        """Do the opposite of what was asked, or push one variable as far as it goes."""
        alone = np.eye(idle.shape[1], dtype=bool)
        opposite = np.where(asked > idle, *self._bounds)
        return [opposite, *(np.where(alone, bound, idle) for bound in self._bounds)]

    def _blends(self, before: Array, asked: Array, brakes: Array) -> Array:
        """A listed value is sent as it is, and the robot moves to it at its rate."""
        ends = self._toward(brakes, before)
        ends[:, self._listed] = brakes[:, self._listed]
        blends = np.clip((1 - _BLENDS) * asked + _BLENDS * ends, *self._bounds)
        tried: Array = blends.reshape(-1, asked.shape[1])
        for i in self._listed:
            tried[:, i] = [self._allowed.action[i].nearest(x) for x in tried[:, i].tolist()]
        return tried

    def _least_room(
        self, point: Array, offset: Array, before: Array, tried: Array, brakes: Array
    ) -> Array:
        """Follow each way until it has turned from every limit. Doubt grows with each step."""
        points, previous = point.repeat(len(tried), axis=0), before.repeat(len(tried), axis=0)
        action = self._toward(tried, before)
        last = self._room(point, offset, before, before)
        least = np.full((len(tried), len(self._limits)), np.inf)
        nearing = np.ones(least.shape, dtype=bool)
        for step in range(self._steps):
            stride = self._stride if step else 1
            points = points + stride * (self._step(points, action) - points)
            room = self._room(points, offset, action, previous)
            nearing = (room < last) & nearing
            # A limit on position feels a force late, so the first steps count whatever they do.
            counts = nearing.any(axis=1) | (step < 2)
            if not counts.any():
                break
            least[counts] = np.minimum(least, room - (math.sqrt(step + 1) - 1) / 2)[counts]
            last, previous = room, action
            action = self._toward(brakes, action, self._stride)
        rooms: Array = least
        return rooms

    def _room(self, points: Array, offset: Array, actions: Array, previous: Array) -> Array:
        observations = (self._predictor.readout(points) + offset)[:, : len(self._allowed.state)]
        margins = self._limits(np.hstack([observations, actions, previous]))
        room: Array = np.fmax(margins / self._clearance, _NO_ANSWER)
        return room

    def _step(self, points: Array, actions: Array) -> Array:
        features = action_features(self._predictor.task, actions)
        return self._predictor.dynamics.predict(points, features)[0]

    def _toward(self, wanted: Array, before: Array, steps: int = 1) -> Array:
        reached: Array = np.clip(wanted, before - steps * self._rate, before + steps * self._rate)
        return reached
