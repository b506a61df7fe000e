"""Unbroken stretches of a record, and a search in them for a very long delay."""

import math
from collections.abc import Sequence

import numpy as np

from nsl_ros.runs.records import Rows
from nsl_ros.task import Array, Outcome, Task

_LONGEST_SECONDS, _MOST_STEPS = 1.5, 60
_ROWS_PER_TERM = 10
_CLEARLY = 0.6  # the share of its error that a fit may keep under the longer delay


def stretches(rows: Rows) -> list[Rows]:
    """Split rows where an episode ends or a step is missing. A failure may hold a crash."""
    is_sound = ~np.isin(rows["outcome"], (Outcome.FAILURE, Outcome.ABORTED))
    rows = rows[is_sound & np.isfinite(rows["state"]).all(axis=1)]
    breaks = (np.diff(rows["episode"]) != 0) | (np.diff(rows["step"]) != 1)
    return [stretch for stretch in np.split(rows, np.flatnonzero(breaks) + 1) if len(stretch)]


def states_of(stretch: Rows) -> Array:
    return np.vstack([stretch["state"][:1], stretch["next_state"]])


def difference(task: Task, to: Array, start: Array) -> Array:
    angles = [variable.angle for variable in task.state]
    return np.where(angles, (to - start + math.pi) % math.tau - math.pi, to - start)


def delay_beyond(task: Task, parts: Sequence[Rows], known: int) -> int:
    """Return a delay of over `known` periods that explains the motion far better, or else 0.

    Each variable's change is fitted, linearly, to the state and the commands of that long ago.
    """
    longest = int(min(_LONGEST_SECONDS / task.period, _MOST_STEPS, max(map(len, parts)) / 3))
    parts = [part for part in parts if len(part) > longest + 1]
    if longest <= known:
        return 0
    rows = np.concatenate([part[longest + 1 :] for part in parts])
    state, angles = rows["state"], rows["state"][:, [variable.angle for variable in task.state]]
    inputs = np.column_stack([np.ones(len(rows)), state, np.sin(angles), np.cos(angles)])
    if len(rows) < _ROWS_PER_TERM * (inputs.shape[1] + 2 * len(task.action)):
        return 0
    changes = difference(task, rows["next_state"], state)
    sent = [
        np.vstack([part["applied"][longest + 1 - ago : len(part) - ago] for part in parts])
        for ago in range(longest + 2)
    ]
    errors = []
    for delay in range(longest + 1):
        design = np.hstack([inputs, sent[delay], sent[delay + 1]])
        fitted = design @ np.linalg.lstsq(design, changes, rcond=None)[0]
        errors.append(np.std(changes - fitted, axis=0) + 1e-6 * np.std(changes, axis=0) + 1e-30)
    shares = (np.array(errors) / np.min(errors[: known + 1], axis=0)).min(axis=1)
    return int(shares.argmin()) if shares.min() < _CLEARLY else 0
