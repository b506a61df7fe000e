"""Fitting `GaussianDynamics`.

Besides a line, each trend holds the products of an action and a feature of the state. A machine's
response to a command varies with its pose in that way, so these foretell what was never seen, such
as how turning moves a goal that is far away.
"""

import functools
import itertools

import numpy as np

from nsl_ros.learning.planner.experience import OWN_RUN, Indices
from nsl_ros.learning.planner.model.dataset import Dataset, prior_sample, unless_too_few
from nsl_ros.learning.planner.model.dynamics import Hindsight
from nsl_ros.learning.planner.model.fit_mechanics import fit_mechanics
from nsl_ros.learning.planner.model.gaussian import GaussianDynamics
from nsl_ros.learning.planner.model.mechanics import Mechanics
from nsl_ros.learning.planner.regression.gaussian_process import GaussianProcess
from nsl_ros.learning.planner.regression.rbf import RbfNetwork
from nsl_ros.task import Array

_MOST_PRODUCTS = 16
_BORROWING_ROWS = 60
_WIDE = 0.01  # an inverse width, at which four units make a product to within 0.01%


def fit_gaussian_dynamics(
    data: Dataset, delay: Array, random: np.random.Generator
) -> tuple[GaussianDynamics, Hindsight]:
    """`delay` is the last estimate, from which the new one is sought."""
    rows = unless_too_few(~data.clipped & data.sound)
    mechanics, explained, delay = _by_mechanics(data, rows, delay)
    pairs, left = _pairs(data)[: 0 if mechanics else None], data.change - explained
    inputs = data.inputs(data.start, delay)[rows]
    sample = prior_sample(inputs, random)
    for _ in range(2):
        fits = [
            GaussianProcess(_extended(inputs, pairs), x, sample, robust=True, linear=len(pairs))
            for x in left[rows].T
        ]
        if mechanics:
            break
        before, delay = delay, data.best_delay(rows, delay, functools.partial(_cost, fits, pairs))
        inputs = data.inputs(data.start, delay)[rows]
        if np.abs(delay - before).max() < 0.25:
            break
    whole = RbfNetwork.side_by_side([fit.fit(_extended(inputs, pairs), random) for fit in fits])
    change = _products_as_units(whole, pairs)
    arrivals = data.walls.confine(data.start + explained + change(data.inputs(data.start, delay)))
    errors = data.coordinates.difference(data.end, arrivals)
    noise = data.disturbance(errors, rows)
    dynamics = GaussianDynamics(
        data.coordinates, data.walls, noise, delay, change.given(OWN_RUN), mechanics
    )
    return dynamics, Hindsight(arrivals, errors[rows].std(axis=0))


def _by_mechanics(
    data: Dataset, rows: Indices, delay: Array
) -> tuple[Mechanics | None, Array, Array]:
    """Return this run's equations, if any, the change that they give each row, and the delays.

    Each run has constants of its own, or borrows the other's until its rows are enough.
    """
    runs = data.seen.inherited.astype(int)
    own, other = (fit_mechanics(data, rows[runs[rows] == run]) for run in (0, 1))
    if not (best := own or other) or not (own or np.sum(runs[rows] == 0) < _BORROWING_ROWS):
        return None, np.zeros_like(data.change), delay
    fits = best, other or best
    delay = np.array([fit.delay for fit in fits])
    felt = data.inputs(data.start, delay)[:, -2:-1]
    changes = [fit.mechanics.change(data.start, felt) for fit in fits]
    return best.mechanics, np.where(runs[:, None], *changes[::-1]), delay


def _pairs(data: Dataset) -> Indices:
    """Return the numbers of the two inputs in each product."""
    width = data.coordinates.width
    pairs = [*itertools.product(range(width), width + np.arange(data.action.shape[1]))]
    return np.array(pairs if len(pairs) <= _MOST_PRODUCTS else [], dtype=np.intp).reshape(-1, 2)


def _extended(inputs: Array, pairs: Indices) -> Array:
    return np.hstack([inputs, inputs[:, pairs].prod(axis=2)])


def _cost(fits: list[GaussianProcess], pairs: Indices, inputs: Array) -> float:
    return sum(fit.negative_log_evidence(_extended(inputs, pairs)) for fit in fits)


def _products_as_units(network: RbfNetwork, pairs: Indices) -> RbfNetwork:
    """Return the same function of the plain inputs, as units, which a grid evaluates quickly.

    Four units of inverse width w, at (±1/w, ±1/w) and with alternating signs, sum to about
    4 w² x y / e.
    """
    count = len(network.trend) - len(pairs)
    corners = np.array(list(itertools.product((1, -1), repeat=2)))
    centres = (corners @ np.eye(count)[pairs]).reshape(-1, count)
    heights = corners.prod(axis=1)[:, None] * network.trend[count:, None] * np.e / (4 * _WIDE**2)
    return RbfNetwork(
        np.vstack([network.centres[:, :count], centres / _WIDE]),
        np.vstack([network.inverse_widths[:, :count], np.abs(centres) * _WIDE]),
        np.vstack([network.weights, heights.reshape(-1, len(network.bias))]),
        network.trend[:count],
        network.bias,
    )
