"""Where recorded steps are too thin to learn from, or do not fit the robot's file."""

from collections.abc import Iterator

import numpy as np

from nsl_ros.robot.meaning import Meaning
from nsl_ros.task import Action, Array, Outcome, Task

_SHORT = 20.0  # s
_NARROW = 0.25  # of a range
# A model tells a command's effect from the robot's own motion only by what else the command does.
_LEAST_OWN_SHARE = 0.05
_ROWS_PER_TERM = 5


def findings(
    meaning: Meaning, states: Array, actions: Array, outcomes: Array, bins: int = 20
) -> Iterator[str]:
    task = meaning.task
    if (seconds := len(states) * task.period) < _SHORT:
        yield f"{seconds:.3g} s is little to learn from; a minute is better."
    for index, action in enumerate(task.action):
        others = np.delete(actions, index, axis=1)
        yield from _of_action(action, actions[:, index], _features(task, states), others)
    for variable, values in zip(task.state, states.T, strict=True):
        if not np.ptp(values):
            yield f"{variable.name} never varied from {values[0]:.3g}."
        elif variable.span:
            visited = np.histogram(values, bins, variable.span)[0] > 0
            if visited.mean() <= _NARROW:
                low, high = variable.span
                yield (
                    f"{variable.name} covers only {visited.mean():.0%} of its range, {low:.3g} to "
                    f"{high:.3g}; the model knows nothing of the rest."
                )
    if meaning.goal and not (outcomes == Outcome.GOAL).any():
        yield "It never reaches the goal, so the way there is a guess."


def _of_action(action: Action, values: Array, features: Array, others: Array) -> Iterator[str]:
    name, low, high = action.name, values.min(), values.max()
    limits, width = f"{action.low:g} to {action.high:g}", action.high - action.low
    if high - low <= 1e-6 * width:
        yield f"{name} never varied from {low:.3g}, so nothing is known of what it does."
        return
    if high - low < _NARROW * width:
        yield f"{name} varied only from {low:.3g} to {high:.3g}, of {limits}."
    if (beyond := np.abs(values - values.clip(action.low, action.high)) > 0.01 * width).any():
        yield (
            f"{name} ran from {low:.3g} to {high:.3g}, outside {limits} in {beyond.mean():.0%} of "
            "the steps. Those count as applied in full; the policy keeps to the limits."
        )
    is_free = (values > low) & (values < high)  # saturation hides a linear law
    if _own_share(values[is_free], features[is_free]) < _LEAST_OWN_SHARE:
        yield (
            f"{name} followed from the state, so its effect cannot be told from the robot's own "
            "motion; record with some noise on it."
        )
    elif others.size and _own_share(values, others) < _LEAST_OWN_SHARE:
        yield f"{name} moved with the other commands, so their effects cannot be told apart."


def _features(task: Task, states: Array) -> Array:
    angles = states[:, [variable.angle for variable in task.state]]
    return np.column_stack([states, np.sin(angles), np.cos(angles)])


def _own_share(values: Array, causes: Array) -> float:
    """Return the share of the values' spread that no linear function of the causes explains."""
    if len(values) < _ROWS_PER_TERM * (causes.shape[1] + 1) or not np.ptp(values):
        return 1.0
    causes, values = causes - causes.mean(axis=0), values - values.mean()
    weights = np.linalg.lstsq(causes, values, rcond=None)[0]
    return float(np.std(values - causes @ weights) / np.std(values))
