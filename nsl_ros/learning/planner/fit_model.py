"""From rows to a `Predictor`: the variables, the history, and the kind of model that suits them."""

from typing import NamedTuple

import numpy as np

from nsl_ros.errors import Diverged
from nsl_ros.learning.planner.capacity import choose_solver
from nsl_ros.learning.planner.experience import Experience, Indices, without_glitches
from nsl_ros.learning.planner.fit_history import fit_history
from nsl_ros.learning.planner.history import History
from nsl_ros.learning.planner.job import Job
from nsl_ros.learning.planner.model.coordinates import find_coordinates
from nsl_ros.learning.planner.model.dataset import NO_DELAY, Dataset, unless_too_few
from nsl_ros.learning.planner.model.derived import with_derived
from nsl_ros.learning.planner.model.dynamics import Dynamics, Hindsight
from nsl_ros.learning.planner.model.fit_gaussian import fit_gaussian_dynamics
from nsl_ros.learning.planner.model.fit_mechanics import with_swinging_link
from nsl_ros.learning.planner.model.fit_neural import fit_neural_dynamics
from nsl_ros.learning.planner.model.periodic import with_turning
from nsl_ros.learning.planner.model.readout import Readout
from nsl_ros.learning.planner.plan import DELAY, LAG, Plan, Solver
from nsl_ros.learning.planner.predictor import Predictor
from nsl_ros.learning.planner.solvers.gradient.policy import NetworkPolicy
from nsl_ros.learning.planner.solvers.gradient.solve import updates_for
from nsl_ros.task import Array

# Values are sums of rewards, in single precision.
_LARGEST = 1e30


class Fitted(NamedTuple):
    """A model, and the rows that it was fitted to."""

    predictor: Predictor
    seen: Experience  # as they were observed
    data: Dataset  # as the solvers get them
    hindsight: Hindsight
    networks: NetworkPolicy | None  # the last plan's, if they can be carried over

    @property
    def sound(self) -> Indices:
        return unless_too_few(self.data.sound)


def fit_model(job: Job, rows: Array, last: Plan | None, random: np.random.Generator) -> Fitted:
    seen = _experience(job, rows)
    coordinates = find_coordinates(job.task, seen.state, seen.next_state)
    before = History(job.plan.get(LAG, History().lag), last.history.hidden if last else None)
    plain = with_swinging_link(Dataset(job.task, seen, coordinates))
    coordinates = plain.coordinates
    history = fit_history(plain, job.settings, before, np.random.default_rng(job.steps))
    task, felt = history.task(job.task), history.as_felt(seen)
    if history.hidden:
        coordinates = find_coordinates(task, felt.state, felt.next_state)
    # What is left of the delay is sought from where it was.
    delay = np.clip(job.plan.get(DELAY, NO_DELAY) + before.lag - history.lag, 0, 1)
    if last and last.history.hidden_names(job.task) != history.hidden_names(job.task):
        last = None
    networks = last.policy if last and isinstance(last.policy, NetworkPolicy) else None
    had_grid = bool(last and not networks and len(last.policy.coordinates) == len(coordinates))
    dynamics: Dynamics
    if choose_solver(task, len(coordinates), job.settings, had_grid) == Solver.GRID:
        data = Dataset(task, felt, coordinates)
        dynamics, hindsight = fit_gaussian_dynamics(data, delay, random)
    else:
        data = Dataset(task, felt, with_derived(with_turning(coordinates, task, felt), task, felt))
        dynamics, hindsight = fit_neural_dynamics(
            data, delay, networks.dynamics if networks else None, updates_for(job, networks), random
        )
    readout = Readout.fit(data.coordinates, np.vstack([felt.state, felt.next_state]))
    return Fitted(Predictor(job.task, history, dynamics, readout), seen, data, hindsight, networks)


def _experience(job: Job, rows: Array) -> Experience:
    rows = without_glitches(rows, job.task)
    if (largest := np.abs(rows).max()) > _LARGEST:
        raise Diverged(f"a state or reward reached {largest:.3g}; the planner takes {_LARGEST:g}")
    seen = Experience.of(rows, job.task)
    # Another run's rows may be all that is known of this run's plant too.
    return seen._replace(inherited=seen.inherited * (not seen.inherited.all()))
