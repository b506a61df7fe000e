"""The softmax policy, equation 21. Plain Python beats numpy on a handful of actions."""

from bisect import bisect_right
from collections.abc import Sequence
from math import exp


def running_odds(values: Sequence[float], temperature: float) -> list[float]:
    """Sum weights in proportion to exp(value / temperature); at 0, the best values share all."""
    best, total, totals = max(values), 0.0, []
    for value in values:
        if value == best:
            total += 1.0
        elif temperature > 0:
            total += exp((value - best) / temperature)
        totals.append(total)
    return totals


def draw(values: Sequence[float], temperature: float, uniform: float) -> int:
    """Turn a uniform number in [0, 1) into an index, drawn by softmax."""
    totals = running_odds(values, temperature)
    return bisect_right(totals, uniform * totals[-1])
