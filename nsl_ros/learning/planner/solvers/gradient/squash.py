"""From the actor's outputs to allowed actions: one output for each feature of an action."""

from collections.abc import Callable

import numpy as np

from nsl_ros.learning.planner.actions import feature_count, is_unordered
from nsl_ros.learning.planner.regression.polynomial import Floats
from nsl_ros.task import Array, Task

# The log odds between two unordered values, for each unit between their outputs.
_DECISIVE = 3.0
_WHOLE_RANGE = 2.0


def largest_changes(task: Task) -> Array:
    """Return the most by which each feature of an action may change in one step."""
    changes = []
    for action in task.action:
        share = action.max_rate * task.period / (action.high - action.low or 1)
        changes += [1.0] * len(action.values) if is_unordered(action) else [min(share, 1.0)]
    return np.array([_WHOLE_RANGE * share for share in changes])


def position_steps(task: Task) -> Array:
    """Return `largest_changes` for the continuous position targets, and 0 for other features."""
    stepped = [bool(action.position) and not action.values for action in task.action]
    return np.where(np.repeat(stepped, _widths(task)), largest_changes(task), 0.0)


def _widths(task: Task) -> list[int]:
    return [len(action.values) if is_unordered(action) else 1 for action in task.action]


class Squash:
    """An ordered variable is the tanh of its output; an unordered one takes its largest output.

    Where a feature has one of `steps`, that tanh is the share of it by which the last action moves.
    Each action is held for `stride` of the plant's steps.
    """

    def __init__(self, task: Task, steps: Array, stride: int = 1) -> None:
        self.width, widths = feature_count(task), _widths(task)
        self._middle = np.array([(a.high + a.low) / 2 for a in task.action])
        self._half = np.array([(a.high - a.low) / 2 for a in task.action])
        self._low, self._high = np.array([(a.low, a.high) for a in task.action]).T
        self._first = np.cumsum([0, *widths[:-1]])
        self._stepped = steps > 0
        self._gains = np.where(self._stepped, stride * steps, 1).astype(np.float32)
        self.largest = (stride * largest_changes(task)).astype(np.float32)
        self._is_free = not self._stepped.any() and self.largest.min() >= _WHOLE_RANGE
        # For each variable that has a list of values: its place, its outputs, and those values.
        self._listed = [
            (i, slice(first, first + width), np.array(action.values))
            for i, (action, first, width) in enumerate(
                zip(task.action, self._first, widths, strict=True)
            )
            if action.values
        ]

    def actions(self, outputs: Floats, previous: Array) -> Array:
        """Return the actions to ask for. Whoever sends them applies the rate limits."""
        origin = np.where(self._stepped[self._first], previous, self._middle)
        actions: Array = origin + self._half * (self._gains * np.tanh(outputs))[:, self._first]
        for i, own, values in self._listed:
            if own.stop - own.start > 1:
                actions[:, i] = values[outputs[:, own].argmax(axis=1)]
            else:
                actions[:, i] = values[np.abs(actions[:, i, None] - values).argmin(axis=1)]
        return np.minimum(np.maximum(actions, self._low), self._high)

    def differentiate(
        self, outputs: Floats, previous: Floats
    ) -> tuple[Floats, Callable[[Floats], tuple[Floats, Floats | float]]]:
        """Return the features of the actions that follow those with the features `previous`.

        The function takes a gradient at them to those at `outputs` and at `previous`.
        """
        features, through_choice = self._choose(outputs)
        if self._is_free:
            return features, lambda gradient: (through_choice(gradient), 0.0)
        aimed = self._gains * features + self._stepped * previous
        wanted = np.minimum(np.maximum(aimed, -1), 1)
        # A limit has no slope. That of the chord to it still shows which way the output should go.
        passed = self.largest / np.maximum(np.abs(wanted - previous), self.largest)
        kept = 1 - passed + passed * (self._stepped & (aimed == wanted))
        return previous + passed * (wanted - previous), lambda gradient: (
            through_choice(gradient * passed * self._gains),
            gradient * kept,
        )

    def _choose(self, outputs: Floats) -> tuple[Floats, Callable[[Floats], Floats]]:
        """A choice among listed values has no slope, so that of a smooth stand-in is used."""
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
