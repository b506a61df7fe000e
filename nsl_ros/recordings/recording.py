"""What a bag and a table both give."""

import dataclasses
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nsl_ros.task import Array

# Times that differ by less than this are the same, but for rounding.
INSTANT = 1e-6  # s


class Series(NamedTuple):
    """Values at rising times, in seconds."""

    times: Array
    values: Array


@dataclasses.dataclass(frozen=True)
class Recording:
    # A row of all the actions, from each message's time on. NaN is a command that is not known.
    commands: Series
    # When any signal was heard.
    heard: Array
    # Given the times of the steps, return each signal's readings: at least those that they need.
    sample: Callable[[Array], list[Series]]
    # For the user: what was read, and what was odd about it.
    notes: list[str]
    # A trajectory's last target stands, however long no other comes.
    commands_last: bool = False


class Timeline:
    """Where a clock starts again, as after a simulator's reset, this goes on after a gap."""

    _DISORDER = 0.1  # s; a recorder's threads may swap messages that are this close
    _GAP = 1000.0

    def __init__(self) -> None:
        self.restarts = 0
        self._offset = 0.0
        self._latest: dict[str, float] = {}

    def place(self, source: str, time: float) -> float:
        """Return a time that is no earlier than the last from the same source."""
        time += self._offset
        latest = self._latest.get(source, time)
        if time < latest - self._DISORDER:
            later = max(self._latest.values()) + self._GAP
            self._offset += later - time
            self._latest.clear()
            self.restarts += 1
            time = later
        elif time < latest:
            time = latest
        self._latest[source] = time
        return time

    @property
    def notes(self) -> list[str]:
        count = f"{self.restarts:,} time{'s' * (self.restarts > 1)}"
        return [f"Its clock goes back {count}; each counts as a pause."] if self.restarts else []


def usual_interval(times: Array, longest: float) -> float:
    """Return how far apart samples are most of the time, which for bursts is between bursts."""
    intervals = np.sort(np.diff(times))
    intervals = intervals[intervals <= longest + INSTANT]
    if not len(intervals):
        return 0.0
    covered = np.cumsum(intervals)
    return float(intervals[np.searchsorted(covered, covered[-1] / 2)])
