"""Fitting one output with a sparse Gaussian process that shrugs off outliers."""

import copy
import math

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from nsl_ros.learning.planner.experience import Indices
from nsl_ros.learning.planner.regression.basis import pivoted_basis, some
from nsl_ros.learning.planner.regression.evidence import best_prior, misfits, negative_log_evidence
from nsl_ros.learning.planner.regression.rbf import RbfNetwork
from nsl_ros.task import Array

_MOST_UNITS = 300
_POOL = 1500
# A residual of this many standard deviations marks an impact or a glitch, not smooth motion.
_OUTLIER = 4.0
_NORMAL_MEDIAN = 0.6745


def spread(errors: Array) -> Array:
    """Estimate each column's standard deviation, whatever its outliers."""
    return np.asarray(np.median(np.abs(errors), axis=0) / _NORMAL_MEDIAN)


class GaussianProcess:
    """Chooses its prior on a sample of the rows, and then fits all of them.

    A robust one discounts outliers; in a reward they may be all that matters. A local one has
    detail only where the sample is. The last `linear` inputs enter the trend alone.
    """

    def __init__(
        self,
        inputs: Array,
        targets: Array,
        sample: Indices,
        robust: bool = False,
        local: bool = False,
        linear: int = 0,
    ) -> None:
        self._widths = inputs.shape[1] - linear
        self._mean = float(targets.mean())
        self._scale = float((targets[sample] if local else targets).std())
        self._local = local
        self.constant = self._scale <= 1e-6 * abs(self._mean)
        self.cost = 0.0  # minus the log evidence of the sample, in the targets' own units
        if self.constant:
            return
        self._targets = (targets - self._mean) / self._scale
        self._sample = sample
        self._prior, cost = best_prior(inputs[sample], self._targets[sample], self._widths)
        self.cost = cost + len(sample) * math.log(self._scale)
        # In a variable that seldom changes, every change would pass for an outlier.
        self._robust = robust and bool(spread(targets - np.median(targets)) > 0)
        if not self._robust:
            return
        usual = misfits(self._prior, inputs[sample], self._targets[sample]) < _OUTLIER
        if not usual.all():
            self._sample = sample[usual]
            self._prior, _ = best_prior(
                inputs[self._sample], self._targets[self._sample], self._widths
            )

    def negative_log_evidence(self, inputs: Array) -> float:
        """Say how badly other inputs would explain the same targets."""
        if self.constant:
            return 0.0
        return negative_log_evidence(self._prior, inputs[self._sample], self._targets[self._sample])

    def widened(self, factor: float) -> "GaussianProcess":
        """Return the process with wider units, and larger ones, so that slopes stay as likely."""
        wider, prior = copy.copy(self), self._prior
        wider._prior = prior._replace(
            inverse_widths=prior.inverse_widths / factor, amplitude=prior.amplitude * factor
        )
        return wider

    def fit(
        self, inputs: Array, random: np.random.Generator, units: int = _MOST_UNITS
    ) -> RbfNetwork:
        if self.constant:
            return RbfNetwork.constant(inputs.shape[1], self._mean)
        prior, pool = self._prior, self._sample
        if not self._local:
            pool = np.union1d(pool, some(np.arange(len(inputs)), _POOL, random))
        tolerance = max(0.02 * (prior.noise / prior.amplitude) ** 2, 1e-9)
        linear = (0, inputs.shape[1] - self._widths)
        basis = pivoted_basis(inputs[pool], np.pad(prior.inverse_widths, linear), units, tolerance)
        basis = basis._replace(mixing=basis.mixing * prior.amplitude)
        design = np.column_stack([basis(inputs), inputs * prior.slope, np.ones(len(inputs))])
        heights, slopes, bias = np.split(
            self._solve(design) * self._scale, [len(basis.centres), -1]
        )
        return RbfNetwork(
            basis.centres,
            basis.inverse_widths,
            (basis.mixing @ heights)[:, None],
            (prior.slope * slopes)[:, None],
            bias + self._mean,
        )

    def _solve(self, design: Array) -> Array:
        """Ridge regression, then again with less trust in the rows that it fitted worst."""
        noise, targets = self._prior.noise, self._targets
        gram = design.T @ design + noise**2 * np.eye(design.shape[1])
        moments = design.T @ targets
        weights: Array = cho_solve(cho_factor(gram), moments)
        for _ in range(2 if self._robust else 0):
            errors = np.abs(design @ weights - targets)
            limit = _OUTLIER * max(noise, float(spread(errors)))
            far = errors > limit
            doubted = design[far].T * (1 - (limit / errors[far]) ** 2)
            system = cho_factor(gram - doubted @ design[far])
            weights = cho_solve(system, moments - doubted @ targets[far])
        return weights
