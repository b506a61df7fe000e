"""One replan: thin the experience, choose a solver, fit a model and an objective, and solve."""

from typing import NamedTuple

import numpy as np

from nsl_ros.errors import Diverged
from nsl_ros.learning.learner import Arrays
from nsl_ros.learning.planner.capacity import choose_solver
from nsl_ros.learning.planner.experience import Experience, thin, without_glitches
from nsl_ros.learning.planner.fit_history import fit_history
from nsl_ros.learning.planner.history import History
from nsl_ros.learning.planner.job import Job, Result
from nsl_ros.learning.planner.model.coordinates import Coordinates, find_coordinates
from nsl_ros.learning.planner.model.dataset import NO_DELAY, Dataset, unless_too_few
from nsl_ros.learning.planner.model.derived import with_derived
from nsl_ros.learning.planner.model.dynamics import Dynamics, Hindsight
from nsl_ros.learning.planner.model.fit_gaussian import fit_gaussian_dynamics
from nsl_ros.learning.planner.model.fit_neural import fit_neural_dynamics
from nsl_ros.learning.planner.model.gaussian import GaussianDynamics
from nsl_ros.learning.planner.model.neural import NeuralDynamics
from nsl_ros.learning.planner.model.periodic import with_turning
from nsl_ros.learning.planner.model.readout import Readout
from nsl_ros.learning.planner.objective.fit import fit_objective
from nsl_ros.learning.planner.objective.fit_known import fit_known
from nsl_ros.learning.planner.plan import DELAY, LAG, Plan, Solver, read_plan, write_plan
from nsl_ros.learning.planner.predictor import Predictor
from nsl_ros.learning.planner.soft_start import Power, next_power
from nsl_ros.learning.planner.solvers.gradient.policy import NetworkPolicy
from nsl_ros.learning.planner.solvers.gradient.solve import improve, updates_for
from nsl_ros.learning.planner.solvers.grid.solve import solve
from nsl_ros.learning.planner.solvers.grid.transitions import Transitions
from nsl_ros.task import Array, Outcome

# Values are sums of rewards, in single precision.
_LARGEST = 1e30
# The last plan is judged on the newest rows that it had not seen, if there are a few.
_FEWEST_FRESH, _MOST_FRESH = 5, 200
_USUAL = 0.95  # a quantile of the model's misses


class Fitted(NamedTuple):
    """A model, and the rows that it was fitted to."""

    predictor: Predictor
    data: Dataset  # each action stands where it was felt
    hindsight: Hindsight
    networks: NetworkPolicy | None  # the last plan's, if they can be carried over


def replan(job: Job) -> Result:
    """The result depends on the job alone."""
    task, random = job.task, np.random.default_rng(job.steps)
    memory = thin(np.vstack([job.memory, job.backlog]), task, job.settings.memory, random)
    seen, last = _sound(memory, job), read_plan(job.plan, task, job.settings)
    predictor, data, hindsight, networks = fit_model(job, seen, last, random)
    dynamics, readout, history = predictor.dynamics, predictor.readout, predictor.history
    rows, count = unless_too_few(data.sound), len(task.state)
    misses = [(readout(hindsight.arrivals[rows])[:, :count], seen.next_state[rows])]
    fresh, miss = _judge(last, job) if last else ([], None)
    unexplained = _share_missed(
        data.coordinates, data.start[rows], hindsight.arrivals[rows], data.end[rows]
    )
    before, count = last.power if last else Power(), len(job.backlog) or len(memory)
    power = next_power(task, seen, before, unexplained, miss, count)
    known = fit_known(task, seen, readout, misses + fresh, 1 / (1 - job.discount))
    paid = Dataset(data.task, history.as_sent(seen), data.coordinates) if any(history.lag) else data
    on_a_grid = isinstance(dynamics, GaussianDynamics)
    objective = fit_objective(paid, hindsight, random, not on_a_grid, known)
    job = job._replace(task=data.task)
    solution: Arrays
    if isinstance(dynamics, GaussianDynamics):
        model = Transitions(dynamics, objective)
        tables, outlook = solve(job, power.share, paid.seen, model, hindsight.error, random)
        solver, solution = Solver.GRID, tables.arrays()
    else:
        assert isinstance(dynamics, NeuralDynamics)
        improved, outlook = improve(job, data, dynamics, objective, networks, random)
        solver, solution = Solver.GRADIENT, improved.arrays()
    errors = np.abs(data.coordinates.difference(hindsight.arrivals, data.end)[rows])
    usual = np.quantile(errors, _USUAL, axis=0)
    return Result(memory, write_plan(solver, predictor, objective, outlook, solution, power, usual))


def fit_predictor(job: Job) -> Predictor:
    """Fit the model alone."""
    random = np.random.default_rng(job.steps)
    rows = thin(np.vstack([job.memory, job.backlog]), job.task, job.settings.memory, random)
    return fit_model(job, _sound(rows, job), None, random).predictor


def fit_model(job: Job, seen: Experience, last: Plan | None, random: np.random.Generator) -> Fitted:
    coordinates = find_coordinates(job.task, seen.state, seen.next_state)
    before = History(job.plan.get(LAG, History().lag), last.history.hidden if last else None)
    history = fit_history(
        Dataset(job.task, seen, coordinates), job.settings, before, np.random.default_rng(job.steps)
    )
    task, felt = history.task(job.task), history.as_felt(seen)
    if history.hidden:
        coordinates = find_coordinates(task, felt.state, felt.next_state)
    # What is left of the delay is sought from where it was.
    delay = np.clip(job.plan.get(DELAY, NO_DELAY) + before.lag - history.lag, 0, 1)
    if last and last.history.hidden_names(job.task) != history.hidden_names(job.task):
        last = None
    had_grid = last and last.solver == Solver.GRID and len(last.policy.coordinates)
    networks = last.policy if last and isinstance(last.policy, NetworkPolicy) else None
    dynamics: Dynamics
    if (
        choose_solver(task, len(coordinates), job.settings, had_grid == len(coordinates))
        == Solver.GRID
    ):
        data = Dataset(task, felt, coordinates)
        dynamics, hindsight = fit_gaussian_dynamics(data, delay, random)
    else:
        data = Dataset(task, felt, with_derived(with_turning(coordinates, task, felt), task, felt))
        dynamics, hindsight = fit_neural_dynamics(
            data, delay, networks.dynamics if networks else None, updates_for(job, networks), random
        )
    readout = Readout.fit(data.coordinates, np.vstack([felt.state, felt.next_state]))
    return Fitted(Predictor(job.task, history, dynamics, readout), data, hindsight, networks)


def _sound(rows: Array, job: Job) -> Experience:
    rows = without_glitches(rows, job.task)
    if (largest := np.abs(rows).max()) > _LARGEST:
        raise Diverged(f"a state or reward reached {largest:.3g}; the planner takes {_LARGEST:g}")
    seen = Experience.of(rows, job.task)
    # Another run's rows may be all that is known of this run's plant too.
    return seen._replace(inherited=seen.inherited * (not seen.inherited.all()))


def _judge(last: Plan, job: Job) -> tuple[list[tuple[Array, Array]], float | None]:
    """Return the last plan's predictions of new rows beside the truth, and the share it missed."""
    rows = job.backlog[Experience.of(job.backlog, job.task).outcome != Outcome.FAILURE]
    if not (last.predictor and job.task.is_robot and len(rows) >= _FEWEST_FRESH):
        return [], None
    fresh, coordinates = Experience.of(rows[-_MOST_FRESH:], job.task), last.policy.coordinates
    start, expected, end = last.predictor.one_step(fresh)
    predicted = last.predictor.readout(expected)[:, : len(job.task.state)]
    return [(predicted, fresh.next_state)], _share_missed(coordinates, start, expected, end)


def _share_missed(coordinates: Coordinates, start: Array, expected: Array, end: Array) -> float:
    """Return the share of a variable's motion that is missed, on average."""
    missed, moved = (np.abs(coordinates.difference(end, x)).mean(axis=0) for x in (expected, start))
    return float(np.mean(missed[moved > 0] / moved[moved > 0])) if moved.any() else 1.0
