"""Learning where episodes end, from as little as one example.

Kernel logistic regression. Each variable's width, and whether it matters at all, is chosen by
Laplace's approximation to the evidence: a goal that depends on position alone is then recognised
at any speed.
"""

import functools
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.special import expit

from nsl_ros.learning.planner.experience import Indices
from nsl_ros.learning.planner.regression.basis import pivoted_basis, some
from nsl_ros.learning.planner.regression.rbf import RbfNetwork
from nsl_ros.task import Array

_INVERSE_WIDTHS = (0.0, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0)
_LOCAL = _INVERSE_WIDTHS.index(8.0)
_AMPLITUDES = (4.0, 16.0, 64.0, 256.0, 1024.0, 4096.0)
_STARTS = ((1, 5), (2, 2), (2, 4), (4, 2), (6, 1))  # places in those two lists
# A few ends count as this many, or they would be explained away as chance.
_LEAST_EVIDENCE = 8
# The log prior odds against each halving of a width: a narrow spike fits any one example.
_OCCAM = 2.0
# Ends are rare, so where nothing is known the log odds of one are low.
_PRIOR_LOGIT = -6.0
_SEARCH_ROWS, _SEARCH_UNITS = 500, 40
_FINAL_UNITS = 80
_NEWTON_STEPS = 40


class Examples(NamedTuple):
    ends: Array
    before: Array  # one step before each end
    others: Array  # any more states that ended nothing


def choose_prior(
    examples: Examples, owner: Indices, local: bool, random: np.random.Generator
) -> tuple[Array, float]:
    """Return the inverse width of each input and the amplitude that explain the examples best.

    Inputs with the same `owner` share a width. A `local` prior has only narrow units.
    """
    ends, before, others = examples
    few = some(np.arange(len(ends)), _SEARCH_ROWS // 4, random)
    background = some(np.arange(len(others)), _SEARCH_ROWS - 2 * len(few), random)
    sample = Examples(ends[few], before[few], others[background])

    def prior(choice: tuple[int, ...]) -> tuple[Array, float]:
        return np.take(_INVERSE_WIDTHS, choice[:-1])[owner], _AMPLITUDES[choice[-1]]

    @functools.cache
    def cost(choice: tuple[int, ...]) -> float:
        return _logistic(sample, *prior(choice), _SEARCH_UNITS)[1] + _OCCAM * sum(choice[:-1])

    variables = int(owner.max()) + 1
    widest = _LOCAL if local else 0
    options = [*[range(widest, len(_INVERSE_WIDTHS))] * variables, range(len(_AMPLITUDES))]
    # No single variable may tell much, so the search starts from the best choice common to all.
    choice = min(((*[i] * variables, j) for i, j in _STARTS if i >= widest), key=cost)
    for _ in range(3):
        for place, allowed in enumerate(options):
            tried = [i for i in allowed if i == 0 or abs(i - choice[place]) <= 1]
            choice = min(((*choice[:place], i, *choice[place + 1 :]) for i in tried), key=cost)
    return prior(choice)


def fit_classifier(examples: Examples, inverse_widths: Array, amplitude: float) -> RbfNetwork:
    """Return the log odds of an end."""
    return _logistic(examples, inverse_widths, amplitude, _FINAL_UNITS)[0]


def _logistic(
    examples: Examples, inverse_widths: Array, amplitude: float, units: int
) -> tuple[RbfNetwork, float]:
    """Return the most probable network and minus its log evidence."""
    ends, before, others = examples
    inputs = np.vstack(examples)
    signs = np.where(np.arange(len(inputs)) < len(ends), 1.0, -1.0)
    counts = np.where(signs > 0, max(_LEAST_EVIDENCE / len(ends), 1), 1)
    # Units are needed along the boundary: at the ends, just before them, and at a few other rows.
    pool = np.vstack([ends, before, others[:: max(len(others) // 20, 1)]])
    basis = pivoted_basis(pool, inverse_widths, units, 0.1 / amplitude**2)
    design = amplitude * np.column_stack([basis(inputs), np.ones(len(inputs)) / 2])

    def loss(weights: Array) -> float:
        margins = signs * (design @ weights + _PRIOR_LOGIT)
        return float(counts @ np.logaddexp(0, -margins) + weights @ weights / 2)

    identity = np.eye(design.shape[1])
    weights = np.zeros(design.shape[1])
    cost = loss(weights)
    for _ in range(_NEWTON_STEPS):
        wrong = expit(-signs * (design @ weights + _PRIOR_LOGIT))
        gradient = weights - design.T @ (counts * signs * wrong)
        live = wrong > 1e-3 / amplitude**2
        rooted = design[live] * np.sqrt(counts * wrong * (1 - wrong))[live, None]
        factor = cho_factor(rooted.T @ rooted + identity, check_finite=False)
        step = cho_solve(factor, gradient, check_finite=False)
        if gradient @ step < 0.02:
            break
        while (lower := loss(weights - step)) > cost:
            step /= 2
        weights, cost = weights - step, lower
    network = RbfNetwork(
        basis.centres,
        basis.inverse_widths,
        amplitude * (basis.mixing @ weights[:-1])[:, None],
        np.zeros((inputs.shape[1], 1)),
        amplitude * weights[-1:] / 2 + _PRIOR_LOGIT,
    )
    return network, cost + float(np.log(np.diag(factor[0])).sum())
