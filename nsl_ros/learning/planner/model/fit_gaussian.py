"""Fitting `GaussianDynamics`."""

import functools

import numpy as np

from nsl_ros.learning.planner.experience import OWN_RUN
from nsl_ros.learning.planner.model.dataset import Dataset, prior_sample, unless_too_few
from nsl_ros.learning.planner.model.dynamics import Hindsight
from nsl_ros.learning.planner.model.gaussian import GaussianDynamics
from nsl_ros.learning.planner.regression.gaussian_process import GaussianProcess
from nsl_ros.learning.planner.regression.rbf import RbfNetwork
from nsl_ros.task import Array


def fit_gaussian_dynamics(
    data: Dataset, delay: Array, random: np.random.Generator
) -> tuple[GaussianDynamics, Hindsight]:
    """`delay` is the last estimate, from which the new one is sought."""
    rows = unless_too_few(~data.clipped & data.sound)
    inputs = data.inputs(data.start, delay)[rows]
    sample = prior_sample(inputs, random)
    for _ in range(2):
        fits = [GaussianProcess(inputs, x, sample, robust=True) for x in data.change[rows].T]
        before, delay = delay, data.best_delay(rows, delay, functools.partial(_cost, fits))
        inputs = data.inputs(data.start, delay)[rows]
        if np.abs(delay - before).max() < 0.25:
            break
    change = RbfNetwork.side_by_side([fit.fit(inputs, random) for fit in fits])
    arrivals = data.walls.confine(data.start + change(data.inputs(data.start, delay)))
    errors = data.coordinates.difference(data.end, arrivals)
    noise = data.disturbance(errors, rows)
    dynamics = GaussianDynamics(data.coordinates, data.walls, noise, delay, change.given(OWN_RUN))
    return dynamics, Hindsight(arrivals, errors[rows].std(axis=0))


def _cost(fits: list[GaussianProcess], inputs: Array) -> float:
    return sum(fit.negative_log_evidence(inputs) for fit in fits)
