"""Two-sided Student tests."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import stdtr


def paired_p(first: Sequence[float], second: Sequence[float]) -> float:
    """Return the p-value of equal means, for runs that pair by seed."""
    differences = np.subtract(first, second)
    runs = len(differences)
    return _p_value(differences.mean(), differences.std(ddof=1) / math.sqrt(runs), runs)


def published_p(gap: float, deviation: float, runs: int, published_runs: int) -> float:
    """Return the p-value of a gap from a published mean, whose runs have the same deviation."""
    return _p_value(gap, deviation * math.sqrt(1 / runs + 1 / published_runs), runs)


def _p_value(gap: float, error: float, runs: int) -> float:
    return 2 * float(stdtr(runs - 1, -abs(gap) / error)) if error else float(not gap)
