"""Learning an `Objective` from the rewards and ends that were seen."""

import dataclasses

import numpy as np

from nsl_ros.learning.planner.experience import OWN_RUN, Experience, Mask
from nsl_ros.learning.planner.model.dataset import FEWEST_ROWS, NO_DELAY, Dataset, unless_too_few
from nsl_ros.learning.planner.model.dynamics import Hindsight
from nsl_ros.learning.planner.objective.objective import Objective
from nsl_ros.learning.planner.objective.reward import fit_reward
from nsl_ros.learning.planner.objective.terminals import Events, fit_events
from nsl_ros.learning.planner.regression.rbf import RbfNetwork
from nsl_ros.task import Array, Outcome

# Rewards this many times the range of the others below them are fines.
_FINE = 3


def fit_objective(
    data: Dataset, hindsight: Hindsight, random: np.random.Generator, quadratic: bool
) -> Objective:
    """Without `quadratic` the reward is Gaussian units alone, as the grid needs."""
    seen, fined = data.seen, _fined(data.seen)
    running = unless_too_few(~seen.ended & ~fined)
    reward = fit_reward(data, running, random, quadratic)
    # An objective with no ends yet, whose errors tell what those pay.
    objective = Objective(
        coordinates=data.coordinates,
        reward=reward.network.given(OWN_RUN),
        quadratic=reward.products,
        squared=reward.squared,
        reward_range=_reward_range(seen.reward[running]),
        ends=RbfNetwork.constant(0, 0.0),
        fines=RbfNetwork.constant(0, 0.0),
    )
    inputs = data.inputs(data.start, NO_DELAY)
    raw = (reward.network(inputs) + reward.products(inputs[:, :-1]))[:, 0]
    # An end of unknown kind is learned as a goal is: it counts for what it pays, with no margin.
    failure = seen.outcome == Outcome.FAILURE
    goal = seen.ended & ~failure
    events = Events(
        data, goal, failure, hindsight, data.action, seen.reward - objective.rewards(raw)
    )
    ends = fit_events(events, objective, random)
    # One fine alone may be a glitch. If it is not, it will come again.
    fined &= fined.sum() > 1
    fines = fit_events(events._replace(goal=np.zeros_like(goal), failure=fined), objective, random)
    return dataclasses.replace(objective, ends=ends, fines=fines)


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
