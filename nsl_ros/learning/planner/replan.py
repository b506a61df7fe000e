"""One replan: thin the experience, fit a model, and solve it on finer and finer grids."""

import math

import numpy as np

from nsl_ros.errors import Diverged, NslError
from nsl_ros.learning.planner.actions import action_features, action_set
from nsl_ros.learning.planner.chain import Chain
from nsl_ros.learning.planner.coordinates import MAX_VARIABLES, find_coordinates
from nsl_ros.learning.planner.fitting import fit_model
from nsl_ros.learning.planner.focus import Focus
from nsl_ros.learning.planner.grid import Grid, Table, product
from nsl_ros.learning.planner.job import Job, Result
from nsl_ros.learning.planner.layout import Demand, extent, lay_out, measure_demand
from nsl_ros.learning.planner.memory import Experience, thin, without_glitches
from nsl_ros.learning.planner.model import Model
from nsl_ros.learning.planner.motives import Motives
from nsl_ros.learning.planner.novelty import remoteness, tally
from nsl_ros.learning.planner.plan import Plan
from nsl_ros.task import Array

# By the number of state variables: the actions wanted at a node, and the pairs of node and action.
_ACTIONS = {1: 9, 2: 9, 3: 5, 4: 3, 5: 3, 6: 3}
_PAIRS = {1: 3e3, 2: 6e4, 3: 2e5, 4: 4.5e5, 5: 6e5, 6: 1e6}
# The last plan of a run has more pairs. A plan on fewer rows than this has fewer.
_FINAL_FACTOR, _MOST_FINAL_PAIRS, _FEW_ROWS = 3, 2.5e6, 400
# Each grid's share of the nodes, and how many horizons it adds to the values.
_PASSES = ((1 / 16, 3.0), (1 / 4, 1.0), (1, 0.6))
_CURIOUS_HORIZONS = 0.6
# The grid reaches this share of the data's range beyond it.
_MARGIN, _MARGIN_IN_SEARCH = 0.15, 0.4
_EARLY_MARGIN = 60  # over the number of rows: a close edge would only let the plant creep outward
_MOST_DOUBLINGS = 3
# Steps after which observations that still look like too many variables are refused.
_PATIENCE = 200
# Values are sums of rewards, in single precision.
_LARGEST = 1e30


def replan(job: Job) -> Result:
    """The result depends on the job alone."""
    task, random = job.task, np.random.default_rng(job.steps)
    memory = thin(np.vstack([job.memory, job.backlog]), task, job.settings.memory, random)
    rows = without_glitches(memory, task)
    seen = Experience.of(rows, task)
    if (largest := np.abs(rows).max()) > _LARGEST:
        raise Diverged(f"a state or reward reached {largest:.3g}; the planner takes {_LARGEST:g}")
    coordinates = find_coordinates(task, seen.state, seen.next_state)
    if len(coordinates) > MAX_VARIABLES:
        if job.steps < _PATIENCE and not job.final:
            return Result(memory, None)
        raise NslError(
            f"the task has {len(coordinates)} state variables, counting a cosine and its sine as "
            f"one; the planner's grid of values can hold {MAX_VARIABLES}"
        )
    return Result(memory, _solve(job, seen, fit_model(task, seen, coordinates, job.delay, random)))


def _solve(job: Job, seen: Experience, model: Model) -> Plan:
    """Each grid starts from the values of the one before, which also show where knots belong."""
    coordinates, horizon = model.coordinates, 1 / (1 - job.discount)
    start, end = coordinates.of(seen.state), coordinates.of(seen.next_state)
    actions = action_set(job.task, _ACTIONS[len(coordinates)])
    features = action_features(job.task, actions)
    motives = Motives(job.task, seen, model, features, horizon)
    margin = max(_MARGIN_IN_SEARCH if motives.searching else _MARGIN, _EARLY_MARGIN / len(start))
    box = extent(job.task, model, margin)
    nodes = _pairs(job, len(coordinates), len(start)) / len(actions)
    focus = Focus(seen, model, box, motives.searching)
    demand = Demand.even(len(coordinates))
    coarser: tuple[Grid, Table] | None = None
    for share, horizons in _PASSES:
        grid = lay_out(model, box, focus.density, demand, share * nodes, focus.anchor)
        chain = Chain(model, grid, features, job.discount, _doublings(grid, model, start, features))
        remote = remoteness(grid, coordinates, np.vstack([start, end]))
        values = _refined(*coarser, grid) if coarser else np.zeros(grid.size, dtype=np.float32)
        values, best = chain.solve(values, motives.caution(remote), horizons * horizon)
        if share < 1 and not motives.searching:
            starts = tally(grid, start) + tally(grid, focus.points)
            demand = measure_demand(grid, values, chain.visits(best, starts, horizon))
        coarser = grid, values
    bonus = motives.curiosity(remote, chain.promise, job.settings.curiosity)
    curious_values, _ = chain.solve(values, bonus, _CURIOUS_HORIZONS * horizon)
    return Plan(
        model=model,
        grid=grid,
        actions=actions,
        best=best.astype(np.int16),
        values=values,
        curious_values=curious_values,
        curious_share=np.array(motives.curious_share(job.steps)),
        searching=np.array(motives.searching),
        discount=np.array(job.discount),
    )


def _pairs(job: Job, variables: int, rows: int) -> float:
    usual = _PAIRS[variables]
    if job.final:
        return job.settings.effort * min(_FINAL_FACTOR * usual, _MOST_FINAL_PAIRS)
    return job.settings.effort * usual * min(1, 0.25 + rows / _FEW_ROWS)


def _refined(coarse: Grid, values: Table, fine: Grid) -> Table:
    nodes, weights = coarse.simplices(product(fine.axes))
    refined: Table = np.einsum("ij,ij->i", values[nodes], weights)
    return refined


def _doublings(grid: Grid, model: Model, points: Array, actions: Array) -> int:
    """Hold actions until a move spans about a cell; shorter moves mostly blur the values."""
    points = points[:: len(points) // 200 + 1]
    arrivals, _ = model.predict(points, model.motion.given(actions))
    cells = np.abs(grid.locate(arrivals) - grid.locate(points).repeat(len(actions), axis=1))
    typical = np.median(cells.max(axis=0).reshape(len(points), -1).max(axis=1))
    return int(np.clip(math.floor(math.log2(1.5 / max(typical, 1e-3))), 0, _MOST_DOUBLINGS))
