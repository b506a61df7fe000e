"""The softmax policy, equation 21. Plain Python beats numpy on a handful of actions."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from math import exp


def odds(values: Sequence[float], temperature: float) -> list[float]:
    """Return weights in proportion to exp(value / temperature); at 0, the best values share all."""
    best = max(values)
    if temperature <= 0:
        return [float(value == best) for value in values]
    return [exp((value - best) / temperature) for value in values]


def draw(values: Sequence[float], temperature: float, uniform: float) -> int:
    """Turn a uniform number in [0, 1) into an index, drawn by softmax."""
    totals = list(accumulate(odds(values, temperature)))
    return bisect_right(totals, uniform * totals[-1])
