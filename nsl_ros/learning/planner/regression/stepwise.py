"""Finding the few terms of a `Polynomial` that the data ask for, by stepwise regression."""

import math

import numpy as np

from nsl_ros.learning.planner.experience import Indices
from nsl_ros.learning.planner.regression.gaussian_process import spread
from nsl_ros.learning.planner.regression.polynomial import Polynomial
from nsl_ros.task import Array

_MOST_TERMS, _MOST_ROWS = 40, 2000
# A term must raise twice the log likelihood by this much, and a product by more, for there are
# more of them to be lucky. At most and at least this many rows count as evidence.
_LINEAR_PRICE, _MOST_EVIDENCE, _LEAST_EVIDENCE = 6.0, 1000, 40
# Shares of a sum of squares: an error not worth explaining, and a term that the others span.
_EXACT, _SPANNED = 1e-9, 1e-7
_OUTLIER = 4.0
_RIDGE = 1e-9


def select_terms(inputs: Array, targets: Array, linear: bool = False) -> Indices:
    """Return `Polynomial.pairs` for one output. The constant comes first."""
    every = len(inputs) // _MOST_ROWS + 1
    factors = np.column_stack([np.ones(len(inputs)), inputs])[::every]
    residual = targets[::every] - targets[::every].mean()
    rows, count = factors.shape
    evidence = min(rows, _MOST_EVIDENCE)
    price = np.full((count, count), np.inf if linear else _LINEAR_PRICE + 4 * math.log(count))
    price[0] = _LINEAR_PRICE
    # Tables over all pairs of factors. Each holds what the terms so far leave unexplained.
    sizes = (factors**2).T @ factors**2
    least = np.where(np.tri(count, k=-1), np.inf, _SPANNED * sizes)
    sizes -= (factors.T @ factors) ** 2 / rows
    overlaps = (factors.T * residual) @ factors
    basis, pairs = np.full((1, rows), rows**-0.5), [(0, 0)]
    floor = _EXACT * (residual @ residual)
    while len(pairs) < min(_MOST_TERMS, rows // 2) and (error := residual @ residual) > floor:
        explained = overlaps**2 / np.where(sizes > least, sizes, np.inf) / error
        gains = -(evidence - len(pairs)) * np.log(np.maximum(1 - explained, _EXACT)) - price
        left, right = divmod(int(gains.argmax()), count)
        if gains[left, right] <= 0:
            break
        direction = factors[:, left] * factors[:, right]
        direction -= (basis @ direction) @ basis
        direction /= np.linalg.norm(direction)
        along, step = (factors.T * direction) @ factors, direction @ residual
        sizes -= along**2
        overlaps -= step * along
        residual = residual - step * direction
        basis, pairs = np.vstack([basis, direction]), [*pairs, (left, right)]
    chosen = np.array(pairs)
    design = factors[:, chosen[:, 0]] * factors[:, chosen[:, 1]]
    return chosen[_prune(design, targets[::every], price[tuple(chosen.T)], floor)]


def select_terms_robustly(inputs: Array, targets: Array) -> Indices:
    """Choose again without the rows that were fitted worst: impacts would hide all finer terms."""
    terms = select_terms(inputs, targets)
    errors = misses(inputs, targets, terms)
    usual = errors <= max(_OUTLIER * float(spread(errors)), np.quantile(errors, 0.9))
    if np.sum(errors[usual] ** 2) >= np.sum(errors**2) / 2:
        return terms
    return select_terms(inputs[usual], targets[usual])


def explain(inputs: Array, targets: Array) -> tuple[Indices, float]:
    """Return the terms that explain one output, and the mean size of the error that they leave."""
    terms = select_terms(inputs, targets)
    return terms, float(misses(inputs, targets, terms).mean())


def misses(inputs: Array, targets: Array, terms: Indices) -> Array:
    """Return the size of each row's error, when one output is fitted with these terms."""
    fitted = fit_polynomial(inputs, targets[:, None], [terms])(inputs)[:, 0]
    errors: Array = np.abs(fitted - targets)
    return errors


def fit_polynomial(inputs: Array, targets: Array, terms: list[Indices]) -> Polynomial:
    """Fit each column of `targets` with its own terms, trusting outliers less."""
    pairs, places = np.unique(np.vstack(terms), axis=0, return_inverse=True)
    owns = np.split(places.ravel(), np.cumsum([len(own) for own in terms])[:-1])
    weights = np.zeros((len(pairs), len(terms)))
    for output, own in enumerate(owns):
        design, wanted = products(inputs, pairs[own]), targets[:, output]
        trust = np.ones(len(design))
        for _ in range(4):
            weights[own, output] = least_squares(design, wanted, trust)
            errors = np.abs(design @ weights[own, output] - wanted)
            trust = 1 / np.maximum(errors / (_OUTLIER * float(spread(errors)) or np.inf), 1)
    return Polynomial(inputs.shape[1], pairs, weights)


def products(inputs: Array, pairs: Indices) -> Array:
    factors = np.vstack([np.ones(len(inputs)), inputs.T])
    terms: Array = (factors[pairs[:, 0]] * factors[pairs[:, 1]]).T
    return terms


def least_squares(design: Array, targets: Array, trust: Array | float = 1.0) -> Array:
    weighted = design.T * trust
    gram = weighted @ design + _RIDGE * np.eye(design.shape[1])
    return np.linalg.solve(gram, weighted @ targets).astype(float)


def _prune(design: Array, targets: Array, prices: Array, floor: float) -> Indices:
    """Drop the terms that are not worth their price beside the others; say which are left."""
    kept, gram = np.arange(design.shape[1]), design.T @ design
    targets = targets - targets.mean()
    while len(kept) > 1:
        inverse = np.linalg.inv(gram[np.ix_(kept, kept)] + _RIDGE * np.eye(len(kept)))
        weights = inverse @ (targets @ design)[kept]
        errors = design[:, kept] @ weights - targets
        gains = np.log1p(weights**2 / np.diag(inverse) / max(errors @ errors, floor))
        worth = (_independent_rows(errors) * gains - prices[kept])[1:]
        if worth.min() > 0:
            break
        kept = np.delete(kept, worth.argmin() + 1)
    return kept


def _independent_rows(errors: Array) -> float:
    """Return how many rows these count as: fewer if neighbours err alike, or a few err most."""
    unit = errors / (errors.std() or 1)
    alike = np.clip(np.mean(unit[1:] * unit[:-1]), 0, 1)
    count = len(unit) * (1 - alike) / (1 + alike) * 3 / max(np.mean((unit * unit) ** 2), 3)
    return float(min(max(count, _LEAST_EVIDENCE), _MOST_EVIDENCE, len(unit)))
