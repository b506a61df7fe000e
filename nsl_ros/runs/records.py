"""The rows of transitions.bin."""

import itertools
import math
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nsl_ros.loop.controller_side import Step
from nsl_ros.task import Outcome, Task, Transition, Vector

Rows = NDArray[Any]


class RowFormat:
    """A transition as a fixed number of little-endian doubles."""

    def __init__(self, task: Task) -> None:
        state, action = task.state_names, task.action_names
        # In the order that `pack` gives them. A field with no names is a single number.
        self._fields: dict[str, tuple[str, ...] | None] = {
            **dict.fromkeys(("episode", "step", "time", "reward", "outcome", "latency")),
            "state": state,
            "asked": action,
            "applied": action,
            "next_state": state,
            "previous": action,
            "signals": task.signals,
            "next_signals": task.signals,
        }
        self.dtype = np.dtype(
            [
                (f, "<f8", () if names is None else (len(names),))
                for f, names in self._fields.items()
            ]
        )
        self._pack = struct.Struct(f"<{len(self.columns)}d").pack

    @property
    def columns(self) -> list[str]:
        """A name for each number, such as `state.x`."""
        return [
            column
            for field, names in self._fields.items()
            for column in ([field] if names is None else [f"{field}.{name}" for name in names])
        ]

    def pack(self, episode: int, time: float, step: Step) -> bytes:
        number, (state, applied, reward, after, outcome, previous), asked, latency, *signals = step
        return self._pack(
            episode, number, time, reward, outcome, latency,
            *state, *asked, *applied, *after, *previous, *signals[0], *signals[1],
        )  # fmt: skip

    def read(self, path: Path) -> Rows:
        """Map a file's whole rows as a structured array; this reads nothing yet."""
        count = path.stat().st_size // self.dtype.itemsize if path.exists() else 0
        if not count:
            return np.empty(0, self.dtype)
        return np.memmap(path, self.dtype, mode="r", shape=(count,))


def unpack(rows: Rows) -> Iterator[tuple[int, Step]]:
    """Yield each row's episode and step."""
    for start in range(0, len(rows), 4096):
        block = rows[start : start + 4096]
        for row in zip(*(block[name].tolist() for name in rows.dtype.names or ()), strict=True):
            episode, number, _, reward, outcome, latency = row[:6]
            state, asked, applied, after, previous, signals, next_signals = map(tuple, row[6:])
            moved = Transition(state, applied, reward, after, Outcome(int(outcome)), previous)
            yield int(episode), Step(int(number), moved, asked, latency, signals, next_signals)


def with_next_actions(
    steps: Iterator[tuple[int, Step]],
) -> Iterator[tuple[int, Step, Vector]]:
    """Add the action that followed each step; at an end or a gap, its own stands in."""
    for current, following in itertools.pairwise(itertools.chain(steps, [None])):
        assert current is not None
        episode, step = current
        adjoins = following and following[0] == episode and following[1].number == step.number + 1
        yield episode, step, (following[1] if following and adjoins else step).transition.action


def teaches(transition: Transition) -> bool:
    """Say whether a step may be learned from: it was not aborted, nor taken across a gap."""
    return transition.outcome is not Outcome.ABORTED and not math.isnan(transition.state[0])
