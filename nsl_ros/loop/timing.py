"""How quickly the loop closes, in constant memory."""

import bisect
import itertools
import math

_BINS_PER_DECADE = 50
_LEAST = 1e-6  # s
_BINS = 9 * _BINS_PER_DECADE


class Timing:
    """Counts a plant's steps, and the time from each state to its answer."""

    def __init__(self) -> None:
        self.steps = 0
        self.missed = 0
        self.worst = 0.0
        self._counts = [0] * _BINS
        self._asked_at: float | None = None

    def asked(self, now: float, needs_answer: bool = True) -> None:
        """A new state went out. One before it that is still unanswered has missed its deadline."""
        self.missed += self._asked_at is not None
        self.steps += needs_answer
        self._asked_at = now if needs_answer else None

    def answered(self, now: float) -> None:
        if self._asked_at is not None:
            latency, self._asked_at = max(now - self._asked_at, _LEAST), None
            self.worst = max(self.worst, latency)
            self._counts[min(int(_BINS_PER_DECADE * math.log10(latency / _LEAST)), _BINS - 1)] += 1

    def quantile(self, share: float) -> float:
        """Return a latency of the answers that came in time, to within 3%."""
        totals = list(itertools.accumulate(self._counts))
        if not totals[-1]:
            return math.nan
        index = bisect.bisect_left(totals, share * totals[-1])
        return min(_LEAST * math.pow(10, (index + 0.5) / _BINS_PER_DECADE), self.worst)
