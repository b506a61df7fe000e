"""The grid solver: modified policy iteration on finer and finer grids."""

import math

import numpy as np

from nsl_ros.learning.envelope import narrowed
from nsl_ros.learning.planner.actions import action_features, action_set
from nsl_ros.learning.planner.experience import Experience
from nsl_ros.learning.planner.job import Job
from nsl_ros.learning.planner.solvers.grid.exploration import Exploration
from nsl_ros.learning.planner.solvers.grid.fit_regulator import Terms, fit_regulator
from nsl_ros.learning.planner.solvers.grid.grid import Grid, Table, product
from nsl_ros.learning.planner.solvers.grid.knot_prior import KnotPrior
from nsl_ros.learning.planner.solvers.grid.knots import Demand, extent, lay_out, measure_demand
from nsl_ros.learning.planner.solvers.grid.mdp import Mdp
from nsl_ros.learning.planner.solvers.grid.novelty import remoteness, tally
from nsl_ros.learning.planner.solvers.grid.pacing import chances_of_reaching, rate_steps
from nsl_ros.learning.planner.solvers.grid.policy import Tables
from nsl_ros.learning.planner.solvers.grid.transitions import Transitions
from nsl_ros.learning.planner.solvers.policy import Outlook
from nsl_ros.task import Array, Outcome, Task, Vector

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
_EARLY_MARGIN = 60  # over the number of beats: a close edge would only let the plant creep outward
_MOST_DOUBLINGS = 3  # of a beat


def solve(
    job: Job,
    power: float | Vector,
    seen: Experience,
    model: Transitions,
    error: Array,
    random: np.random.Generator,
) -> tuple[Tables, Outlook]:
    """`power` is the share of the actions' range in use. `error` is the model's usual one.

    Each grid starts from the values of the one before, which also show where knots belong.
    """
    coordinates, horizon = model.coordinates, 1 / (1 - job.discount)
    start, end = coordinates.of(seen.state), coordinates.of(seen.next_state)
    allowed = narrowed(job.task, power)
    actions = action_set(allowed, _ACTIONS[len(coordinates)])
    features = action_features(job.task, actions)
    exploration = Exploration(job.task, seen, model, features, horizon)
    margin = max(
        _MARGIN_IN_SEARCH if exploration.searching else _MARGIN,
        _EARLY_MARGIN * job.beat / len(start),
    )
    box = extent(job.task, model, margin)
    nodes = _pairs(job, len(coordinates), len(start)) / len(actions)
    prior = KnotPrior(seen, model, box, exploration.searching)
    toll = 0.0 if exploration.searching else exploration.scale * horizon
    demand = Demand.even(len(coordinates))
    coarser: tuple[Grid, Table] | None = None
    for share, horizons in _PASSES:
        grid = lay_out(model, box, prior.density, demand, share * nodes, prior.anchor)
        mdp = Mdp(
            model,
            grid,
            features,
            job.discount,
            _doublings(grid, model, start, features, job.beat),
            toll,
        )
        remote = remoteness(grid, coordinates, np.vstack([start, end]))
        values = _refined(*coarser, grid) if coarser else np.zeros(grid.size, dtype=np.float32)
        values, best = mdp.solve(values, exploration.caution(remote), horizons * horizon)
        if share < 1 and not exploration.searching:
            starts = tally(grid, start) + tally(grid, prior.points)
            demand = measure_demand(grid, values, mdp.visits(best, starts, horizon))
        coarser = grid, values
    bonus = exploration.curiosity(remote, mdp.promise, job.settings.curiosity)
    curious_values, _ = mdp.solve(values, bonus, _CURIOUS_HORIZONS * horizon)
    tables = Tables(grid, actions, best.astype(np.int16), values, curious_values, toll)
    if (steps := rate_steps(allowed)) is not None:
        chances = chances_of_reaching(actions, steps * mdp.steps)
        both = (values, exploration.caution(remote)), (curious_values, bonus)
        paced = np.array([mdp.solve_paced(*own, horizon, chances) for own in both])
        tables = tables._replace(paced=paced)
    if not (exploration.searching or _cannot_hold(job.task, seen, model)):
        best_reward = mdp.promise.max() - model.objective.baseline
        terms = Terms(job.task, job.discount, exploration.scale, best_reward)
        regulator = fit_regulator(model, tables, error, terms, random)
        tables = tables._replace(regulator=regulator)
    return tables, Outlook.after(job.steps // job.beat, job.discount, exploration.searching)


def _cannot_hold(task: Task, seen: Experience, model: Transitions) -> bool:
    """A regulator needs continuous actions. And a goal is to be reached, not to be held."""
    known, is_goal = model.objective.known, seen.ended & (seen.outcome != Outcome.FAILURE)
    return bool((known and known.has_goal) or is_goal.any() or any(a.values for a in task.action))


def _pairs(job: Job, variables: int, rows: int) -> float:
    usual = _PAIRS[variables]
    if job.final:
        return job.settings.effort * min(_FINAL_FACTOR * usual, _MOST_FINAL_PAIRS)
    return job.settings.effort * usual * min(1, 0.25 + rows / _FEW_ROWS)


def _refined(coarse: Grid, values: Table, fine: Grid) -> Table:
    nodes, weights = coarse.simplices(product(fine.axes))
    refined: Table = np.einsum("ij,ij->i", values[nodes], weights)
    return refined


def _doublings(grid: Grid, model: Transitions, points: Array, actions: Array, beat: int) -> int:
    """Hold actions until a move spans about a cell; shorter moves mostly blur the values."""
    points = points[:: len(points) // 200 + 1]
    arrivals, _ = model.predict(points, model.options(actions))
    cells = np.abs(grid.locate(arrivals) - grid.locate(points).repeat(len(actions), axis=1))
    typical = np.median(cells.max(axis=0).reshape(len(points), -1).max(axis=1))
    return int(
        np.clip(
            math.floor(math.log2(1.5 / max(typical, 1e-3))),
            0,
            _MOST_DOUBLINGS + int(math.log2(beat)),
        )
    )
