"""One replan: thin the experience, choose a solver, fit a model and an objective, and solve."""

import numpy as np

from nsl_ros.errors import Diverged
from nsl_ros.learning.learner import Arrays
from nsl_ros.learning.planner.capacity import choose_solver
from nsl_ros.learning.planner.experience import Experience, thin, without_glitches
from nsl_ros.learning.planner.job import Job, Result
from nsl_ros.learning.planner.model.coordinates import find_coordinates
from nsl_ros.learning.planner.model.dataset import NO_DELAY, Dataset
from nsl_ros.learning.planner.model.derived import with_derived
from nsl_ros.learning.planner.model.fit_gaussian import fit_gaussian_dynamics
from nsl_ros.learning.planner.model.fit_neural import fit_neural_dynamics
from nsl_ros.learning.planner.model.periodic import with_turning
from nsl_ros.learning.planner.objective.fit import fit_objective
from nsl_ros.learning.planner.plan import DELAY, Solver, read_plan, write_plan
from nsl_ros.learning.planner.solvers.gradient.policy import NetworkPolicy
from nsl_ros.learning.planner.solvers.gradient.solve import improve, updates_for
from nsl_ros.learning.planner.solvers.grid.policy import GridPolicy
from nsl_ros.learning.planner.solvers.grid.solve import solve
from nsl_ros.learning.planner.solvers.grid.transitions import Transitions

# Values are sums of rewards, in single precision.
_LARGEST = 1e30


def replan(job: Job) -> Result:
    """The result depends on the job alone."""
    task, random = job.task, np.random.default_rng(job.steps)
    memory = thin(np.vstack([job.memory, job.backlog]), task, job.settings.memory, random)
    rows = without_glitches(memory, task)
    if (largest := np.abs(rows).max()) > _LARGEST:
        raise Diverged(f"a state or reward reached {largest:.3g}; the planner takes {_LARGEST:g}")
    seen = Experience.of(rows, task)
    coordinates = find_coordinates(task, seen.state, seen.next_state)
    last = read_plan(job.plan, task, job.settings)
    had_grid = isinstance(last, GridPolicy) and len(last.coordinates) == len(coordinates)
    if choose_solver(task, len(coordinates), job.settings, had_grid) == Solver.GRID:
        return Result(memory, _on_a_grid(job, Dataset(task, seen, coordinates), random))
    coordinates = with_derived(with_turning(coordinates, task, seen), task, seen)
    networks = last if isinstance(last, NetworkPolicy) else None
    return Result(memory, _by_gradients(job, Dataset(task, seen, coordinates), networks, random))


def _on_a_grid(job: Job, data: Dataset, random: np.random.Generator) -> Arrays:
    dynamics, hindsight = fit_gaussian_dynamics(data, job.plan.get(DELAY, NO_DELAY), random)
    objective = fit_objective(data, hindsight, random, quadratic=False)
    tables, outlook = solve(job, data.seen, Transitions(dynamics, objective))
    return write_plan(Solver.GRID, dynamics, objective, outlook, tables.arrays())


def _by_gradients(
    job: Job, data: Dataset, last: NetworkPolicy | None, random: np.random.Generator
) -> Arrays:
    updates = updates_for(job, last)
    dynamics, hindsight = fit_neural_dynamics(
        data, job.plan.get(DELAY, NO_DELAY), last.dynamics if last else None, updates, random
    )
    objective = fit_objective(data, hindsight, random, quadratic=True)
    networks, outlook = improve(job, data, dynamics, objective, last, random)
    return write_plan(Solver.GRADIENT, dynamics, objective, outlook, networks.arrays())
