"""Acting on a plan: a beam search through the model, judged at its tips by the grid's values."""

import numpy as np

from nsl_ros.learning.planner.actions import action_features, action_set
from nsl_ros.learning.planner.grid import Table
from nsl_ros.learning.planner.plan import Plan
from nsl_ros.task import TERMINAL, Array, Task, Transition, Vector

# The action that is about to be applied is chosen from a finer set than the later ones.
_FIRST_ACTIONS = 25
# The beam is as wide as leads to about this many states at each step.
_TIPS = 48
_UNSURPRISING = 0.2


class Policy:
    def __init__(self, task: Task, plan: Plan, look_ahead: int) -> None:
        self.plan, self._task, self._model = plan, task, plan.model
        self.delay = float(plan.model.delay[0])
        self._discount = float(plan.discount)
        # With one or two variables the grid is so fine that searching adds little.
        self._depth = look_ahead if len(plan.model.coordinates) > 2 else min(look_ahead, 2)
        self._choices = action_set(task, _FIRST_ACTIONS)
        self._features = [action_features(task, each) for each in (self._choices, plan.actions)]
        self._first, self._later = map(plan.model.motion.given, self._features)
        self._offset = plan.model.baseline / (1 - self._discount)
        self._width = max(_TIPS // len(plan.actions), 3)

    def choose(self, state: Vector, previous: Vector, values: Table) -> Vector:
        model = self._model
        now = model.coordinates.of(np.array([state], dtype=float))
        points = self._when_action_arrives(now, previous)
        earned, weight = np.zeros(1), np.ones(1)
        first = np.arange(len(self._choices))
        for depth in range(self._depth):
            arrivals, rewards = model.predict(points, self._later if depth else self._first)
            if depth:
                first = first.repeat(rewards.shape[1])
            earned = (earned[:, None] + weight[:, None] * rewards).ravel()
            weight = weight.repeat(rewards.shape[1])
            if model.has_events:
                judged = model.observed(points, arrivals)
                if self.delay and not depth:
                    # A failure in this very step is worth the exact prediction.
                    moves = model.predict(now, self._first)[0] - now
                    judged = points + (1 - self.delay) * moves
                chance, pay = model.ending(judged, self._features[depth > 0])
                earned += weight * pay
                weight *= 1 - chance
            points, weight = arrivals, weight * self._discount
            if depth == self._depth - 1 or len(points) > self._width:
                scores = earned + weight * self.plan.grid.interpolate(values, points)
                kept = np.argsort(-scores, kind="stable")[: self._width]
                points, first = points[kept], first[kept]
                earned, weight = earned[kept], weight[kept]
        return tuple(self._choices[first[0]].tolist())

    def look_up(self, states: Array) -> tuple[Array, Array]:
        """Return the grid's own values and actions, with no search."""
        plan, points = self.plan, self._model.coordinates.of(states)
        actions = plan.actions[plan.best[plan.grid.nearest(points)]]
        return plan.grid.interpolate(plan.values, points) + self._offset, actions

    def td_error(self, step: Transition) -> float:
        points = self._model.coordinates.of(np.array([step.state, step.next_state], dtype=float))
        before, after = self.plan.grid.interpolate(self.plan.values, points).tolist()
        onward = 0.0 if step.outcome in TERMINAL else self._discount * after
        return float(step.reward - self._model.baseline + onward - before)

    def expects_end(self, step: Transition) -> bool:
        point = self._model.coordinates.of(np.array([step.next_state], dtype=float))
        action = action_features(self._task, np.array([step.action], dtype=float))
        chance, _ = self._model.ending(point, action)
        return bool(chance[0] > _UNSURPRISING)

    def _when_action_arrives(self, point: Array, previous: Vector) -> Array:
        """Predict the state at the end of the delay; from there on, plans need not know of it."""
        model = self._model
        if not self.delay:
            return point
        in_force = action_features(self._task, np.array([previous], dtype=float))
        change = model.motion(np.hstack([model.coordinates.features(point), in_force]))[:, :-1]
        return model.confine(point + self.delay * change)
