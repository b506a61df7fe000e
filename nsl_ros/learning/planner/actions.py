"""The finite sets of actions that the planner compares, and how an action enters the model."""

import itertools
import math

import numpy as np

from nsl_ros.task import Action, Array, Task, Vector

# A larger set of combinations is sampled.
_MOST_COMBINATIONS = 64


def action_features(task: Task, actions: Array) -> Array:
    """Scale ordered variables to ±1, and give each value of an unordered one its own column."""
    columns = []
    for variable, chosen in zip(task.action, actions.T, strict=True):
        if is_unordered(variable):
            columns += [(chosen == value) * 1.0 for value in variable.values]
        else:
            middle, half = (variable.high + variable.low) / 2, (variable.high - variable.low) / 2
            columns.append((chosen - middle) / (half or 1))
    return np.column_stack(columns)


def feature_count(task: Task) -> int:
    return sum(len(action.values) if is_unordered(action) else 1 for action in task.action)


def action_set(task: Task, wanted: int) -> Array:
    """Return about `wanted` actions that span the allowed ones, the gentlest first.

    No unordered value is left out, nor an ordered variable's ends and middle.
    """
    for levels in range(max(wanted, 3) | 1, 2, -2):
        choices = [_levels(variable, levels) for variable in task.action]
        if math.prod(map(len, choices)) <= wanted:
            break
    if math.prod(map(len, choices)) <= max(wanted, _MOST_COMBINATIONS):
        actions = np.array(list(itertools.product(*choices)))
    else:
        actions = _sample(task, choices)
    effort = np.abs(action_features(task, actions) - action_features(task, np.array([task.rest])))
    return actions[np.argsort(effort.sum(axis=1), kind="stable")]


def random_action(task: Task, random: np.random.Generator, power: float = 1.0) -> Vector:
    """Strong actions are the likelier, since they show the most.

    A continuous variable uses the share `power` of its range, around the middle.
    """
    return tuple(
        variable.values[random.integers(len(variable.values))]
        if variable.values
        else variable.nearest(
            variable.low
            + (variable.high - variable.low) * ((1 - power) / 2 + power * random.beta(0.5, 0.5))
        )
        for variable in task.action
    )


def jitter(task: Task, action: Vector, size: float, random: np.random.Generator) -> Vector:
    """Disturb an action a little, so that its effect can be told from that of the state."""
    wild = random_action(task, random)
    return tuple(
        (other if random.random() < size else value)
        if variable.values
        else variable.nearest(value + size * _stride(variable, task) * random.normal())
        for variable, value, other in zip(task.action, action, wild, strict=True)
    )


def is_unordered(variable: Action) -> bool:
    return not variable.ordered and len(variable.values) > 2


def _stride(variable: Action, task: Task) -> float:
    """Return the width of the range that one step can reach."""
    return min(variable.high - variable.low, 2 * variable.max_rate * task.period)


def _levels(variable: Action, count: int) -> list[float]:
    if is_unordered(variable) or 0 < len(variable.values) <= count:
        return list(variable.values)
    spaced = np.linspace(variable.low, variable.high, count).tolist()
    if variable.low < 0 < variable.high:
        spaced[count // 2] = 0.0
    return sorted({variable.nearest(value) for value in spaced})


def _sample(task: Task, choices: list[list[float]]) -> Array:
    """Stand in for a product that is too large: each variable alone, and a fixed draw of mixes."""
    alone = [
        (*task.rest[:i], value, *task.rest[i + 1 :])
        for i, values in enumerate(choices)
        for value in values
    ]
    random = np.random.default_rng(0)
    mixes = np.column_stack([random.choice(values, _MOST_COMBINATIONS // 2) for values in choices])
    return np.unique(np.vstack([alone, mixes]), axis=0)
