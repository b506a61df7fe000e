"""A beam search through the model, judged at its tips by the grid's values."""

from typing import NamedTuple

import numpy as np

from nsl_ros.learning.planner.actions import action_features
from nsl_ros.learning.planner.experience import Indices
from nsl_ros.learning.planner.solvers.grid.grid import Grid, Table
from nsl_ros.learning.planner.solvers.grid.pacing import blend, rate_steps
from nsl_ros.learning.planner.solvers.grid.transitions import Options, Transitions
from nsl_ros.learning.planner.solvers.policy import Outlook
from nsl_ros.task import Array, Task, Vector

# The beam is as wide as leads to about this many states at each step.
_TIPS = 48
# On a robot, a jump across an action's whole range costs this share of the rewards' range.
_ROUGHNESS = 0.1


class Start(NamedTuple):
    now: Array
    later: Array  # the point at the end of the delay, after which plans can ignore it
    in_force: Array | None  # the features of that action, if it matters


class Search:
    """Under a rate limit, the actions to try are squeezed into the range that can be reached."""

    def __init__(
        self,
        task: Task,
        gentle: Task | None,
        model: Transitions,
        grid: Grid,
        actions: Array,
        toll: float,
        outlook: Outlook,
        depth: int,
    ) -> None:
        """`actions` are those to try after the first."""
        self._model, self._grid, self._discount, self._depth = model, grid, outlook.discount, depth
        self._toll = toll
        self._later = model.options(action_features(task, actions))
        self._width = max(_TIPS // len(actions), 3)
        self._price = _ROUGHNESS / 4 * np.ptp(model.objective.reward_range) if gentle else 0.0
        self._steps = rate_steps(gentle) if gentle else None
        if gentle and self._steps is not None:
            self._range = np.array([(a.low, a.high) for a in gentle.action]).T
            self._feature_range = action_features(task, self._range)
            self._feature_steps = self._steps / [(a.high - a.low) / 2 or 1 for a in task.action]

    def reached(self, action: Array, previous: Vector) -> Vector:
        """Return what a first action stands for, after `previous`."""
        if self._steps is not None:
            action = _squeezed(action, np.array(previous), self._range, self._steps)
        return tuple(action.tolist())

    def __call__(
        self, start: Start, first: Options, values: Table, tail: Indices | None = None
    ) -> tuple[Indices, Array]:
        """Return paths, as the numbers of their actions, and their scores, the best first.

        With a `tail`, each first action goes on as that path does, and they stay in their order.
        """
        model, (now, points, previous) = self._model, start
        earned, weight, paths = np.zeros(1), np.ones(1), np.zeros((1, self._depth), dtype=np.intp)
        for depth in range(self._depth):
            options = self._later if depth else first
            count = len(options.features)
            actions, arrivals, rewards = self._try(points, options, previous)
            if self._price and previous is not None and not depth:
                rewards = rewards - self._price * np.sum((actions - previous) ** 2, axis=1)
            weight = weight.repeat(count)
            earned = earned.repeat(count) + weight * rewards
            if model.objective.has_events:
                judged = model.observed(points, arrivals)
                if (delay := model.judged_earlier) and not depth:
                    # A failure in this very step is worth the exact prediction.
                    judged = points + (1 - delay) * (self._try(now, options, previous)[1] - now)
                chance, pay = model.objective.ending(judged, actions)
                earned += weight * pay
                weight *= 1 - chance
            weight *= self._discount
            kept, is_last = np.arange(len(arrivals)), depth == self._depth - 1
            if is_last or (tail is None and len(kept) > self._width):
                onward = self._grid.interpolate(values, arrivals)
                if onward.ndim > 1:
                    onward = (
                        onward
                        * blend(
                            self._later.features,
                            np.resize(actions, (len(arrivals), actions.shape[1])),
                        )
                    ).sum(axis=0)
                scores = earned + weight * (onward - self._toll * self._grid.overshoot(arrivals))
                if tail is None:
                    kept = np.argsort(-scores, kind="stable")[: self._width]
            if tail is not None and depth:
                kept = kept[tail[depth] :: count]
            points, earned, weight = arrivals[kept], earned[kept], weight[kept]
            previous = None if previous is None else actions[kept % len(actions)]
            paths = paths[kept // count]
            paths[:, depth] = kept % count
        return paths, scores[kept]

    def _try(
        self, points: Array, options: Options, previous: Array | None
    ) -> tuple[Array, Array, Array]:
        """Return the actions' features, which may repeat for each point, and what they lead to."""
        if self._steps is None or previous is None:
            return options.features, *self._model.predict(points, options, previous)
        count, wanted = len(options.features), np.tile(options.features, (len(points), 1))
        points, previous = points.repeat(count, axis=0), previous.repeat(count, axis=0)
        actions = _squeezed(wanted, previous, self._feature_range, self._feature_steps)
        return actions, *self._model.predict_each(points, actions, previous)


def _squeezed(actions: Array, previous: Array, bounds: Array, steps: Array) -> Array:
    low, high = (np.clip(previous + side * steps, *bounds) for side in (-1, 1))
    squeezed: Array = low + (high - low) * (actions - bounds[0]) / np.maximum(
        bounds[1] - bounds[0], 1e-300
    )
    return squeezed
