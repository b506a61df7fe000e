"""Finding a `Regulator`: an equilibrium, a linear-quadratic regulator there, and where it works."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import LinAlgError, solve_discrete_are
from scipy.optimize import minimize

from nsl_ros.learning.planner.actions import action_features
from nsl_ros.learning.planner.solvers.grid.grid import product
from nsl_ros.learning.planner.solvers.grid.policy import Tables
from nsl_ros.learning.planner.solvers.grid.regulator import Regulator
from nsl_ros.learning.planner.solvers.grid.transitions import Transitions
from nsl_ros.task import Array, Task

# All is measured in sizes: a radian, or half the data's range, or half an action's range.
_NUDGE = 0.03
_AT_REST = 1e-3
_TOSSED = 0.25  # a plant that chance moves this far in a step has no equilibrium to hold
# Staying is chosen if it pays within this share of the rewards' scale of what the grid can do.
_AS_GOOD = 0.03
# Every variable has at least this price, as a share of the rewards' scale.
_LEAST_PRICE = 0.01
# The prices of effort that are tried, until noise moves the command by at most this much a step.
_EFFORT_PRICES, _CHATTER = np.logspace(-3, 2, 11), 0.03
# A region holds the offsets from which the linear model never asks for more than a multiple of full
# power, nor strays beyond a distance. These pairs are tried, each on some starts at its edge.
_REGIONS = np.geomspace((1.6, 1.0), (0.3, 0.04), 8)
_TRIALS, _RELIABLE, _DEVIATIONS = 32, 0.9, 3.0
_LOST = 5.0  # times the largest region
_SECONDS, _MOST_STEPS = 1.5, 100


class Terms(NamedTuple):
    task: Task
    discount: float
    scale: float  # of the rewards
    best: float  # the most that any node pays


def fit_regulator(
    model: Transitions, tables: Tables, error: Array, terms: Terms, random: np.random.Generator
) -> Regulator | None:
    """`error` is the model's usual one."""
    (task, discount, scale, best), coordinates, grid = terms, model.coordinates, tables.grid
    # As features: the least and the greatest action, and the most that each may move in a step.
    bounds = np.quantile(action_features(task, tables.actions), (0, 1), axis=0)
    rates = np.array([2 * a.max_rate * task.period / (a.high - a.low or 1) for a in task.action])
    count = len(coordinates)
    sizes = np.r_[np.where(coordinates.angle, 1, coordinates.radius), np.ones(bounds.shape[1])]
    if (error > _TOSSED * sizes[:count]).any():
        return None

    def outcomes(rows: Array) -> Array:
        """From points and actions to the changes and the reward."""
        points, actions = np.hsplit(rows * sizes, [count])
        arrivals, rewards = model.predict_each(points, actions, actions)
        return np.column_stack([(arrivals - points) / sizes[:count], rewards / scale])

    box = np.hstack([np.array([(axis[0], axis[-1]) for axis in grid.axes]).T, bounds]) / sizes
    box[:, :count][:, coordinates.angle] += [[-1], [1]]
    top = product(grid.axes)[tables.values.argmax()]
    rest = _equilibrium(outcomes, np.r_[top, bounds.mean(axis=0)] / sizes, box, count)
    if rest is None:
        return None
    point, action = np.split(rest * sizes, [count])
    staying = (outcomes(rest[None])[0, -1] + _AS_GOOD) * scale - model.objective.baseline
    greedy, curious = (1 - discount) * np.array([tables.values.max(), tables.curious_values.max()])
    if staying < greedy:
        return None
    motion = _slopes(outcomes, rest)[:, :count].T
    free, forced = np.eye(count) + motion[:, :count], motion[:, count:]
    gain = _gain(free, forced, _prices(outcomes, rest), error / sizes[:count])
    if gain is None:
        return None
    steps = min(math.ceil(_SECONDS / task.period), _MOST_STEPS)
    authority = np.maximum(np.abs(bounds - action).min(axis=0), _NUDGE)
    closed = free - forced @ gain
    later = [np.linalg.matrix_power(closed, k) for k in range(0, steps, steps // 10 + 1)]
    limits = (np.vstack([gain / (a * authority[:, None]), np.eye(count) / b]) for a, b in _REGIONS)
    regions = np.array([np.vstack([rows @ x for x in later]) for rows in limits]) / sizes[:count]
    # A robot stays if nothing is known to pay more. A simulation had better go on learning.
    while_curious = task.is_robot and bool(
        staying >= (best if model.objective.knows_reward else curious)
    )
    regions = regions.swapaxes(1, 2)
    regulator = Regulator(point, action, (gain / sizes[:count]).T, regions[0], while_curious)
    held = _shares_held(model, regulator, regions, bounds, rates, steps, random)
    if held.max() < _RELIABLE:
        return None
    # A region that noise alone would leave is of no use.
    is_roomy = np.linalg.norm(error[:, None] * regions, axis=1).max(axis=1) < 1 / _DEVIATIONS
    chosen = max(int(is_roomy.sum()) - 1, 0)
    # The search is quicker to arrive, and the regulator gentler.
    if task.is_robot:
        chosen = min(int(np.argmax(held >= _RELIABLE)), chosen)
    return regulator._replace(region=regions[chosen])


def _slopes(outcomes: Callable[[Array], Array], at: Array, nudge: float = _NUDGE) -> Array:
    nudges = nudge * np.eye(len(at))
    above, below = np.split(outcomes(np.vstack([at + nudges, at - nudges])), 2)
    slopes: Array = (above - below) / (2 * nudge)
    return slopes


def _equilibrium(
    outcomes: Callable[[Array], Array], guess: Array, box: Array, count: int
) -> Array | None:
    """Return the best-paid point and action near the guess at which nothing changes."""
    still = {
        "type": "eq",
        "fun": lambda x: outcomes(x[None])[0, :count],
        "jac": lambda x: _slopes(outcomes, x, 1e-4)[:, :count].T,
    }
    found = minimize(
        lambda x: -outcomes(x[None])[0, -1],
        np.clip(guess, *box),
        jac=lambda x: -_slopes(outcomes, x, 1e-4)[:, -1],
        method="SLSQP",
        bounds=box.T,
        constraints=still,
        options={"maxiter": 25, "ftol": 1e-7},
    )
    rest: Array = found.x
    return rest if np.abs(outcomes(rest[None])[0, :count]).max() < _AT_REST else None


def _prices(outcomes: Callable[[Array], Array], rest: Array) -> Array:
    """Return the matrix of the quadratic cost that best stands for the reward."""
    nudges = _NUDGE * np.eye(len(rest))
    bends = [(_slopes(outcomes, rest - x) - _slopes(outcomes, rest + x))[:, -1] for x in nudges]
    curvature = np.array(bends) / (2 * _NUDGE)
    values, axes = np.linalg.eigh(curvature + curvature.T)
    prices: Array = axes * np.maximum(values / 4, 0) @ axes.T
    return prices


def _gain(free: Array, forced: Array, prices: Array, error: Array) -> Array | None:
    """Return the liveliest regulator that the noise does not shake."""
    count, width = forced.shape
    state, both, effort = prices[:count, :count], prices[:count, count:], prices[count:, count:]
    state, gain = state + _LEAST_PRICE * np.eye(count), None
    for price in _EFFORT_PRICES:
        own = effort + price * np.eye(width)
        try:
            cost = solve_discrete_are(free, forced, state, own, s=both)
        except (LinAlgError, ValueError):
            break
        gain = np.linalg.solve(own + forced.T @ cost @ forced, forced.T @ cost @ free + both.T)
        if np.linalg.norm(gain * error, axis=1).max() <= _CHATTER:
            break
    return gain


def _shares_held(
    model: Transitions,
    regulator: Regulator,
    regions: Array,
    bounds: Array,
    rates: Array,
    steps: int,
    random: np.random.Generator,
) -> Array:
    """Return, for each region, the share of starts at its edge that the model says are held."""

    def reach(offsets: Array, region: Array) -> Array:
        multiples: Array = np.abs(offsets @ region).max(axis=-1)
        return multiples

    starts = random.normal(size=(_TRIALS, regions.shape[2])) @ np.linalg.pinv(regions)
    offsets = (starts / reach(starts, regions)[..., None]).reshape(-1, regions.shape[1])
    actions, is_safe = regulator.action, np.ones(len(offsets), dtype=bool)
    for _ in range(steps):
        actions = np.clip(np.clip(regulator(offsets), *bounds), actions - rates, actions + rates)
        points, _ = model.predict_each(regulator.point + offsets, actions, actions)
        if model.objective.has_events:
            is_safe &= model.objective.ending(points, actions)[0] < 0.5
        offsets = model.coordinates.difference(points, regulator.point)
        is_safe &= reach(offsets, regions[0]) < _LOST
        offsets[~is_safe] = 0
    # Dry friction may keep it circling, so it need only end near.
    is_held = is_safe & (reach(offsets, regions[len(regions) // 2]) < 1)
    shares: Array = is_held.reshape(len(regions), -1).mean(axis=1)
    return shares
