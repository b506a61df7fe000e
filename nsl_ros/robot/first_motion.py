"""Which way each signal first moved after a push, judged against the time before the push."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nsl_ros.task import Array

_CLEAR = 2.0  # times the most that a signal moved by itself in as long
# These count samples.
_SMOOTHING = (3, 10)  # for a quick response, and for one that is deep in noise
_LASTING = 4  # which one wild sample cannot fill
FEWEST_SAMPLES = max(_SMOOTHING) + 2


def first_changes(quiet: Array, pushed: Array, resolutions: Array, sways: bool) -> Array:
    """Return each column's first clear change in `pushed`, which follows `quiet`; or else 0."""
    series = np.vstack([quiet, pushed])
    views = [_smoothed(series, width) for width in _SMOOTHING]
    # Each is the change since the push, and the most that came about by itself in as long.
    comparisons = [_against_drift(view, len(pushed)) for view in views]
    if sways:
        comparisons.append(_against_swing(views[-1], len(pushed)))
    changes = np.zeros(series.shape[1])
    for change, unforced in comparisons:
        changes = np.where(changes, changes, _first_clear(change, unforced + resolutions / 2))
    return changes


def _smoothed(series: Array, width: int) -> Array:
    smoothed: Array = sliding_window_view(series, width, axis=0).mean(axis=2)
    return smoothed


def _against_drift(series: Array, pushed: int) -> tuple[Array, Array]:
    calm = series[:-pushed]
    lags = np.minimum(np.arange(pushed) + max(_SMOOTHING) // 2, len(calm) - 1)
    drift = np.array([np.abs(calm[lag:] - calm[:-lag]).max(axis=0) for lag in lags])
    return series[-pushed:] - calm[-1], np.maximum.accumulate(drift)


def _against_swing(series: Array, pushed: int) -> tuple[Array, Array]:
    """Two earlier values predict a swing of any size, so compare what they leave unexplained."""
    lag = 2 * pushed // 5
    now, before, earlier = series[2 * lag :], series[lag:-lag], series[: -2 * lag]
    errors = np.empty_like(now)
    for column in range(series.shape[1]):
        past = np.column_stack([before[:, column], earlier[:, column], np.ones(len(now))])
        weights = np.linalg.lstsq(past[:-pushed], now[:-pushed, column], rcond=None)[0]
        errors[:, column] = now[:, column] - past @ weights
    return errors[-pushed:], np.abs(errors[:-pushed]).max(axis=0)


def _first_clear(changes: Array, bound: Array) -> Array:
    # A rebound can be clearer than the push itself, so fainter motion must agree.
    clear, faint = (_first_direction(changes, size * bound) for size in (_CLEAR, 1.0))
    sizes: Array = clear * (clear == faint) * (clear * changes).max(axis=0)
    return sizes


def _first_direction(changes: Array, bound: Array) -> Array:
    """Return, for each column, the sign of the first lasting change beyond the bound, or 0."""
    signs = np.sign(changes) * (np.abs(changes) > bound)
    lasting = np.trunc(sliding_window_view(signs, _LASTING, axis=0).mean(axis=2))
    directions: Array = lasting[np.abs(lasting).argmax(axis=0), np.arange(changes.shape[1])]
    return directions
