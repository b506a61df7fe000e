"""Decoding is what costs, so of a fast topic only a few messages in each step are decoded."""

import array
import bisect
import collections
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from nsl_ros.recordings.recording import INSTANT, Series
from nsl_ros.task import Array

# Readings this close let a joint's turns be counted, and its jumps be seen.
_LONGEST_STRIDE = 0.025  # s
_MOST_WAITING = 10_000


def stride_for(period: float) -> float:
    """A signal's speed is estimated over half a period."""
    return min(period / 2, _LONGEST_STRIDE)


class Sampler:
    """Keeps each signal's last reading up to each step, and earlier ones a stride apart.

    `read` gives a message's value for each signal, or None where it does not carry that one.
    """

    def __init__(
        self, steps: Array, stride: float, read: Callable[[Any], Sequence[float | None]], count: int
    ) -> None:
        self._steps = [*(steps + INSTANT).tolist(), math.inf]
        self._due = -math.inf
        self._stride = stride
        self._read = read
        self._waiting: collections.deque[tuple[float, Any]] = collections.deque(
            maxlen=_MOST_WAITING
        )
        self._kept = [array.array("d") for _ in range(count)]

    def hear(self, time: float, message: Any) -> None:
        if time > self._due:
            self._pick()
            self._due = self._steps[bisect.bisect_left(self._steps, time)]
        self._waiting.append((time, message))

    def finish(self) -> list[Series]:
        self._pick()
        pairs = [np.array(kept).reshape(-1, 2) for kept in self._kept]
        return [Series(*own[np.argsort(own[:, 0], kind="stable")].T) for own in pairs]

    def _pick(self) -> None:
        wanted_by = [math.inf] * len(self._kept)
        latest_wanted = math.inf
        for time, message in reversed(self._waiting):
            if time <= latest_wanted:
                for index, value in enumerate(self._read(message)):
                    if value is not None and time <= wanted_by[index]:
                        self._kept[index].extend((time, value))
                        wanted_by[index] = time - self._stride
                latest_wanted = max(wanted_by)
        self._waiting.clear()
