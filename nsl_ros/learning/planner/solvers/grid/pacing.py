"""Under a rate limit the action in force is part of the state, so each has values of its own."""

import numpy as np

from nsl_ros.task import Array, Task


def rate_steps(task: Task) -> Array | None:
    """Return how far each action may move in a step, if that holds any continuous one back."""
    low, high, rate = np.array([(a.low, a.high, a.max_rate) for a in task.action]).T
    binds = (rate * task.period < high - low).any() and not any(a.values for a in task.action)
    return rate * task.period if binds else None


def chances_of_reaching(actions: Array, steps: Array) -> Array:
    """Return, from each listed action to each, the chance that a move of `steps` gets there.

    A move that falls short of the next listed value gets there now and then, which keeps its pace.
    """
    gaps, spacing = np.abs(actions[:, None] - actions), _spacing(actions)
    is_near = (gaps <= np.maximum(steps, spacing) * (1 + 1e-9)).all(axis=2)
    chances: Array = is_near / np.maximum((gaps / steps).max(axis=2), 1)
    return chances


def blend(listed: Array, actions: Array) -> Array:
    """Return weights, as listed × actions, that interpolate between the listed actions."""
    weights = np.maximum(1 - np.abs(listed[:, None] - actions) / _spacing(listed), 0).prod(axis=2)
    shares: Array = weights / np.maximum(weights.sum(axis=0), 1e-9)
    return shares


def _spacing(actions: Array) -> Array:
    spacing: Array = np.maximum(np.diff(np.sort(actions, axis=0), axis=0).max(axis=0), 1e-12)
    return spacing
