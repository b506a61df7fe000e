"""Taking what can be used from a robot's formulas, with margins that fit the model's errors."""

import dataclasses

import numpy as np

from nsl_ros.learning.known.program import CONSTANT, Program, Step
from nsl_ros.learning.known.terms import Terms, known_terms
from nsl_ros.learning.planner.actions import feature_count
from nsl_ros.learning.planner.experience import Experience
from nsl_ros.learning.planner.model.dataset import unless_too_few
from nsl_ros.learning.planner.model.readout import Readout
from nsl_ros.learning.planner.objective.known import KnownObjective
from nsl_ros.task import Array, Task

# A limit's clearance is this many times what the model's errors usually do to its margin, and
# within these shares of the usual margin.
_ERRORS, _LEAST, _MOST = 3.0, 0.02, 0.3
_FEW_ROWS = 20  # a model on so few has the most, whatever its errors seem to be
_USUAL = 0.9  # a quantile
_EXACT = 0.02  # of the rewards' range


def fit_known(
    task: Task,
    seen: Experience,
    readout: Readout,
    misses: list[tuple[Array, Array]],
    horizon: float,
) -> KnownObjective | None:
    """`misses` holds pairs of observations: rows that were predicted, and the true ones."""
    if not task.formulas or feature_count(task) != len(task.action):
        return None
    count = len(task.state)
    readout = Readout(readout.coordinates, readout.weights[:, :count], readout.faithful[:count])
    terms = known_terms(task, hidden=np.flatnonzero(~readout.faithful).tolist())
    rows = np.hstack([seen.next_state, seen.action, seen.previous])
    running = unless_too_few(~seen.ended)
    if terms.reward:
        # Something else may add to the reward, as `repeat` does.
        errors = np.abs(terms.reward(rows)[running, 0] - seen.reward[running])
        if not np.quantile(errors, _USUAL) <= _EXACT * np.ptp(seen.reward[running]) + 1e-9:
            terms = terms._replace(reward=Program([], []))
    margins = Program.joined([terms.goal, terms.limits])
    if not (terms.reward or margins):
        return None
    low, high = np.array([(action.low, action.high) for action in task.action]).T
    known = KnownObjective(
        readout=readout,
        action_scale=np.array([(high + low) / 2, np.where(high > low, (high - low) / 2, 1)]),
        reward=terms.reward,
        margins=margins,
        pay=_pay(terms, seen.reward[running], horizon),
        has_goal=bool(terms.goal),
        clearance=np.ones(len(margins)),
        worst=float(seen.reward.min()),
    )
    return dataclasses.replace(known, clearance=_clearance(known, rows, misses))


def _pay(terms: Terms, rewards: Array, horizon: float) -> Program:
    """A failure whose price cannot be worked out costs the worst reward, for a whole horizon."""

    def constant(value: float) -> Program:
        return Program([Step(CONSTANT, value=float(value))], [0])

    usual = terms.reward or constant(rewards.mean())
    failing = terms.failure_reward or constant(horizon * (rewards.min() - np.abs(rewards).max()))
    parts = Program.joined([terms.goal_reward or usual, failing, usual])
    *ends, going_on = parts.outputs
    steps = [*parts.steps, *(Step("Sub", (end, going_on)) for end in ends)]
    return Program(steps, [len(steps) - 2, len(steps) - 1])


def _clearance(known: KnownObjective, rows: Array, misses: list[tuple[Array, Array]]) -> Array:
    def margins(observations: Array) -> Array:
        actions = np.resize(rows[:, observations.shape[1] :], (len(observations), width))
        return np.nan_to_num(known.margins(np.hstack([observations, actions])))

    width = 2 * known.action_scale.shape[1]
    errors = [np.quantile(np.abs(margins(a) - margins(b)), _USUAL, axis=0) for a, b in misses]
    usual = np.abs(np.nan_to_num(known.margins(rows))).mean(axis=0) + 1e-12
    least = max(_LEAST, _MOST * min(_FEW_ROWS / len(rows), 1))
    clearance: Array = np.clip(_ERRORS * np.max(errors, axis=0), least * usual, _MOST * usual)
    # Nothing is lost by stopping just short of a goal, since the next step may reach it.
    clearance[: known.has_goal] /= _ERRORS
    return clearance
