"""Fitting the reward of an uneventful step."""

from typing import NamedTuple

import numpy as np

from nsl_ros.learning.planner.experience import Indices
from nsl_ros.learning.planner.model.dataset import CONVINCING, NO_DELAY, Dataset, prior_sample
from nsl_ros.learning.planner.objective.sparse_reward import refit_sparse_reward
from nsl_ros.learning.planner.regression.gaussian_process import GaussianProcess
from nsl_ros.learning.planner.regression.polynomial import Polynomial
from nsl_ros.learning.planner.regression.rbf import RbfNetwork
from nsl_ros.learning.planner.regression.stepwise import products, select_terms
from nsl_ros.task import Array

# Beside products, fewer units do. Gradients pass through each of them a thousand times an update.
_UNITS_BESIDE_PRODUCTS = 120
_WIDER = (1, 1.6, 2.5)


class Reward(NamedTuple):
    """The parts of `Objective` of the same meaning. The network also takes the run."""

    network: RbfNetwork
    products: Polynomial
    squared: bool


def fit_reward(
    data: Dataset, rows: Indices, random: np.random.Generator, quadratic: bool
) -> Reward:
    """Fit the reward to the state before the step or after it, whichever explains it.

    Plans use it on the state before. That pays each reward one step late, which changes no choice.
    """
    targets = data.seen.reward[rows]
    before, after = (data.inputs(at, NO_DELAY)[rows] for at in (data.start, data.end))
    # With the reward as a coordinate, the sample takes in the rare ones.
    scaled = 4 * targets / (np.ptp(targets) or 1)
    sample = prior_sample(np.column_stack([scaled - scaled.mean(), before]), random)
    best = _Candidate(before, targets, sample, quadratic)
    # A step that ends the episode has no next one to be paid in.
    if not data.seen.ended[rows].any():
        other = _Candidate(after, targets, sample, quadratic)
        if other.process.cost < best.process.cost - CONVINCING:
            best = other
    if targets.max() < 0 and not best.process.constant:
        # A distance has a sharp tip just where it matters most, but its square is smooth.
        squared = _Candidate(best.inputs, -(targets**2), sample, quadratic)
        stretch = np.log(-2 * targets[sample]).sum()
        if squared.process.cost - stretch < best.process.cost - CONVINCING:
            return Reward(*squared.fit(random), squared=True)
    network, polynomial = best.fit(random)
    rest = targets - polynomial(best.inputs[:, :-1])[:, 0]
    features = data.coordinates.width
    return Reward(
        refit_sparse_reward(network, best.inputs, rest, features, random), polynomial, False
    )


class _Candidate:
    """A Gaussian process. Most costs are quadratic, so its trend may hold products of inputs."""

    def __init__(self, inputs: Array, targets: Array, sample: Indices, quadratic: bool) -> None:
        self.inputs, self._targets, self._quadratic = inputs, targets, quadratic
        terms = select_terms(inputs[:, :-1], targets) if quadratic else np.empty((0, 2), np.intp)
        self._pairs = terms[terms.min(axis=1) > 0]
        self._extended = np.hstack([inputs, products(inputs[:, :-1], self._pairs)])
        self.process = GaussianProcess(self._extended, targets, sample, linear=len(self._pairs))

    def fit(self, random: np.random.Generator) -> tuple[RbfNetwork, Polynomial]:
        whole, count = self._fit(random), self.inputs.shape[1]
        network = RbfNetwork(
            whole.centres[:, :count],
            whole.inverse_widths[:, :count],
            whole.weights,
            whole.trend[:count],
            whole.bias,
        )
        return network, Polynomial(count - 1, self._pairs, whole.trend[count:])

    def _fit(self, random: np.random.Generator) -> RbfNetwork:
        inputs, process = self._extended, self.process
        if not self._quadratic or process.constant:
            return process.fit(inputs, random)
        # So few units may not cover the data at the width that the evidence asks for.
        fits = (process.widened(x).fit(inputs, random, _UNITS_BESIDE_PRODUCTS) for x in _WIDER)
        return min(fits, key=lambda fit: float(np.var(fit(inputs)[:, 0] - self._targets)))
