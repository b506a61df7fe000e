"""Learning an `Objective` from the rewards and ends that were seen."""

import dataclasses

import numpy as np

from nsl_ros.learning.planner.experience import OWN_RUN, Experience, Mask
from nsl_ros.learning.planner.model.dataset import FEWEST_ROWS, NO_DELAY, Dataset, unless_too_few
from nsl_ros.learning.planner.model.dynamics import Hindsight
from nsl_ros.learning.planner.objective.known import NEVER, KnownObjective
from nsl_ros.learning.planner.objective.objective import Objective
from nsl_ros.learning.planner.objective.reward import Reward, fit_reward
from nsl_ros.learning.planner.objective.terminals import Events, fit_events
from nsl_ros.learning.planner.regression.polynomial import Polynomial
from nsl_ros.learning.planner.regression.rbf import RbfNetwork
from nsl_ros.task import Array, Outcome

# Rewards this many times the range of the others below them are fines.
_FINE = 3
# A failure within this many clearances of a known limit was caused by it.
_NEAR_A_LIMIT = 3


def fit_objective(
    data: Dataset,
    hindsight: Hindsight,
    random: np.random.Generator,
    quadratic: bool,
    known: KnownObjective | None = None,
) -> Objective:
    """Learn what is not `known`. Without `quadratic` that is Gaussian units, as the grid needs."""
    seen, knows_reward = data.seen, bool(known and known.reward)
    fined = _fined(seen) & (not knows_reward)
    running = unless_too_few(~seen.ended & ~fined)
    reward = _no_reward(data) if knows_reward else fit_reward(data, running, random, quadratic)
    # An objective with no ends yet, whose errors tell what those pay.
    objective = Objective(
        coordinates=data.coordinates,
        reward=reward.network.given(OWN_RUN),
        quadratic=reward.products,
        squared=reward.squared,
        reward_range=_reward_range(seen.reward[running]),
        ends=RbfNetwork.constant(0, 0.0),
        fines=RbfNetwork.constant(0, 0.0),
        known=known,
    )
    inputs = data.inputs(data.start, NO_DELAY)
    raw = (reward.network(inputs) + reward.products(inputs[:, :-1]))[:, 0]
    usual = objective.rewards(raw)
    # An end of unknown kind is learned as a goal is: it counts for what it pays, with no margin.
    failure = seen.outcome == Outcome.FAILURE
    goal = seen.ended & ~failure
    if known:
        actual, expected = (known.inputs(at, data.action) for at in (data.end, hindsight.arrivals))
        usual = known.rewards(actual) if knows_reward else usual
        goal &= not known.has_goal
        # By the end of the step, a guard may have braked back from its line.
        room = np.hstack([known.room(actual), known.room(expected)])
        failure &= room.min(axis=1, initial=np.inf) > _NEAR_A_LIMIT
    events = Events(data, goal, failure, hindsight, data.action, seen.reward - usual)
    ends = fit_events(events, objective, random)
    if known and len(ends.bias) == 2:
        ends = _with_both_kinds(ends, kind=int(failure.any()))
    # One fine alone may be a glitch. If it is not, it will come again.
    fined &= fined.sum() > 1
    fines = fit_events(events._replace(goal=np.zeros_like(goal), failure=fined), objective, random)
    return dataclasses.replace(objective, ends=ends, fines=fines)


def _with_both_kinds(ends: RbfNetwork, kind: int) -> RbfNetwork:
    """Make room for the kind of end that was never learned: 0 is a goal, and 1 a failure."""
    places, never = np.eye(4)[kind::2], NEVER * np.eye(4)[1 - kind]
    weights, trend, bias = (x @ places for x in (ends.weights, ends.trend, ends.bias))
    return RbfNetwork(ends.centres, ends.inverse_widths, weights, trend, bias + never)


def _no_reward(data: Dataset) -> Reward:
    inputs = data.coordinates.width + data.action.shape[1]
    none = Polynomial(inputs, np.zeros((0, 2), dtype=np.intp), np.zeros((0, 1)))
    return Reward(RbfNetwork.constant(inputs + 1, 0.0), none, squared=False)


def _fined(seen: Experience) -> Mask:
    """Mark the rows with a sudden large cost, around which a smooth fit would ring."""
    none = np.zeros(len(seen.reward), dtype=bool)
    ordered = np.sort(seen.reward[~seen.ended])
    gaps = np.diff(ordered[: len(ordered) // 2])
    wide = np.flatnonzero(gaps > _FINE * (ordered[-1:] - ordered[1 : len(gaps) + 1]))
    if len(ordered) < 2 * FEWEST_ROWS or not len(wide):
        return none
    fined: Mask = ~seen.ended & (seen.reward <= ordered[wide[-1]])
    # If episodes start there, it is the other rows that are special.
    return none if 2 * np.sum(fined * seen.first) > seen.first.sum() else fined


def _reward_range(rewards: Array) -> Array:
    """Let predictions pass the extremes seen by a little, unless those are common."""
    low, nearly_low, nearly_high, high = np.quantile(rewards, [0, 0.1, 0.9, 1])
    room = np.minimum([nearly_low - low, high - nearly_high], 0.1 * (high - low))
    return np.array([low - room[0], high + room[1]])
