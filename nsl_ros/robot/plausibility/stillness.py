"""A strong push must move something."""

import math
from collections.abc import Sequence

from nsl_ros.robot.plausibility.track import Track


class Stillness:
    """Adds up pushes for as long as some readings stand still.

    They stand still while they repeat exactly, or with `within_noise`, while they only jitter.
    """

    def __init__(self, tracks: Sequence[Track], within_noise: bool) -> None:
        self._tracks = tracks
        self._within_noise = within_noise
        self.restart(0.0, 0.0)

    def restart(self, now: float, command: float) -> None:
        self.since = self._time = now
        self.command = command  # in force when the readings came to rest
        self._impulse = self._least = self._greatest = 0.0
        self._sufficed = math.inf
        self._levels = [track.value for track in self._tracks]

    def has_moved(self) -> bool:
        for track, level in zip(self._tracks, self._levels, strict=True):
            if not abs(track.value - level) <= (track.creep if self._within_noise else 0.0):
                return True
        return False

    def unanswered_for(self, now: float, push: float, sufficient: float) -> float:
        """Return how long samples have come since the pushes added up to `sufficient`.

        That is in seconds at full power, and pushes that alternate quickly cancel. `push` has been
        in force since the last call.
        """
        if push:
            self._impulse += push * (now - self._time)
            self._least = min(self._least, self._impulse)
            self._greatest = max(self._greatest, self._impulse)
            if self._greatest - self._least >= sufficient:
                self._sufficed = min(self._sufficed, now)
        self._time = now
        if self._sufficed == math.inf:
            return 0.0
        return max(track.time for track in self._tracks) - self._sufficed
