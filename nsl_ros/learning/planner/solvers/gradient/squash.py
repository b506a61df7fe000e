"""From the actor's outputs to allowed actions: one output for each feature of an action."""

from collections.abc import Callable

import numpy as np

from nsl_ros.learning.planner.actions import feature_count, is_unordered
from nsl_ros.learning.planner.regression.polynomial import Floats
from nsl_ros.task import Array, Task

# The log odds between two unordered values, for each unit between their outputs.
_DECISIVE = 3.0


class Squash:
    """An ordered variable is the tanh of its output; an unordered one takes its largest output."""

    def __init__(self, task: Task) -> None:
        self.width = feature_count(task)
        self._middle = np.array([(a.high + a.low) / 2 for a in task.action])
        self._half = np.array([(a.high - a.low) / 2 for a in task.action])
        self._low, self._high = np.array([(a.low, a.high) for a in task.action]).T
        widths = [len(a.values) if is_unordered(a) else 1 for a in task.action]
        self._first = np.cumsum([0, *widths[:-1]])
        # For each variable that has a list of values: its place, its outputs, and those values.
        self._listed = [
            (i, slice(first, first + width), np.array(action.values))
            for i, (action, first, width) in enumerate(
                zip(task.action, self._first, widths, strict=True)
            )
            if action.values
        ]

    def actions(self, outputs: Floats) -> Array:
        actions: Array = self._middle + self._half * np.tanh(outputs[:, self._first])
        for i, own, values in self._listed:
            if own.stop - own.start > 1:
                actions[:, i] = values[outputs[:, own].argmax(axis=1)]
            else:
                actions[:, i] = values[np.abs(actions[:, i, None] - values).argmin(axis=1)]
        return np.minimum(np.maximum(actions, self._low), self._high)

    def differentiate(self, outputs: Floats) -> tuple[Floats, Callable[[Floats], Floats]]:
        """Return the features of actions, and a function from a gradient at them to the outputs.

        A choice among listed values has no slope, so that of a smooth stand-in is used.
        """
        features = np.tanh(outputs)
        slopes, chances = 1 - features * features, []
        for i, own, values in self._listed:
            if own.stop - own.start > 1:
                odds = np.exp(_DECISIVE * (outputs[:, own] - outputs[:, own].max(axis=1)[:, None]))
                features[:, own] = np.eye(len(values))[odds.argmax(axis=1)]
                chances.append((own, odds / odds.sum(axis=1)[:, None]))
            else:
                levels = (values - self._middle[i]) / (self._half[i] or 1)
                features[:, own.start] = levels[np.abs(features[:, own] - levels).argmin(axis=1)]

        def pull_back(gradient: Floats) -> Floats:
            result: Floats = gradient * slopes
            for own, chance in chances:
                mean = np.sum(chance * gradient[:, own], axis=1)[:, None]
                result[:, own] = _DECISIVE * chance * (gradient[:, own] - mean)
            return result

        return features, pull_back
