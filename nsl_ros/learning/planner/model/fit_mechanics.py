"""Fitting `Mechanics`, where the data show such a machine.

Over a step, the momenta change by the integral of the forces. That balance is linear in the
constants, which gives a first guess; the guess is then refined on the speeds that it predicts.
"""

import dataclasses
import itertools
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from nsl_ros.learning.planner.actions import action_features
from nsl_ros.learning.planner.experience import Indices, Mask
from nsl_ros.learning.planner.model.dataset import Dataset
from nsl_ros.learning.planner.model.mechanics import CONSTANTS, LINK, Mechanics, Pose
from nsl_ros.task import Array

_FEWEST_ROWS, _MOST_ROWS = 15, 300
# Shares of a change that may be left unexplained: of a position by its speed, and of the speeds by
# the equations.
_UNPAIRED, _UNEXPLAINED = 0.7, 0.25
_SAME_UNITS = 0.2  # a speed this close to the position's change per second is taken to be that
_WIDE_SWING = 0.4  # rad
_LEAST_DELAY = 0.1  # periods. Less may be no more than the way that a simulator integrates
_SLIP = 0.05  # of a speed's deviation
# What a constant must add to twice the log likelihood. Those that most machines have come cheaper,
# for small swings hardly tell a cosine from 1.
_PRICES = np.full(CONSTANTS + 1, 12.0)
_PRICES[[0, LINK, 6, 9, CONSTANTS]] = 0
_EVIDENCE = 60  # rows, at most: neighbours err alike
_LEAST_INERTIA = 0.02  # the determinant in any pose, as a share of the diagonal's product


class Fit(NamedTuple):
    mechanics: Mechanics
    delay: float  # in periods
    cost: float


def fit_mechanics(data: Dataset, rows: Indices) -> Fit | None:
    if data.start.shape[1] != 4 or data.action.shape[1] != 1 or len(rows) < _FEWEST_ROWS:
        return None
    if data.task.action[0].values and not data.task.is_robot:
        return None  # a simulation's steps are cheaper than these equations
    rows = rows[np.argsort(-np.abs(data.change[rows] / data.coordinates.radius).sum(axis=1))]
    # The liveliest rows say the most.
    rows = rows[: 2 * _MOST_ROWS][:: 1 + (len(rows) > _MOST_ROWS)]
    if not (joints := _joints(data, rows)):
        return None
    fits = (
        _Balance(data, rows, (carrier, link), driven).fit()
        for carrier, link in itertools.permutations(joints)
        for driven in (0, 1)
        if data.coordinates.angle[link.position] >= data.coordinates.angle[carrier.position]
    )
    return min(filter(None, fits), key=lambda fit: fit.cost, default=None)


def with_swinging_link(data: Dataset) -> Dataset:
    """Take a link that swings widely for an angle, without waiting to see it wrap around."""
    coordinates, task = data.coordinates, data.task
    reach = np.abs([data.start, data.end]).max(axis=(0, 1))
    may_be = ~coordinates.angle & (coordinates.radius > _WIDE_SWING) & (reach <= np.pi)
    fit = may_be.any() and not task.formulas and fit_mechanics(data, np.flatnonzero(data.sound))
    if not (fit and may_be[link := fit.mechanics.variables[1]]):
        return data
    is_link = np.arange(len(coordinates)) == link
    return Dataset(
        task, data.seen, dataclasses.replace(coordinates, angle=coordinates.angle | is_link)
    )


class _Joint(NamedTuple):
    position: int
    speed: int
    gain: float


def _joints(data: Dataset, rows: Indices) -> list[_Joint]:
    """Return two positions with their speeds, if that is what the four variables are."""
    speeds, changes = (data.start + data.end)[rows] / 2, data.change[rows]
    gains = speeds.T @ changes / np.maximum(np.sum(speeds**2, axis=0), 1e-300)[:, None]
    gains[np.abs(gains / data.task.period - 1) < _SAME_UNITS] = data.task.period
    misses = np.linalg.norm(changes[:, None] - gains * speeds[:, :, None], axis=0)
    misses /= np.linalg.norm(changes, axis=0) + 1e-300
    misses[data.coordinates.angle] = np.inf
    miss, p, q, v, w = min(
        (max(misses[v, p], misses[w, q]), p, q, v, w)
        for p, q, v, w in itertools.permutations(range(4))
    )
    return [_Joint(p, v, gains[v, p]), _Joint(q, w, gains[w, q])] if miss < _UNPAIRED else []


class _Balance:
    """The momentum balance of some rows. Its unknowns are the constants, then the delay."""

    def __init__(
        self, data: Dataset, rows: Indices, joints: tuple[_Joint, ...], driven: int
    ) -> None:
        positions, speeds, gains = (np.array(x) for x in zip(*joints, strict=True))
        start, move = data.start[rows].T[positions], data.change[rows].T[positions]
        before, after = (at[rows].T[speeds] * gains[:, None] for at in (data.start, data.end))
        rest = float(action_features(data.task, np.array([data.task.rest]))[0, 0])
        slip, units = _SLIP * before.std(axis=1), np.eye(CONSTANTS)[:, :, None]
        self._shape = np.r_[positions, speeds], gains, slip, driven, rest
        self._end, self._sizes = start + move, (after - before).std(axis=1)[:, None]
        # The cubic through both ends gives the middle, and Simpson's rule the integral.
        middle = start + move / 2 + (before - after) / 8, 1.5 * move - (before + after) / 4
        first, halfway, last = (Pose(units, (*x,)) for x in (start, middle[0], self._end))
        impulse = sum(
            weight * np.array(pose.forces((*speed,), slip))
            for weight, pose, speed in (
                (1, first, before),
                (4, halfway, middle[1]),
                (1, last, after),
            )
        )
        # As joints × unknowns × rows.
        self._design = np.zeros((2, CONSTANTS + 1, len(rows)))
        self._design[:, :-1] = np.array(last.momenta((*after,))) - first.momenta((*before,))
        self._design[:, :-1] -= impulse / 6
        self._design[driven, -1] = (data.action - data.previous)[rows, 0]
        self._push = np.outer(np.eye(2)[driven], data.action[rows, 0] - rest)
        self._driven = driven

    def fit(self) -> Fit | None:
        """Fit, leave out the constants that the data do not ask for, and fit again."""
        every = np.ones(CONSTANTS + 1, dtype=bool)
        guesses = (self._first_guess(used) for used in (every, _PRICES.max() > _PRICES))
        unknowns, kept = min(guesses, key=self._cost), np.flatnonzero(every)
        for _ in range(2):
            noise = np.sqrt(np.mean(self._misses(unknowns) ** 2, axis=1, keepdims=True)) + 1e-9
            slopes = self._improve(unknowns, kept, noise)
            share = min(_EVIDENCE / self._end.shape[1], 1)
            unknowns[kept], wanted = _pruned(
                share * slopes.T @ slopes, unknowns[kept], _PRICES[kept]
            )
            kept = kept[wanted]
        self._improve(unknowns, kept, noise)
        everywhere = Pose(unknowns, (0, np.linspace(-np.pi, np.pi, 37)))
        diagonal = everywhere.carrier * everywhere.link
        is_sound = (diagonal - everywhere.coupling**2 > _LEAST_INERTIA * np.abs(diagonal)).all()
        if not (is_sound and np.mean(self._misses(unknowns) ** 2, axis=1).max() < _UNEXPLAINED**2):
            return None
        cost = self._cost(unknowns) + _PRICES[kept].sum()
        return Fit(
            Mechanics(*self._shape, unknowns[:-1]),
            float(np.clip(unknowns[-1], 0, 1) * (unknowns[-1] > _LEAST_DELAY)),
            cost,
        )

    def _first_guess(self, used: Mask) -> Array:
        """The free joint's balance holds at any scale, so it is fitted first, to its inertia."""
        driven = self._driven
        free, own = 1 - driven, (LINK, 0)[driven]
        others = used & (np.arange(CONSTANTS + 1) != own)
        shape = np.zeros(CONSTANTS + 1)
        shape[own], shape[others] = (
            1,
            _ridge(self._design[free, others].T, -self._design[free, own]),
        )
        left = used & ~self._design[free].any(axis=1)
        design = np.vstack([shape @ self._design[driven], self._design[driven, left]])
        scale, *rest = _ridge(design.T, self._push[driven])
        guess: Array = scale * shape
        guess[left] = rest
        return guess

    def _misses(self, unknowns: Array) -> Array:
        """Return the errors in the speeds, as shares of their usual change."""
        imbalance = unknowns @ self._design - self._push
        with np.errstate(all="ignore"):
            misses: Array = np.array(Pose(unknowns, (*self._end,)).speeds((*imbalance,)))
        return np.asarray(np.nan_to_num(misses / self._sizes, nan=1e6, posinf=1e6, neginf=1e6))

    def _cost(self, unknowns: Array) -> float:
        squares = np.mean(self._misses(unknowns) ** 2, axis=1) + 1e-8
        return float(min(self._end.shape[1], _EVIDENCE) * np.log(squares).sum())

    def _improve(self, unknowns: Array, kept: Indices, noise: Array) -> Array:
        """Change the kept unknowns in place, and return the slopes of the misses."""

        def misses(values: Array) -> Array:
            unknowns[kept] = values
            return (self._misses(unknowns) / noise).ravel()

        found = least_squares(misses, unknowns[kept], x_scale="jac", ftol=1e-3, max_nfev=8)
        unknowns[kept] = found.x
        slopes: Array = found.jac
        return slopes


def _ridge(design: Array, targets: Array) -> Array:
    sizes = np.linalg.norm(design, axis=0) + 1e-300
    scaled = design / sizes
    gram = scaled.T @ scaled + 1e-4 * np.eye(len(sizes))
    weights: Array = np.linalg.solve(gram, scaled.T @ targets) / sizes
    return weights


def _pruned(precision: Array, values: Array, prices: Array) -> tuple[Array, Indices]:
    """Set to 0, one by one, the values not worth their price; the others make up for them."""
    sizes = np.sqrt(np.diag(precision)) + 1e-300
    covariance = np.linalg.inv(precision / np.outer(sizes, sizes) + 1e-9 * np.eye(len(sizes)))
    values, kept = values * sizes, np.ones(len(values), dtype=bool)
    while True:
        worth = np.where(kept, values**2 / np.maximum(np.diag(covariance), 1e-300) - prices, np.inf)
        if worth[least := worth.argmin()] >= 0:
            return np.where(kept, values / sizes, 0), np.flatnonzero(kept)
        along = covariance[least] / covariance[least, least]
        values, covariance = (
            values - along * values[least],
            covariance - np.outer(along, covariance[least]),
        )
        kept[least] = False
