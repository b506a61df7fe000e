"""The interval that every summary and table reports."""

import math
from collections.abc import Sequence

import numpy as np


def mean_interval(samples: Sequence[float]) -> tuple[float, float]:
    """Return the mean and the half-width of its 95% Student interval; NaN where too few."""
    from scipy.special import stdtrit  # slow to import, and needed only at the end of a run

    count = len(samples)
    if count < 2:
        return (float(samples[0]) if count else math.nan), math.nan
    error = float(np.std(samples, ddof=1)) / math.sqrt(count)
    return float(np.mean(samples)), float(stdtrit(count - 1, 0.975)) * error
