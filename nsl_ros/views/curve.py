"""The learning curve: its numbers, and its drawing beside the plant."""

import itertools
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nsl_ros.runs.episode_table import Episode, whole
from nsl_ros.task import Array, Outcome
from nsl_ros.views import palette
from nsl_ros.views.chart import Chart
from nsl_ros.views.plane import round_range, tame
from nsl_ros.views.shapes import Drawing, Kind, Y, label, shape

_CHART = Chart(5.2, 0.72)
_MOST_DOTS = 250


class Curve(NamedTuple):
    """A column for each field of the whole episodes, and one that is 1 for a success."""

    numbers: Array
    steps: Array
    returns: Array
    outcomes: Array
    total_steps: Array
    successes: Array

    @classmethod
    def of(cls, episodes: Iterable[Episode], successes: Iterable[bool] = ()) -> "Curve":
        """`successes` are the verdict's. Beyond them, only a goal is one."""
        numbers = np.fromiter(itertools.chain.from_iterable(whole(episodes)), float)
        columns = tame(numbers.reshape(-1, len(Episode._fields))).T
        curve = cls._make([*columns, np.zeros(columns.shape[1])])
        judged = np.fromiter(successes, float)[: len(curve.numbers)]
        goals = curve.outcomes[len(judged) :] == Outcome.GOAL
        return curve._replace(successes=np.append(judged, goals))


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

    failed, succeeded = curve.outcomes[kept, None] == Outcome.FAILURE, curve.successes[kept, None]
    colours = np.where(succeeded, palette.GOAL, np.where(failed, palette.DANGER, palette.MUTED))
    means = points(running_mean(curve.returns))
    return {
        **_CHART.frame(("0", "episode", f"{last:,.0f}"), (f"{low:.6g}", "return", f"{high:.6g}")),
        "episodes": shape(Kind.DOTS, points(curve.returns), colours, 0.036),
        "mean": shape(Kind.LINE, means - 0.025 * Y, palette.TRAIL, 0.016),
    }
