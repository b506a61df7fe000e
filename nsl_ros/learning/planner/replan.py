"""One replan: thin the experience, fit a model, and solve it on finer and finer grids."""

import math

import numpy as np

from nsl_ros.errors import NslError
from nsl_ros.learning.planner.actions import action_features, action_set
from nsl_ros.learning.planner.chain import Chain
from nsl_ros.learning.planner.coordinates import MAX_VARIABLES, find_coordinates
from nsl_ros.learning.planner.fitting import fit_model
from nsl_ros.learning.planner.grid import Grid, product
from nsl_ros.learning.planner.job import Job, Result
from nsl_ros.learning.planner.layout import Demand, extent, lay_out, measure_demand
from nsl_ros.learning.planner.memory import Experience, thin
from nsl_ros.learning.planner.model import Model
from nsl_ros.learning.planner.novelty import remoteness, tally
from nsl_ros.learning.planner.plan import Plan
from nsl_ros.task import Array, Outcome

# Pairs of a node and an action, by the number of state variables.
_PAIRS = {1: 3e3, 2: 6e4, 3: 2e5, 4: 3e5, 5: 6e5, 6: 1e6}
_FINAL_FACTOR = 4
# Each grid's share of the nodes, and how many horizons it adds to the values.
_PASSES = ((1 / 16, 3.0), (1 / 4, 1.0), (1, 0.6))
_MOST_DOUBLINGS = 3
# Steps after which observations that still look like too many variables are refused.
_PATIENCE = 200
_CAUTION, _NEAR = 0.5, 0.15
_MILD, _BOLD = 0.3, 3.0
_MARGIN, _WIDE = 0.15, 0.4
_ACTS = 3


def replan(job: Job) -> Result:
    """The result depends on the job alone."""
    task, random = job.task, np.random.default_rng(job.steps)
    memory = thin(np.vstack([job.memory, job.backlog]), task, job.settings.memory, random)
    seen = Experience.of(memory, task)
    coordinates = find_coordinates(task, np.vstack([seen.state, seen.next_state]))
    if len(coordinates) > MAX_VARIABLES:
        if job.steps < _PATIENCE:
            return Result(memory, None)
        raise NslError(
            f"the task has {len(coordinates)} state variables, counting a cosine and its sine as "
            f"one; the planner's grid of values can hold {MAX_VARIABLES}"
        )
    model = fit_model(task, seen, coordinates, job.delay, random)
    return Result(memory, _solve(job, seen, model))


def _solve(job: Job, seen: Experience, model: Model) -> Plan:
    task, coordinates = job.task, model.coordinates
    start, end = coordinates.of(seen.state), coordinates.of(seen.next_state)
    actions = action_set(task, {1: 9, 2: 9, 3: 5}.get(len(coordinates), _ACTS))
    features = action_features(task, actions)
    aimless = _is_aimless(seen, model, start, features)
    box = extent(task, model, _WIDE if aimless else _MARGIN)
    pairs = _PAIRS[len(coordinates)] * job.settings.effort
    pairs *= _FINAL_FACTOR if job.final else min(1, 0.25 + job.steps / 400)
    horizon = 1 / (1 - job.discount)
    scale = _reward_scale(seen, horizon)
    anchor = _anchor(seen, model, end)
    demand, coarser = Demand.even(len(coordinates)), None
    for share, horizons in _PASSES:
        grid = lay_out(model, box, demand, share * pairs / len(actions), anchor)
        chain = Chain(model, grid, features, job.discount, _doublings(grid, model, start, features))
        remote = remoteness(grid, coordinates, np.vstack([start, end]))
        if coarser is None:
            values = np.zeros(grid.size, dtype=np.float32)
        else:
            nodes, weights = coarser.simplices(product(grid.axes))
            values = np.sum(values[nodes] * weights, axis=1)
        caution = _CAUTION * scale * np.clip(remote - _NEAR, 0, 1)
        values, best = chain.solve(values, -caution.astype(np.float32), horizons * horizon)
        if share < 1 and not aimless:
            demand = measure_demand(grid, values, chain.visits(best, tally(grid, start), horizon))
        coarser = grid
    pull = job.settings.curiosity * scale * (_BOLD if aimless else _MILD)
    curious, _ = chain.solve(values, pull * np.minimum(remote, 1), 0.6 * horizon)
    curious_share = np.array(min(1.0, 1500 / (job.steps + 1)))
    best16 = best.astype(np.int16)
    return Plan(
        model,
        grid,
        actions,
        best16,
        values,
        curious,
        curious_share,
        np.array(job.discount),
    )


def _is_aimless(seen: Experience, model: Model, points: Array, actions: Array) -> bool:
    """Say whether nothing found so far is better than the common run of states."""
    if (seen.outcome == Outcome.GOAL).any():
        return False
    if seen.ended.any() and np.median(seen.reward) > 0:
        return False  # Staying alive is what pays.
    outputs = model.motion.given(actions)(model.coordinates.features(points))
    best = outputs.reshape(len(points), len(actions), -1)[..., -1].max(axis=1)
    return bool(best.max() - np.median(best) <= 0.02 * np.ptp(model.reward_range))


def _reward_scale(seen: Experience, horizon: float) -> float:
    """Return the size of a difference in reward, per step, that matters in this task."""
    ended, running = seen.reward[seen.ended], seen.reward[~seen.ended]
    sizes = [np.ptp(running)] if len(running) else []
    if len(ended):
        sizes += [np.abs(ended).max() / horizon, abs(np.median(seen.reward))]
    return float(max(sizes) or np.abs(seen.reward).max() or 1.0)


def _anchor(seen: Experience, model: Model, end: Array) -> Array | None:
    """Return the surest goal, which a coarse grid might otherwise step over."""
    goals = end[seen.outcome == Outcome.GOAL]
    if not len(goals):
        return None
    coordinates = model.coordinates
    goal = goals[model.ends(coordinates.features(goals))[:, 0].argmax()]
    return coordinates.centre + coordinates.difference(goal, coordinates.centre)


def _doublings(grid: Grid, model: Model, points: Array, actions: Array) -> int:
    """Hold actions until a move spans about a cell; shorter moves mostly blur the values."""
    points = points[:: len(points) // 200 + 1]
    outputs = model.motion.given(actions)(model.coordinates.features(points))
    changes = outputs.reshape(len(points), len(actions), -1)[..., :-1]
    arrivals = (points[:, None] + changes).reshape(-1, points.shape[1])
    cells = np.abs(grid.locate(arrivals) - grid.locate(points).repeat(len(actions), axis=1))
    typical = np.median(cells.max(axis=0).reshape(len(points), -1).max(axis=1))
    return int(np.clip(math.floor(math.log2(1.5 / max(typical, 1e-3))), 0, _MOST_DOUBLINGS))
