"""Transitions as rows of numbers, in the order of time: gathering, reading and thinning them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nsl_ros.task import TERMINAL, Array, Outcome, Task, Transition, Vector

Mask = NDArray[np.bool_]
Indices = NDArray[np.intp]

# The value of `inherited` for which predictions are made.
OWN_RUN = np.zeros((1, 1))

# A row holds this many actions from before the one in force, so that thinning loses no history.
PAST_ACTIONS = 8

_FIRST_CAPACITY = 256
# Thinning compares rows within about this many cells of the state space.
_CELLS = 20_000
_REWARD_BINS = 4
# A reading is a glitch this many times the range of nearly all the others away from them.
_WILD, _FEWEST_READINGS = 10, 20


class Past(NamedTuple):
    """What came before a state and the action in force."""

    earlier: Vector  # the state
    older: Vector  # the actions, one after another, the newest first

    @classmethod
    def at_rest(cls, state: Vector, previous: Vector) -> "Past":
        return cls(state, previous * PAST_ACTIONS)

    def after(self, state: Vector, previous: Vector) -> "Past":
        return Past(state, previous + self.older[: -len(previous)])


class Experience(NamedTuple):
    """The columns of some rows. The last two are 1 or 0."""

    state: Array
    next_state: Array
    action: Array
    previous: Array
    earlier: Array  # these two are the `Past`
    older: Array
    reward: Array
    outcome: Array
    first: Array  # of its episode
    inherited: Array  # from another run

    @classmethod
    def of(cls, rows: Array, task: Task) -> "Experience":
        states, actions = len(task.state), len(task.action)
        edges = np.cumsum([states, states, actions, actions, states, PAST_ACTIONS * actions])
        *vectors, rest = np.split(rows, edges, axis=1)
        return cls(*vectors, *rest.T)

    @property
    def sent(self) -> Array:
        """Each row's action and those before it, as rows × age × variables."""
        actions = np.hstack([self.action, self.previous, self.older])
        return actions.reshape(len(actions), PAST_ACTIONS + 2, self.action.shape[1])

    @property
    def ended(self) -> Mask:
        return np.isin(self.outcome, list(TERMINAL))

    @property
    def continues(self) -> Mask:
        """Mark each row that takes up where the one before left off; the others open a sequence."""
        linked = (self.state[1:] == self.next_state[:-1]).all(axis=1)
        return np.concatenate([[False], linked])


def row_width(task: Task) -> int:
    return 3 * len(task.state) + (2 + PAST_ACTIONS) * len(task.action) + 4


class RowWriter:
    """Turns transitions, given in order, into rows."""

    def __init__(self) -> None:
        self._state: Vector | None = None
        self._answer: Vector = ()
        self._past = Past((), ())

    def earlier(self, step: Transition) -> Vector:
        """Return the state before this step's, for a step whose row is yet to be written."""
        return self._past.earlier if step.state == self._state else step.state

    def row(self, step: Transition, next_action: Vector) -> tuple[float, ...]:
        first = step.state != self._state
        # A robot's guard brakes during a failing step. What led to the failure is the answer.
        action = self._answer if step.outcome == Outcome.FAILURE and not first else step.action
        self._state, self._answer = None if step.outcome else step.next_state, next_action
        past = Past.at_rest(step.state, step.previous) if first else self._past
        self._past = past.after(step.state, step.previous)
        vectors = (*step.state, *step.next_state, *action, *step.previous)
        return (*vectors, *past.earlier, *past.older, step.reward, step.outcome, first, 0.0)


def as_inherited(rows: Array) -> Array:
    return np.column_stack([rows[:, :-1], np.ones(len(rows))])


class Backlog:
    """The rows that no plan has taken in yet. A view that it has handed out never changes."""

    def __init__(self, rows: Array) -> None:
        self._buffer, self._count = rows, len(rows)

    def __len__(self) -> int:
        return self._count

    @property
    def rows(self) -> Array:
        return self._buffer[: self._count]

    def append(self, row: tuple[float, ...]) -> None:
        if self._count == len(self._buffer):
            grown = np.empty((max(2 * self._count, _FIRST_CAPACITY), len(row)))
            grown[: self._count] = self._buffer
            self._buffer = grown
        self._buffer[self._count] = row
        self._count += 1


def without_glitches(rows: Array, task: Task) -> Array:
    """Leave out readings so wild that every real one would fall in one cell of the grid.

    An end is too rare to lose, so there the reading before the step stands in for a wild one.
    """
    rows = rows.copy()
    seen = Experience.of(rows, task)
    kept, ended = np.ones(len(rows), dtype=bool), seen.ended
    for earlier, before, after in zip(seen.earlier.T, seen.state.T, seen.next_state.T, strict=True):
        distinct = np.unique([before, after])
        if len(distinct) >= _FEWEST_READINGS:
            few = len(distinct) // 100 + 1
            low, high = distinct[few], distinct[-1 - few]
            readings = np.stack([before, after, earlier])
            wild = np.abs(readings - (low + high) / 2) > _WILD * (high - low)
            np.copyto(earlier, before, where=wild[2])
            np.copyto(after, before, where=wild[1] & ended)
            kept &= ~wild[0] & (~wild[1] | ended)
    tame: Array = rows[kept]
    return tame


def crowding(points: Array, kinds: Array, cells: float) -> Indices:
    """Count, for each point, the later ones of the same kind in the same cell."""
    low, span = points.min(axis=0), np.ptp(points, axis=0)
    bins = np.ceil(cells ** (1 / points.shape[1]))
    keys = np.column_stack([np.floor((points - low) / np.where(span, span, 1) * bins), kinds])
    order = np.lexsort((-np.arange(len(keys)), *keys.T))
    place = np.arange(len(keys))
    opens_cell = np.r_[True, np.diff(keys[order], axis=0).any(axis=1)]
    counts = np.empty_like(place)
    counts[order] = place - np.maximum.accumulate(place * opens_cell)
    return counts


def thin(rows: Array, task: Task, most: int, random: np.random.Generator) -> Array:
    """Keep at most `most` rows, in order: starts, ends and rare places first, then the newest."""
    if len(rows) <= most:
        return rows
    seen = Experience.of(rows, task)
    pay = np.floor((seen.reward - seen.reward.min()) / (np.ptp(seen.reward) or 1) * _REWARD_BINS)
    kinds = np.column_stack([pay, seen.ended, seen.inherited])
    rank = crowding(seen.state, kinds, _CELLS) + random.random(len(rows))
    # Another run's rows give way to this one's, wherever they lie.
    rank = (rank + 1) * (1 + seen.inherited)
    for special in (seen.first, *(seen.outcome == outcome for outcome in TERMINAL)):
        rank[np.flatnonzero(special)[-most // 20 :]] = 0
    return rows[np.sort(np.argsort(rank, kind="stable")[:most])]
