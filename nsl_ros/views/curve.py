"""The learning curve: its numbers, and its drawing beside the plant."""

import itertools
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nsl_ros.runs.episode_table import Episode
from nsl_ros.task import Array, Outcome
from nsl_ros.views import palette
from nsl_ros.views.chart import Chart
from nsl_ros.views.plane import round_range, tame
from nsl_ros.views.shapes import Drawing, Kind, Y, label, shape

_CHART = Chart(5.2, 0.72)
_MOST_DOTS = 250


class Curve(NamedTuple):
    """A column for each of `Episode`'s fields. An aborted episode's return means nothing."""

    numbers: Array
    steps: Array
    returns: Array
    outcomes: Array
    total_steps: Array

    @classmethod
    def of(cls, episodes: Iterable[Episode]) -> "Curve":
        whole = (episode for episode in episodes if episode.outcome is not Outcome.ABORTED)
        numbers = np.fromiter(itertools.chain.from_iterable(whole), float)
        return cls(*tame(numbers.reshape(-1, len(cls._fields))).T)


def spread(count: int, most: int) -> NDArray[np.int_]:
    """Return evenly spaced indices, with the first and the last among them."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def window(count: int) -> int:
    """Return how many episodes a running mean takes in."""
    return max(min(count // 5, 10), count // 50, 1)


def running_mean(values: Array, count: int | None = None) -> Array:
    sums = np.concatenate([[0.0], np.cumsum(values)])
    ends = np.arange(1, len(sums))
    starts = np.maximum(ends - (count or window(len(values))), 0)
    means: Array = (sums[ends] - sums[starts]) / (ends - starts)
    return means


def draw_curve(curve: Curve) -> Drawing:
    if not len(curve.numbers):
        empty = _CHART.frame(("", "episode", ""), ("", "return", ""))
        return {**empty, "note": label("no episode has finished yet", (0, -0.02, 0.17))}
    last = max(round_range(np.array([0, curve.numbers[-1]]))[1], 10)
    low, high = round_range(curve.returns)
    kept = spread(len(curve.numbers), _MOST_DOTS)

    def points(returns: Array) -> Array:
        shares = [curve.numbers[kept] / last, (returns[kept] - low) / (high - low)]
        return _CHART.at(np.column_stack(shares))

    colours = [palette.OUTCOMES.get(Outcome(int(o)), palette.MUTED) for o in curve.outcomes[kept]]
    means = points(running_mean(curve.returns))
    return {
        **_CHART.frame(("0", "episode", f"{last:,.0f}"), (f"{low:.6g}", "return", f"{high:.6g}")),
        "episodes": shape(Kind.DOTS, points(curve.returns), np.array(colours), 0.036),
        "mean": shape(Kind.LINE, means - 0.025 * Y, palette.TRAIL, 0.016),
    }
