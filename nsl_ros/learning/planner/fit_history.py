"""Finding a `History`: which past command explains the motion, and what the state leaves out.

Many delays are compared by quick regressions. A hidden variable costs a solver dearly, so a
Gaussian process must confirm it.
"""

import dataclasses
from typing import Any

import numpy as np

from nsl_ros.learning.planner.actions import action_features
from nsl_ros.learning.planner.capacity import MAX_VARIABLES, choose_solver
from nsl_ros.learning.planner.experience import PAST_ACTIONS, Experience, Indices
from nsl_ros.learning.planner.history import MAX_DELAY, History
from nsl_ros.learning.planner.model.coordinates import Coordinates
from nsl_ros.learning.planner.model.dataset import CONVINCING, Dataset
from nsl_ros.learning.planner.regression.basis import spread_out
from nsl_ros.learning.planner.regression.evidence import best_prior, misfits
from nsl_ros.learning.planner.regression.gaussian_process import spread
from nsl_ros.learning.planner.regression.stepwise import least_squares, products, select_terms
from nsl_ros.learning.planner.settings import PlannerSettings
from nsl_ros.task import MAX_STATE_VARIABLES, Array

_DELAYS = np.arange(0, PAST_ACTIONS + 1.01, 0.25)
_MOST_ROWS, _FEWEST_ROWS, _ROWS_PER_TERM = 300, 16, 3
# Neighbouring rows err alike, so only this many count as evidence.
_EVIDENCE = 100
# A speed is hidden if the model misses this share of a variable's change without it, and at most
# that share of the same with it. To be worth a change of solver, it must miss far more.
_MISSED, _MISSED_BADLY, _STILL_MISSED = 0.2, 0.6, 0.6
_ROWS_FOR_A_SPEED = 40
_ONCE_FOUND = 0.5  # of those first shares, below which a speed is dropped again
_OUTLIER = 4.0


def fit_history(
    data: Dataset, settings: PlannerSettings, last: History, random: np.random.Generator
) -> History:
    """`data` holds the rows as they were observed. What was `last` found is favoured."""
    seen, coordinates = data.seen, data.coordinates
    usable = data.sound & ~data.clipped & (seen.first == 0)
    runs = [np.flatnonzero(usable & (seen.inherited == run)) for run in (0, 1)]
    # A long hold says little, so the rows are chosen for variety.
    places = np.hstack([coordinates.features(data.start), _scaled(data.change) / 2, data.action])
    evidence = {
        run: _Evidence(data, rows[spread_out(places[rows], _MOST_ROWS, random)])
        for run, rows in enumerate(runs)
        if len(rows) >= _FEWEST_ROWS
    }
    if not evidence:
        return last
    kept = np.isin(coordinates.column, last.hidden.column if last.hidden else [])
    hidden = max(evidence.values(), key=len).hidden(np.flatnonzero(kept), settings)
    lag, excess = last.lag.copy(), 0.0
    for run, own in sorted(evidence.items(), reverse=True):
        delay = own.delay(hidden, int(lag[run]))
        excess = delay if delay > MAX_DELAY + 0.5 else 0.0
        if not lag[run] <= delay <= lag[run] + 1:
            lag[run] = min(int(delay), MAX_DELAY)
    if 0 not in evidence:
        lag[0] = lag[1]
    return History(lag, _subset(coordinates, hidden) if len(hidden) else None, excess)


class _Evidence:
    """Some rows of one run."""

    def __init__(self, data: Dataset, rows: Indices) -> None:
        seen = Experience(*(column[rows] for column in data.seen))
        coordinates, start = data.coordinates, data.start[rows]
        self._task = task = data.task
        self._features = coordinates.features(start)
        self._changes = _scaled(data.change[rows])
        self._earlier = _scaled(coordinates.difference(start, coordinates.of(seen.earlier)))
        sent = action_features(task, seen.sent.reshape(-1, len(task.action)))
        self._sent = sent.reshape(len(rows), PAST_ACTIONS + 2, -1)

    def __len__(self) -> int:
        return len(self._changes)

    def delay(self, hidden: Indices, lag: int) -> float:
        """Return the likeliest delay in periods, or one within `lag` if that is nearly as good."""
        inputs = self._inputs(hidden)
        errors = [self._errors(inputs, change) for change in self._changes.T]
        costs = np.log(errors).sum(axis=0) * min(len(self), _EVIDENCE)
        costs -= 2 * CONVINCING * ((lag <= _DELAYS) & (lag + 1 >= _DELAYS))
        return float(_DELAYS[costs.argmin()])

    def hidden(self, known: Indices, settings: PlannerSettings) -> Indices:
        """Return the variables whose last change says much that the state does not."""
        count, hidden = self._changes.shape[1], list[int]()
        room = min(MAX_VARIABLES - count, MAX_STATE_VARIABLES - len(self._task.state))
        for variable in range(count):
            if len(hidden) < room and (len(self) >= _ROWS_FOR_A_SPEED or variable in known):
                solvers = {
                    choose_solver(self._task, count + len(hidden) + more, settings)
                    for more in (0, 1)
                }
                least = _MISSED if len(solvers) == 1 else _MISSED_BADLY
                least *= _ONCE_FOUND if variable in known else 1
                others = np.setdiff1d(np.union1d(known, hidden), [variable]).astype(np.intp)
                hidden += [variable] * self._hides_speed(variable, others, least)
        return np.sort(np.array(hidden, dtype=np.intp))

    def _hides_speed(self, variable: int, hidden: Indices, least: float) -> bool:
        change, without = self._changes[:, variable], self._inputs(hidden)
        rivals = without, self._inputs(np.union1d(hidden, [variable]))
        errors = [self._errors(inputs, change) for inputs in rivals]
        if errors[0].min() < least or errors[1].min() > _STILL_MISSED * errors[0].min():
            return False
        sample = np.arange(len(self))[:: len(self) // _EVIDENCE + 1]
        missed = []
        for inputs, own in zip(rivals, errors, strict=True):
            inputs = np.hstack([inputs, self._felt(_DELAYS[own.argmin()])])
            missed.append(_error_left_out(inputs[sample], change[sample]))
        return bool(missed[0] > least and missed[1] < _STILL_MISSED * missed[0])

    def _inputs(self, hidden: Indices) -> Array:
        return np.hstack([self._features, self._earlier[:, hidden]])

    def _felt(self, delay: float) -> Array:
        whole = min(int(delay), PAST_ACTIONS)
        late = delay - whole
        felt: Array = (1 - late) * self._sent[:, whole] + late * self._sent[:, whole + 1]
        return felt

    def _errors(self, inputs: Array, change: Array) -> Array:
        """Return how far a polynomial misses a variable's change, under each delay."""
        count, width = inputs.shape[1], self._sent.shape[2]
        most = len(self) // _ROWS_PER_TERM
        linear = np.column_stack([np.zeros(count + width + 1, int), np.arange(count + width + 1)])
        if len(linear) > most:
            return np.ones(len(_DELAYS))
        # The products are chosen with every past action at hand, so that none is favoured.
        terms = select_terms(np.hstack([inputs, self._sent.reshape(len(self), -1)]), change)
        terms = np.where(terms > count, count + 1 + (terms - count - 1) % width, terms)
        terms = np.vstack([linear, np.unique(terms[terms[:, 0] > 0], axis=0)])[:most]
        errors = []
        for delay in _DELAYS:
            design = products(np.hstack([inputs, self._felt(delay)]), terms)
            misses = np.abs(design @ least_squares(design, change) - change)
            usual = np.minimum(misses, _OUTLIER * spread(misses))
            errors.append(np.sqrt(usual @ usual / (len(self) - len(terms))) + 1e-3)
        return np.array(errors)


def _error_left_out(inputs: Array, targets: Array) -> float:
    """Return how far a Gaussian process usually misses a target that it was not given."""
    targets = targets - targets.mean()
    prior, _ = best_prior(inputs, targets, inputs.shape[1])
    return prior.noise * float(spread(misfits(prior, inputs, targets)))


def _scaled(columns: Array) -> Array:
    sizes = columns.std(axis=0)
    scaled: Array = columns / np.where(sizes > 0, sizes, 1)
    return scaled


def _subset(coordinates: Coordinates, variables: Indices) -> Coordinates:
    fields: dict[str, Any] = {k: v[variables] for k, v in coordinates.arrays().items()}
    return dataclasses.replace(coordinates, **fields)
