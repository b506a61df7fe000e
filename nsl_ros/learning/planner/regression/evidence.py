"""A Gaussian process's widths, trend and noise, chosen by marginal likelihood.

The covariance is a Gaussian with one width for each input, plus a line with one prior variance for
each input, plus noise (Rasmussen and Williams, Gaussian Processes for Machine Learning, ch. 5).
Inputs are about ±1 and targets have unit variance. Inputs beyond the widths enter the line alone.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize

from nsl_ros.learning.planner.regression.rbf import gaussians
from nsl_ros.task import Array

_EVALUATIONS = 45
# For the logarithm of each kind of parameter: its first guess, the spread of its prior around that
# guess, and its bounds.
_INVERSE_WIDTHS = (-0.7, 1.5, -6.0, 3.0)
_SLOPE = (-1.5, 2.5, -7.0, 3.0)
_AMPLITUDE = (-0.5, 1.5, -6.0, 3.0)
_NOISE = (-2.5, 3.0, -6.5, 0.5)


class Prior(NamedTuple):
    """All but the inverse widths are standard deviations."""

    inverse_widths: Array
    slope: Array
    amplitude: float
    noise: float

    @classmethod
    def from_logarithms(cls, logarithms: Array, widths: int) -> "Prior":
        values = np.exp(logarithms)
        inverse_widths, slope = np.split(values[:-2], [widths])
        return cls(inverse_widths, slope, values[-2], values[-1])


def best_prior(inputs: Array, targets: Array, widths: int) -> tuple[Prior, float]:
    """Return the most probable prior, and the `negative_log_evidence` of the targets under it."""
    rows, count = inputs.shape
    table = np.array([*[_INVERSE_WIDTHS] * widths, *[_SLOPE] * count, _AMPLITUDE, _NOISE])
    guess, spread = table[:, 0], table[:, 1]

    def objective(logarithms: Array) -> tuple[float, Array]:
        cost, gradient = cost_and_gradient(
            Prior.from_logarithms(logarithms, widths), inputs, targets
        )
        offset = (logarithms - guess) / spread
        # Per row, so that the optimiser's first step is of a sensible size.
        return (cost + offset @ offset / 2) / rows, (gradient + offset / spread) / rows

    options = {"maxfun": _EVALUATIONS, "ftol": 2e-4, "maxcor": 20}
    found = minimize(
        objective, guess, jac=True, method="L-BFGS-B", bounds=table[:, 2:], options=options
    )
    return Prior.from_logarithms(found.x, widths), found.fun * rows


def negative_log_evidence(prior: Prior, inputs: Array, targets: Array) -> float:
    """Return minus the log marginal likelihood, up to a constant."""
    return _factorise(prior, inputs, targets)[0]


def cost_and_gradient(prior: Prior, inputs: Array, targets: Array) -> tuple[float, Array]:
    """The gradient is with respect to the logarithms of the prior's fields, in their order."""
    cost, smooth, factor, solved = _factorise(prior, inputs, targets)
    residual = _inverse(factor) - np.outer(solved, solved)
    smooth *= residual
    totals = smooth.sum(axis=1)
    curved = inputs[:, : len(prior.inverse_widths)]
    moments = totals @ curved**2 - np.sum(curved * (smooth @ curved), axis=0)
    slopes = np.sum(inputs * (residual @ inputs), axis=0)
    scalars = [totals.sum(), prior.noise**2 * np.trace(residual)]
    return cost, np.concatenate(
        [-(prior.inverse_widths**2) * moments, prior.slope**2 * slopes, scalars]
    )


def misfits(prior: Prior, inputs: Array, targets: Array) -> Array:
    """Return how many standard deviations each target lies from what the others predict."""
    _, _, factor, solved = _factorise(prior, inputs, targets)
    deviations: Array = np.abs(solved) / np.sqrt(np.diag(_inverse(factor)))
    return deviations


def _factorise(prior: Prior, inputs: Array, targets: Array) -> tuple[float, Array, Array, Array]:
    curved = inputs[:, : len(prior.inverse_widths)]
    smooth = gaussians(curved, curved, prior.inverse_widths)
    smooth *= prior.amplitude**2
    covariance = (inputs * prior.slope**2) @ inputs.T
    covariance += smooth
    covariance += 1.0  # the prior variance of the bias
    covariance.flat[:: len(inputs) + 1] += prior.noise**2
    factor, failed = lapack.dpotrf(covariance.T, lower=True, overwrite_a=True)
    if failed:
        return math.inf, smooth, np.eye(len(inputs)), np.zeros(len(inputs))
    solved, _ = lapack.dpotrs(factor, targets, lower=True)
    return float(targets @ solved / 2 + np.log(np.diag(factor)).sum()), smooth, factor, solved


def _inverse(factor: Array) -> Array:
    root, _ = lapack.dtrtri(factor, lower=True)
    inverse: Array = root.T @ root
    return inverse
