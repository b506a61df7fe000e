"""One replan: thin the experience, fit a model and an objective, and solve."""

import numpy as np

from nsl_ros.learning.planner.change import rows_since_change, usual_drift
from nsl_ros.learning.planner.experience import Experience, as_inherited, thin
from nsl_ros.learning.planner.fit_model import Fitted, fit_model
from nsl_ros.learning.planner.job import Job, Result
from nsl_ros.learning.planner.model.coordinates import Coordinates
from nsl_ros.learning.planner.model.dataset import Dataset
from nsl_ros.learning.planner.model.gaussian import GaussianDynamics
from nsl_ros.learning.planner.model.neural import NeuralDynamics
from nsl_ros.learning.planner.objective.fit import fit_objective
from nsl_ros.learning.planner.objective.fit_known import fit_known
from nsl_ros.learning.planner.plan import Plan, Solver, read_plan, write_plan
from nsl_ros.learning.planner.predictor import Predictor
from nsl_ros.learning.planner.soft_start import Power, next_caps, next_power
from nsl_ros.learning.planner.solvers.gradient.solve import improve
from nsl_ros.learning.planner.solvers.grid.solve import solve
from nsl_ros.learning.planner.solvers.grid.transitions import Transitions
from nsl_ros.task import Array, Outcome

# The last plan is judged on the newest rows that it had not seen, if there are a few.
_FEWEST_FRESH, _MOST_FRESH = 5, 200
# A model errs more on rows that it has not seen, so the last one's drift on those counts in part.
_STILL_COUNTS = 0.7
# A change is looked for among this many rows at least, if as many came before it. It is believed if
# setting the old rows apart leaves this share of the misses.
_SETTLED, _CLEARLY_LESS = 100, 0.6


def replan(job: Job) -> Result:
    """The result depends on the job alone."""
    task, random = job.task, np.random.default_rng(job.steps)
    last = read_plan(job.plan, task, job.settings)
    memory, fitted, since_change = _remember(job, last, random)
    predictor, seen, data, hindsight, networks = fitted
    dynamics, readout, history = predictor.dynamics, predictor.readout, predictor.history
    rows, (fresh, miss) = fitted.sound, _judge(last, job) if last else ([], None)
    arrivals = hindsight.arrivals[rows]
    unexplained = _share_missed(data.coordinates, data.start[rows], arrivals, data.end[rows])
    before = last.power if last else Power()
    power = next_power(task, seen, before, unexplained, miss, len(job.backlog) or len(memory))
    power = power._replace(caps=next_caps(task, seen, last.power if last else None, job.steps))
    misses = [(readout(arrivals)[:, : len(task.state)], seen.next_state[rows]), *fresh]
    known = fit_known(task, seen, readout, misses, 1 / (1 - job.discount))
    paid = Dataset(data.task, history.as_sent(seen), data.coordinates) if any(history.lag) else data
    objective = fit_objective(paid, hindsight, random, isinstance(dynamics, NeuralDynamics), known)
    own = job._replace(task=data.task)
    if isinstance(dynamics, GaussianDynamics):
        model = Transitions(dynamics, objective)
        tables, outlook = solve(own, power.shares, paid.seen, model, hindsight.error, random)
        solver, solution = Solver.GRID, tables.arrays()
    else:
        assert isinstance(dynamics, NeuralDynamics)
        improved, outlook = improve(own, data, dynamics, objective, networks, random)
        solver, solution = Solver.GRADIENT, improved.arrays()
    usual = _usual_drift(job, fitted, None if since_change else last)
    plan = write_plan(solver, predictor, objective, outlook, solution, power, usual)
    return Result(memory, plan, since_change)


def fit_predictor(job: Job) -> Predictor:
    """Fit the model alone."""
    return _remember(job, None, np.random.default_rng(job.steps))[1].predictor


def _remember(
    job: Job, last: Plan | None, random: np.random.Generator
) -> tuple[Array, Fitted, int]:
    """Return the rows to keep, their model, and how many are new if the plant has just changed.

    Rows from before a change count as another run's, so they are believed where the two agree.
    """
    task, rows = job.task, np.vstack([job.memory, job.backlog])
    memory = thin(rows, task, job.settings.memory, random)
    fitted = fit_model(job, memory, last, random)
    own = int(np.sum(Experience.of(rows, task).inherited == 0))
    suspects = min(max(len(job.backlog), _SETTLED), own - _SETTLED)
    if not (last and task.is_robot and suspects > 0):
        return memory, fitted, 0
    if count := rows_since_change(task, last, rows[-suspects:]):
        rows = np.vstack([as_inherited(rows[:-count]), rows[-count:]])
        apart = thin(rows, task, job.settings.memory, random)
        other = fit_model(job, apart, last, random)
        # A new part of the same plant surprises too, but one model then explains both.
        if _unexplained(other, count) < _CLEARLY_LESS * _unexplained(fitted, count):
            return apart, other, count
    return memory, fitted, 0


def _usual_drift(job: Job, fitted: Fitted, last: Plan | None) -> Array:
    if not job.task.is_robot:
        return np.zeros(len(fitted.data.coordinates))
    own = fitted.seen.inherited == 0
    usual = usual_drift(fitted.predictor, Experience(*(column[own] for column in fitted.seen)))
    if not (last and last.predictor and last.usual_drift is not None):
        return usual
    if not np.array_equal(last.policy.coordinates.column, fitted.data.coordinates.column):
        return usual
    fresh = Experience.of(job.backlog, job.task)
    drifts = [last.usual_drift, *([usual_drift(last.predictor, fresh)] if len(job.backlog) else [])]
    return np.asarray(np.maximum(usual, _STILL_COUNTS * np.max(drifts, axis=0)))


def _unexplained(fitted: Fitted, count: int) -> float:
    data, arrivals = fitted.data, fitted.hindsight.arrivals
    return _share_missed(data.coordinates, *(x[-count:] for x in (data.start, arrivals, data.end)))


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
