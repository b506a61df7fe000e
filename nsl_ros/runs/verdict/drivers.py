"""The part of a run that its learner did not drive, which says nothing of what it learned."""

import math

import numpy as np

from nsl_ros.learning.baseline.trial import TOTALS
from nsl_ros.runs.folder import ACCOUNT, SavedRun
from nsl_ros.runs.records import Rows


def imported_steps(saved: SavedRun, rows: Rows) -> int:
    """Imported rows come first, and have no latency."""
    if not (saved.path / ACCOUNT).exists():
        return 0
    return int(np.append(np.isfinite(rows["latency"]), True).argmax())


def baseline_steps(saved: SavedRun) -> float:
    """Return how many steps the baseline has driven alone."""
    baseline, arrays = saved.settings.baseline, saved.checkpoint.latest.arrays
    if baseline.command and not baseline.authority:
        return math.inf
    return float(arrays[TOTALS][0]) if TOTALS in arrays and not saved.settings.frozen else 0
