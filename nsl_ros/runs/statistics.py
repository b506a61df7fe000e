"""The intervals that every summary and table reports."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike


def mean_interval(samples: Sequence[float]) -> tuple[float, float]:
    """Return the mean and the half-width of its 95% Student interval; NaN where too few."""
    from scipy.special import stdtrit  # slow to import, and needed only at the end of a run

    count = len(samples)
    if count < 2:
        return (float(samples[0]) if count else math.nan), math.nan
    error = float(np.std(samples, ddof=1)) / math.sqrt(count)
    return float(np.mean(samples)), float(stdtrit(count - 1, 0.975)) * error


def difference_interval(first: ArrayLike, second: ArrayLike) -> tuple[float, float]:
    """Return how far the first mean is above the second, and the half-width by Welch's method."""
    from scipy.special import stdtrit

    samples = np.asarray(first, float), np.asarray(second, float)
    gap, counts = float(samples[0].mean() - samples[1].mean()), np.array([*map(len, samples)])
    if counts.min() < 2:
        return gap, math.nan
    variances = np.array([sample.var(ddof=1) for sample in samples]) / counts
    if not (total := variances.sum()):
        return gap, 0.0
    freedom = 1 / ((variances / total) ** 2 / (counts - 1)).sum()
    return gap, float(stdtrit(freedom, 0.975)) * math.sqrt(total)
