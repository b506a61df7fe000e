"""The part of a run that its learner did not drive, which says nothing of what it learned."""

import math

import numpy as np

from nsl_ros.runs.folder import ACCOUNT, SavedRun
from nsl_ros.runs.records import Rows


def imported_steps(saved: SavedRun, rows: Rows) -> int:
    """Imported rows come first, and have no latency."""
    if not (saved.path / ACCOUNT).exists():
        return 0
    return int(np.append(np.isfinite(rows["latency"]), True).argmax())


def baseline_steps(saved: SavedRun) -> float:
    """Return the steps within which an episode that starts is the baseline's alone."""
    baseline = saved.settings.baseline
    if baseline.command and not baseline.authority:
        return math.inf
    is_first = baseline.command and not saved.settings.frozen
    return baseline.seconds / saved.task.period if is_first else 0
