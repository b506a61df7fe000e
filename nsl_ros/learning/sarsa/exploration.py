"""The softmax of equation 21, at a temperature that follows Q and with draws that last."""

import numpy as np

from nsl_ros.learning.sarsa.update import TINY
from nsl_ros.task import Array

_COLDEST = 0.4  # of the gap; boldness adds up to 1
_GAP_BEATS = 100


class Explorer:
    """The best of Q + T·g, for Gumbel noise g, is a draw by softmax, however long g is kept."""

    def __init__(self, persistence: float, beat: int) -> None:
        self._persistence, self._beat = persistence, beat
        self.gap = 0.0  # between the best Q and the worst, as a running mean
        self._noise: Array | None = None

    def begin_episode(self) -> None:
        self._noise = None

    def temperature(self, values: Array, boldness: float, learning: bool) -> float:
        """Follow this state's gap, but no wider one than is usual: there, a slip costs most."""
        own = float(values.max() - values.min())
        if learning:
            self.gap += (own - self.gap) / (_GAP_BEATS * self._beat)
        return (_COLDEST + boldness) * min(own, self.gap) + TINY

    def draw(
        self, values: Array, temperature: float, boldness: float, random: np.random.Generator
    ) -> int:
        lasts = (1 + self._persistence * boldness) * self._beat if self._persistence else 1
        if self._noise is None or random.random() * lasts < 1:
            self._noise = random.gumbel(size=len(values))
        return int((values + temperature * self._noise).argmax())
