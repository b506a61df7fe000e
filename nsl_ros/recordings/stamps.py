"""Which clock the robot moved by.

Commands have no stamps, so messages are ordered by when the recorder heard them, as they are for
the bridge. Stamps matter only where they run at another pace, as a slow simulator's do, or show
that a message was held up.
"""

import numpy as np

from nsl_ros.task import Array

_SAME_PACE = 0.03
_PACES = (1e-3, 1e3)  # outside these, stamps are no clock
_STRETCHES = 20
_FEWEST_STAMPS = 5 * _STRETCHES
_NEIGHBOURHOOD = 1.0  # s
_GAP = 1000.0  # s, put where the stamps go back


class Clock:
    """Converts between the recorder's time and the robot's."""

    def __init__(self, heard: Array, stamps: Array) -> None:
        self.pace = _pace(heard, stamps)
        if self.pace != 1:
            # Of messages that were heard at once or stamped alike, the first stands for all.
            kept = np.r_[True, (np.diff(heard) > 0) & (np.diff(stamps) != 0)]
            self._heard, advances = heard[kept], np.diff(stamps[kept])
            self._robot = np.r_[0.0, np.cumsum(np.where(advances > 0, advances, _GAP))]

    def robot_time(self, heard: Array) -> Array:
        return heard if self.pace == 1 else _converted(heard, self._heard, self._robot, self.pace)

    def recorder_time(self, times: Array) -> Array:
        if self.pace == 1:
            return times
        return _converted(times, self._robot, self._heard, 1 / self.pace)


def held_up(heard: Array, stamps: Array, period: float) -> Array:
    """Return the times at which messages were heard far later than their neighbours were."""
    if len(stamps) < _FEWEST_STAMPS or (np.diff(stamps) <= 0).mean() > 0.01:
        return heard[:0]
    from scipy.ndimage import grey_opening

    lags = heard - stamps
    neighbours = min(int(_NEIGHBOURHOOD / np.median(np.diff(stamps))), len(stamps))
    # A lag that was held up has less on both sides. One where a clock jumped has not.
    delays = lags - grey_opening(lags, max(neighbours, 3))
    late: Array = heard[delays > max(period / 2, 3 * np.median(delays))]
    return late


def _pace(heard: Array, stamps: Array) -> float:
    """Return the stamps' seconds for each of the recorder's, if they are a clock of other pace."""
    if len(stamps) < _FEWEST_STAMPS or (np.diff(stamps) < 0).mean() > 0.01:
        return 1.0
    marks = np.linspace(0, len(stamps) - 1, _STRETCHES + 1).astype(int)
    paces = np.diff(stamps[marks]) / np.maximum(np.diff(heard[marks]), 1e-9)
    low, pace, high = np.quantile(paces, [0.25, 0.5, 0.75])
    differs = high < 1 - _SAME_PACE or low > 1 + _SAME_PACE
    return float(pace) if differs and _PACES[0] < low and high < _PACES[1] else 1.0


def _converted(times: Array, ours: Array, theirs: Array, pace: float) -> Array:
    beyond = times - np.clip(times, ours[0], ours[-1])
    converted: Array = np.interp(times, ours, theirs) + pace * beyond
    return converted
