"""Adam, run in the axes along which each layer's gradients are uncorrelated.

This is SOAP (Vyas and others, 2024). On networks this small the rotations cost little, and it
needs several times fewer updates than Adam does.
"""

import numpy as np

from nsl_ros.learning.planner.regression.perceptron import Singles

# How much of the past each running mean keeps: the gradient's, and those of its squares.
_MOMENTUM, _MEMORY = 0.8, 0.97
_NEW_AXES_EVERY = 25
_WARM_UP = 10
_TINY = 1e-12


class Optimiser:
    """Descends for a known number of updates, at a rate that falls to nothing by the last.

    Every update also draws each weight toward zero by `lasso` times the rate, so that only those
    that the data keep asking for remain.
    """

    def __init__(
        self, layers: list[Singles], rate: float, updates: int, lasso: float = 0.0
    ) -> None:
        self._layers = [_Layer(layer) for layer in layers]
        self._rate, self._updates, self._lasso = rate, updates, lasso
        self._done = 0

    def descend(self, gradients: list[Singles]) -> None:
        done = self._done = self._done + 1
        rate = self._rate * min(done / _WARM_UP, 1, 2 * (1 - (done - 1) / self._updates))
        unbiased = (1 - _MEMORY**done) ** 0.5 / (1 - _MOMENTUM**done)
        renew = done % _NEW_AXES_EVERY == _WARM_UP // 2
        for layer, gradient in zip(self._layers, gradients, strict=True):
            layer.weights -= rate * unbiased * layer.direction(gradient, renew)
            if self._lasso:
                weights, pull = layer.weights[:-1], rate * self._lasso
                weights -= np.maximum(np.minimum(weights, pull), -pull)


class _Layer:
    def __init__(self, weights: Singles) -> None:
        self.weights = weights
        self._mean, self._square = np.zeros_like(weights), np.zeros_like(weights)
        self._axes = [np.eye(count, dtype=np.float32) for count in weights.shape]
        self._covariances = [np.zeros_like(axes) for axes in self._axes]

    def direction(self, gradient: Singles, renew: bool) -> Singles:
        for covariance, side in zip(self._covariances, (gradient, gradient.T), strict=True):
            covariance *= _MEMORY
            covariance += side @ side.T
        if renew:
            self._renew_axes()
        rows, columns = self._axes
        turned = rows.T @ gradient @ columns
        self._mean += (1 - _MOMENTUM) * (turned - self._mean)
        self._square += (1 - _MEMORY) * (turned * turned - self._square)
        return np.asarray(rows @ (self._mean / (np.sqrt(self._square) + _TINY)) @ columns.T)

    def _renew_axes(self) -> None:
        axes = [np.linalg.eigh(covariance)[1] for covariance in self._covariances]
        rows, columns = (new.T @ old for new, old in zip(axes, self._axes, strict=True))
        self._mean = rows @ self._mean @ columns.T
        self._square = rows**2 @ self._square @ (columns**2).T
        self._axes = axes
