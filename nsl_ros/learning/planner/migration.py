"""Bringing what an older release saved into today's format."""

import numpy as np

from nsl_ros.learning.learner import Arrays
from nsl_ros.learning.planner.experience import PAST_ACTIONS, Mask
from nsl_ros.learning.planner.saved import named
from nsl_ros.task import Array, Task

# The start of each name in format 1, and what it became. The first that fits holds.
_RENAMED = {
    "plan.model.coordinates.": "plan.coordinates.",
    "plan.model.limits": "plan.dynamics.walls.limits",
    "plan.model.stops": "plan.dynamics.walls.stops",
    "plan.model.noise": "plan.dynamics.noise",
    "plan.model.delay": "plan.dynamics.delay",
    "plan.model.": "plan.objective.",
    "plan.actions": "plan.grid.actions",
    "plan.best": "plan.grid.best",
    "plan.values": "plan.grid.values",
    "plan.curious_values": "plan.grid.curious_values",
    "plan.curious_share": "plan.outlook.curious_share",
    "plan.searching": "plan.outlook.searching",
    "plan.discount": "plan.outlook.discount",
}
_MOTION = "plan.model.motion."


def from_format_1(arrays: Arrays) -> Arrays:
    """Return the same experience and the same policy. Every plan of format 1 was on a grid."""
    if not any(name.startswith("plan.") for name in arrays):
        return arrays
    gone = (_MOTION, "plan.grid.angle")
    kept = {_renamed(name): array for name, array in arrays.items() if not name.startswith(gone)}
    # One network gave each variable's change and then the reward, each from units of its own.
    pays = arrays[f"{_MOTION}weights"][:, -1] != 0
    dynamics = named(change=_part_of_motion(arrays, ~pays, slice(-1)))
    objective = named(
        reward=_part_of_motion(arrays, pays, slice(-1, None)),
        quadratic=named(pairs=np.zeros((0, 2), dtype=np.intp), weights=np.zeros((0, 1))),
    )
    coordinates = named(turning=np.zeros_like(kept["plan.coordinates.angle"]))
    added = named(solver=0, coordinates=coordinates, dynamics=dynamics, objective=objective)
    return {**kept, **named(plan=added)}


def from_format_2(arrays: Arrays, task: Task) -> Arrays:
    """Give each row its past. A plan needs no change: all that format 3 adds to it is optional."""
    rows = {
        name: _with_past(arrays[name], task) for name in ("memory", "backlog") if name in arrays
    }
    return {**arrays, **rows}


def _with_past(rows: Array, task: Task) -> Array:
    """Where thinning has taken the row before, the plant is taken to have been at rest."""
    states, actions = len(task.state), len(task.action)
    if rows.shape[1:] != (2 * states + 2 * actions + 4,):
        return rows  # for the learner to refuse
    state, next_state = rows[:, :states], rows[:, states : 2 * states]
    number = np.arange(len(rows))
    opens = (state != np.roll(next_state, 1, axis=0)).any(axis=1)
    opening = np.maximum.accumulate(number * opens)
    before = [np.maximum(number - age, opening) for age in range(1, PAST_ACTIONS + 1)]
    older = [rows[own, -4 - actions : -4] for own in before]
    return np.hstack([rows[:, :-4], state[before[0]], *older, rows[:, -4:]])


def _renamed(name: str) -> str:
    old = next((start for start in _RENAMED if name.startswith(start)), None)
    name = _RENAMED[old] + name.removeprefix(old) if old else name
    return name.replace(".sharpness", ".inverse_widths")


def _part_of_motion(arrays: Arrays, units: Mask, outputs: slice) -> Arrays:
    return named(
        centres=arrays[f"{_MOTION}centres"][units],
        inverse_widths=arrays[f"{_MOTION}sharpness"][units],
        weights=arrays[f"{_MOTION}weights"][units, outputs],
        trend=arrays[f"{_MOTION}trend"][:, outputs].copy(),
        bias=arrays[f"{_MOTION}bias"][outputs],
    )
